"""Report what became of orders, and read it back."""

import re
from datetime import datetime, tzinfo
from typing import Annotated, Any, Literal, Self, get_args

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from app.api.access import TheCaller, TheRuntime, allow, require
from app.core import clock
from app.core.card_numbers import is_card_number
from app.errors import FieldFault, InvalidInput, NotFound
from app.services.batches import MOST_ITEMS
from app.services.orders import LONGEST_TEXT, Boolean, Identifier, Moment, instant_of
from app.services.report_outcomes import Receipt, report_outcomes, undecided
from app.storage import outcomes
from app.storage.outcomes import TIME_KINDS, Outcome, OutcomeKind, PastReport, Report

router = APIRouter(prefix="/outcomes", tags=["outcomes"])

_KINDS: tuple[OutcomeKind, ...] = get_args(OutcomeKind)
_LONG_NUMBER = re.compile(r"\d{14,}|\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}")


def _without_card_numbers(note: str) -> str:
    if any(map(is_card_number, _LONG_NUMBER.findall(note))):
        raise ValueError("This seems to hold a card number")
    return note


class ReportedOutcome(BaseModel):
    """A field that is absent or null says nothing."""

    model_config = ConfigDict(extra="forbid")

    order_id: Identifier
    fraud: Boolean | None = Field(None, description="True for a chargeback, false for a cleared order.")
    shipped_at: Moment | None = None
    delivered_at: Moment | None = None
    cancelled: Boolean | None = None
    override: Literal["approve", "decline"] | None = Field(None, description="A reviewer's verdict.")
    note: (
        Annotated[
            str, Field(max_length=LONGEST_TEXT, pattern=r"^[^\x00]*$"), AfterValidator(_without_card_numbers)
        ]
        | None
    ) = None
    withdraw: list[OutcomeKind] = Field(
        [], max_length=len(_KINDS), description="Earlier reports that were wrong."
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        given = {kind for kind in _KINDS if getattr(self, kind) is not None}
        if not given and not self.withdraw:
            raise ValueError(f"Give at least one of {', '.join(_KINDS)}")
        if both := given.intersection(self.withdraw):
            raise ValueError(f"{min(both)} is both given and withdrawn")
        return self

    def reports(self, shop_zone: tzinfo) -> list[Report]:
        values: dict[OutcomeKind, Any] = {k: value for k in _KINDS if (value := getattr(self, k)) is not None}
        for kind in TIME_KINDS & values.keys():
            values[kind] = instant_of(values[kind], shop_zone)
        values |= {kind: getattr(Outcome(self.order_id), kind) for kind in self.withdraw}
        return [Report(self.order_id, kind, value, self.note) for kind, value in values.items()]


class ReportedOutcomes(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"outcomes": [{"order_id": "A-1001", "fraud": False}]}]},
    )

    outcomes: list[ReportedOutcome] = Field(max_length=MOST_ITEMS, fail_fast=True)


class OutcomesReply(BaseModel):
    recorded: int = Field(description="Facts that were new.")
    corrected: int = Field(description="Facts that replaced an earlier one, which stays in the history.")
    repeated: int = Field(description="Facts that were known already.")
    warnings: list[str]


class PastOutcome(BaseModel):
    kind: OutcomeKind
    value: bool | datetime | str | None
    note: str | None
    reported_at: datetime
    reported_by: str

    @classmethod
    def of(cls, past: PastReport) -> Self:
        shown = {"value": _shown(past.kind, past.value), "reported_at": clock.to_datetime(past.reported_at)}
        return cls.model_validate(vars(past) | shown)


class OrderOutcomes(BaseModel):
    order_id: str
    fraud: bool | None
    shipped_at: datetime | None
    delivered_at: datetime | None
    cancelled: bool
    override: str | None
    history: list[PastOutcome] = Field(description="Oldest first.")


@router.post("", dependencies=[allow("report_outcomes")])
def post_outcomes(body: ReportedOutcomes, runtime: TheRuntime, caller: TheCaller) -> OutcomesReply:
    """Repeats are harmless; corrections are kept as history. An override needs the permission `review`."""
    reports = [report for outcome in body.outcomes for report in outcome.reports(runtime.settings.time_zone)]
    if overridden := [report.order_id for report in reports if report.kind == "override"]:
        require(caller, "review")
        if unknown := undecided(runtime, overridden):
            index = next(index for index, outcome in enumerate(body.outcomes) if outcome.order_id in unknown)
            raise InvalidInput.of(
                FieldFault(f"outcomes.{index}.override", "The order has no decision to override")
            )
    receipt = Receipt()
    report_outcomes(runtime, reports, caller.actor, receipt)
    return OutcomesReply.model_validate(receipt, from_attributes=True)


@router.get("", dependencies=[allow("read_decisions")])
def outcomes_of_an_order(order_id: Annotated[Identifier, Query()], runtime: TheRuntime) -> OrderOutcomes:
    """The latest word on an order, and every report that led to it."""
    with runtime.database.read() as connection:
        outcome = outcomes.current(connection, [order_id]).get(order_id)
        reports = outcomes.reports_of(connection, order_id)
    if outcome is None:
        raise NotFound("Nothing has been reported of that order.")
    history = list(map(PastOutcome.of, reports))
    latest = {kind: _shown(kind, getattr(outcome, kind)) for kind in _KINDS}
    return OrderOutcomes.model_validate({"order_id": order_id, "history": history, **latest})


def _shown(kind: OutcomeKind, value: Any) -> Any:
    return clock.to_datetime(value) if kind in TIME_KINDS and value is not None else value
