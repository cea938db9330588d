"""Stored answers as callers receive them."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from app.api.outcomes import PastOutcome
from app.api.policy_schemas import PolicySummary
from app.core.counterfactual import Change
from app.services.case_file import MOST_RELATED, CaseFile
from app.storage.review_queue import MOST_COUNTED


class StoredAnswer(BaseModel):
    """Besides these, every field of the reply that was sent: see FraudReply and DeliveryReply."""

    model_config = ConfigDict(extra="allow")

    id: str = Field(description="The reply's `decision_id` or `prediction_id`.")
    kind: Literal["fraud", "delivery"]
    recorded_at: datetime
    order_id: str | None
    customer_id: str | None
    previous_id: str | None = Field(description="The same order's answer before this one.")
    request: dict[str, Any] | None = Field(description="What was asked. Null once erased.")
    derived: dict[str, Any] | None = Field(
        description="The counters and calendar features that it was given."
    )
    outcome: dict[str, Any] | None = Field(description="The latest word on the order.")
    erased: bool = Field(description="If so, the identifiers, inputs and explanation are null.")
    verified: bool | None = Field(description="Whether the stored inputs still give the stored answer.")


class StoredAnswers(BaseModel):
    decisions: list[StoredAnswer]
    next_cursor: str | None = Field(description="Null on the last page.")


class ReviewQueue(StoredAnswers):
    waiting: int = Field(description=f"The queue's length, counted up to {MOST_COUNTED:,}.")


class ExplainedAnswer(StoredAnswer):
    model_card: dict[str, Any] = Field(description="Of the version that answered.")
    policy: PolicySummary | None = Field(description="The version that decided. Null for a prediction.")
    nearest_changes: list[Change] = Field(description="Changes to one feature that would have passed.")
    related: list[StoredAnswer] = Field(description=f"The order's latest {MOST_RELATED} other answers.")
    history: list[PastOutcome] = Field(description="The order's outcomes and overrides, oldest first.")

    @classmethod
    def of(cls, case: CaseFile) -> Self:
        return cls.model_validate(
            {
                **case.answer,
                "model_card": case.model_card,
                "policy": PolicySummary.of(case.policy) if case.policy else None,
                "nearest_changes": case.nearest_changes,
                "related": case.related,
                "history": list(map(PastOutcome.of, case.history)),
            }
        )
