"""From a probability to approve, review or decline: by a list, by expected cost or by two thresholds.

A verdict's threshold is the one that applied, so an order is flagged exactly when its probability
is at or above it. `decide` is the one-row form and `decisions` the many-row form.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from app.core.columns import Bools, Floats, Ints, Row
from app.core.stored import stored

Decision = Literal["approve", "review", "decline"]
DECISIONS: tuple[Decision, ...] = ("approve", "review", "decline")
APPROVE, REVIEW, DECLINE = range(3)
DecidedBy = Literal["threshold", "cost", "allow_list", "block_list"]

CUSTOMER = "customer_id"
Identifiers = Mapping[str, str]
# A kind of identifier and its value, such as ("card", "fp_91c2") or ("customer_id", "c-77").
Entry = tuple[str, str]

# A probability can round to 1.0, so "never" lies just above that.
NEVER = math.nextafter(1.0, 2.0)
# Added to a divisor, it changes no sum of money, and a cost over nothing becomes very large.
_TRACE = 1e-100


class Verdict(NamedTuple):
    decision: Decision
    threshold: float
    decided_by: DecidedBy


def entries_of(customer_id: str | None, identifiers: Identifiers | None) -> list[Entry]:
    """Everything by which an order can be listed."""
    carried = [*(identifiers or {}).items(), (CUSTOMER, customer_id)]
    return [(kind, value) for kind, value in carried if value is not None]


@stored("costs")
@dataclass(frozen=True)
class Costs:
    """What each mistake costs, in the shop's currency. Methods take one order value or an array."""

    # The share of an order's value that is profit.
    margin: float
    chargeback_fee: float
    review_cost: float
    # What turning a good customer away costs, beyond the profit on that order.
    lost_customer_cost: float = 0.0

    def of_fraud(self, value: Any) -> Any:
        """An approved fraud: the payment is returned, the goods are gone, and the bank charges a fee."""
        return value * (1.0 - self.margin) + self.chargeback_fee

    def of_refusal(self, value: Any) -> Any:
        return value * self.margin + self.lost_customer_cost

    def break_evens(self, value: Any) -> tuple[Any, Any, Any]:
        """Where review overtakes approval, decline overtakes approval, and decline overtakes review.

        At probability p, approving costs p * fraud, declining (1 - p) * refusal, and a review, which
        is taken to find the truth, its fixed cost.
        """
        fraud, refusal = self.of_fraud(value) + _TRACE, self.of_refusal(value) + _TRACE
        return self.review_cost / fraud, refusal / (fraud + refusal), 1.0 - self.review_cost / refusal


@stored("policy")
@dataclass(frozen=True)
class Policy:
    review_at: float = 0.5
    decline_at: float | None = None
    # With costs, the thresholds above serve only orders whose value is unknown.
    costs: Costs | None = None
    # The feature that holds an order's value. The request's `order_value` stands in where it is missing.
    value_feature: str | None = None
    allow: tuple[Entry, ...] = ()
    block: tuple[Entry, ...] = ()
    # The lists from which an erasure has taken entries since this version was made.
    erased_from: tuple[DecidedBy, ...] = ()

    def decide(
        self,
        probability: float,
        row: Row,
        customer_id: str | None = None,
        identifiers: Identifiers | None = None,
        order_value: float | None = None,
    ) -> Verdict:
        if self.block or self.allow:
            listing = self.listing(entries_of(customer_id, identifiers))
            if listing == "block_list":
                return Verdict("decline", 0.0, listing)
            if listing == "allow_list":
                return Verdict("approve", 1.0 if probability < 1.0 else NEVER, listing)
        value = None if self.costs is None else self.value_of(row, order_value)
        review_at, decline_at = self.thresholds(value)
        decided_by: DecidedBy = "threshold" if value is None else "cost"
        if probability < review_at:
            return Verdict("approve", review_at, decided_by)
        if probability < decline_at:
            return Verdict("review", review_at, decided_by)
        return Verdict("decline", decline_at, decided_by)

    def decisions(self, probabilities: Floats, values: Floats, allowed: Bools, blocked: Bools) -> Ints:
        """Each order's index into DECISIONS. `values` has NaN where an order's value is unknown."""
        review_at, decline_at = (np.full(len(values), threshold) for threshold in self.thresholds(None))
        if self.costs is not None:
            known = ~np.isnan(values)
            review, either, decline = self.costs.break_evens(values[known])
            review_at[known], decline_at[known] = np.minimum(review, either), np.maximum(decline, either)
        tests = [blocked, allowed, probabilities < review_at, probabilities < decline_at]
        return np.select(tests, [DECLINE, APPROVE, APPROVE, REVIEW], DECLINE)

    def thresholds(self, value: float | None) -> tuple[float, float]:
        """The probabilities from which an order of this value is held, and declined."""
        if self.costs is None or value is None:
            return self.review_at, NEVER if self.decline_at is None else self.decline_at
        review, either, decline = self.costs.break_evens(value)
        return min(review, either), max(decline, either)

    def value_of(self, row: Row, order_value: float | None) -> float | None:
        named = row.get(self.value_feature) if self.value_feature else None
        return max(float(named), 0.0) if isinstance(named, float | int) else order_value

    def listing(self, entries: list[Entry]) -> DecidedBy | None:
        """The list that an order is on. A blocked card is blocked in an allowed customer's hands too."""
        if not self._blocked.isdisjoint(entries):
            return "block_list"
        return None if self._allowed.isdisjoint(entries) else "allow_list"

    def may_have_listed(self, verdict: Verdict) -> bool:
        """Whether a list entry that has since been erased can be behind this verdict."""
        by_list = "decline" if verdict.decided_by == "block_list" else "approve"
        return verdict.decided_by in self.erased_from and verdict.decision == by_list

    @cached_property
    def _allowed(self) -> frozenset[Entry]:
        return frozenset(self.allow)

    @cached_property
    def _blocked(self) -> frozenset[Entry]:
        return frozenset(self.block)
