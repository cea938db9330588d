"""What a set of decisions comes to, on orders whose outcomes are partly known.

A review is taken to find the truth: it stops a fraud, and lets a good order through.
"""

from dataclasses import dataclass

import numpy as np

from app.core.columns import Bools, Floats, Ints
from app.core.metrics import auc, log_loss
from app.core.policy import APPROVE, DECLINE, REVIEW, Costs


@dataclass(frozen=True)
class Figures:
    """Counts of orders and sums of their values. "Caught" and "held" mean reviewed or declined."""

    approved: int
    reviewed: int
    declined: int
    reviews_per_day: float
    fraud_caught: int
    fraud_missed: int
    good_held: int
    good_declined: int
    unknown_held: int
    fraud_value_caught: float
    fraud_value_missed: float
    good_value_held: float
    # Fraud let through, good orders declined, and reviews. None where no costs were given.
    cost: float | None
    # The part of `cost` that is only expected, from the probabilities of orders with no known outcome.
    cost_from_unknown: float | None


@dataclass(frozen=True)
class Accuracy:
    auc: float
    log_loss: float


@dataclass(frozen=True, eq=False)
class PastOrders:
    # How many orders each row stands for.
    weights: Floats
    # 1, 0, or NaN where the outcome is unknown.
    fraud: Floats
    # As recorded. They price the unknown outcomes alike for every set of decisions.
    probabilities: Floats
    # Zero where unknown.
    values: Floats
    days: float

    def count(self, rows: Bools) -> int:
        return round(float(self.weights[rows].sum()))

    def figures(self, decisions: Ints, costs: Costs | None) -> Figures:
        fraud, good, unknown = self.fraud == 1, self.fraud == 0, np.isnan(self.fraud)
        held, worth = decisions != APPROVE, self.weights * self.values
        prices = None if costs is None else self.weights * self._prices(decisions, costs)
        return Figures(
            approved=self.count(~held),
            reviewed=self.count(decisions == REVIEW),
            declined=self.count(decisions == DECLINE),
            reviews_per_day=self.count(decisions == REVIEW) / self.days,
            fraud_caught=self.count(fraud & held),
            fraud_missed=self.count(fraud & ~held),
            good_held=self.count(good & held),
            good_declined=self.count(good & (decisions == DECLINE)),
            unknown_held=self.count(unknown & held),
            fraud_value_caught=float(worth[fraud & held].sum()),
            fraud_value_missed=float(worth[fraud & ~held].sum()),
            good_value_held=float(worth[good & held].sum()),
            cost=None if prices is None else float(prices.sum()),
            cost_from_unknown=None
            if prices is None
            else float(prices[unknown & (decisions != REVIEW)].sum()),
        )

    def accuracy(self, probabilities: Floats) -> Accuracy | None:
        """On the orders with a known outcome. None unless those hold both fraud and good orders."""
        known = ~np.isnan(self.fraud)
        fraud, weights, probabilities = self.fraud[known], self.weights[known], probabilities[known]
        if not 0 < fraud.sum() < len(fraud):
            return None
        return Accuracy(auc(probabilities, fraud)(weights), log_loss(probabilities, fraud)(weights))

    def _prices(self, decisions: Ints, costs: Costs) -> Floats:
        risk = np.where(np.isnan(self.fraud), self.probabilities, self.fraud)
        by_decision = [
            risk * costs.of_fraud(self.values),
            costs.review_cost,
            (1 - risk) * costs.of_refusal(self.values),
        ]
        prices: Floats = np.choose(decisions, by_decision)
        return prices
