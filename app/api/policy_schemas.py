"""The policy as callers send and receive it."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.core.card_numbers import is_card_number
from app.core.policy import Costs, Entry, Policy
from app.services.orders import Identifier, IdentifierName, Moment
from app.services.policy import Versioned
from app.storage.policies import PolicyVersion

MOST_ENTRIES = 100_000

Version = Annotated[int, Field(ge=1, lt=2**31)]
Share = Annotated[float, Field(ge=0, le=1)]
Money = Annotated[float, Field(ge=0, le=1e15)]
# Values by kind of identifier: {"customer_id": ["c-77"], "card": ["fp_91c2"]}.
Listed = dict[str, list[str]]


def _checked(listed: Listed) -> Listed:
    if sum(map(len, listed.values())) > MOST_ENTRIES:
        raise ValueError(f"A list holds at most {MOST_ENTRIES:,} entries")
    if any(is_card_number(text) for values in listed.values() for text in values):
        raise ValueError("An entry looks like a card number; list a fingerprint of it")
    return listed


CheckedList = Annotated[dict[IdentifierName, list[Identifier]], AfterValidator(_checked)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class CostsBody(_Strict):
    margin: Share = Field(description="The share of an order's value that is profit.")
    chargeback_fee: Money
    review_cost: Money
    lost_customer_cost: Money = Field(
        0.0, description="What declining a good customer costs beyond the order."
    )

    def as_costs(self) -> Costs:
        return Costs(**dict(self))


class PolicyChange(_Strict):
    """A field that is left out keeps its value. A document from GET /policy may be sent back whole."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"review_at": 0.3, "decline_at": 0.95}]})

    version: Version | None = Field(None, description="The version edited. If it is no longer in force: 409.")
    review_at: Share = 0.5
    decline_at: Share | None = Field(None, description="Null declines nothing.")
    costs: CostsBody | None = Field(
        None, description="Decide by expected cost where an order's value is known."
    )
    value_feature: Identifier | None = Field(None, description="The feature that holds an order's value.")
    allow: CheckedList = {}
    block: CheckedList = {}
    created_at: Any = Field(None, description="Ignored.")
    created_by: Any = Field(None, description="Ignored.")
    copy_of: Any = Field(None, description="Ignored.")

    def changes(self) -> dict[str, Any]:
        values = {
            "review_at": self.review_at,
            "decline_at": self.decline_at,
            "costs": self.costs.as_costs() if self.costs else None,
            "value_feature": self.value_feature,
            "allow": _entries(self.allow),
            "block": _entries(self.block),
        }
        return {name: value for name, value in values.items() if name in self.model_fields_set}


class Rollback(_Strict):
    version: Version | None = Field(None, description="By default, the one before the last change.")


class BacktestRequest(_Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"policy": {"review_at": 0.3}}]})

    policy: PolicyChange = Field(PolicyChange(), description="Changes to the policy in force.")
    model_version: Version | None = Field(None, description="Score the orders again with this version.")
    costs: CostsBody | None = Field(None, description="Prices the decisions, without changing them.")
    since: Moment | None = None
    until: Moment | None = None


class _Rules(BaseModel):
    version: int
    created_at: datetime | None
    created_by: str | None
    copy_of: int | None = Field(description="The version that a rollback or an erasure copied.")
    review_at: float
    decline_at: float | None
    costs: Costs | None
    value_feature: str | None


class PolicySummary(_Rules):
    allow_entries: int
    block_entries: int

    @classmethod
    def of(cls, about: PolicyVersion) -> Self:
        return cls(**vars(about) | vars(about.rules))


class PolicyDocument(_Rules):
    allow: Listed
    block: Listed

    @classmethod
    def of(cls, versioned: Versioned) -> Self:
        about, policy = versioned
        return cls(**vars(about) | vars(about.rules) | _lists(policy))


class PolicyHistory(BaseModel):
    versions: list[PolicySummary]


def _entries(listed: Listed) -> tuple[Entry, ...]:
    return tuple(sorted({(kind, value) for kind, values in listed.items() for value in values}))


def _lists(policy: Policy) -> dict[str, Listed]:
    lists: dict[str, Listed] = {"allow": {}, "block": {}}
    for name, entries in (("allow", policy.allow), ("block", policy.block)):
        for kind, value in entries:
            lists[name].setdefault(kind, []).append(value)
    return lists
