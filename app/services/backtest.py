"""What a proposed policy or model would have done to recorded orders, beside what happened."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from app.core import clock
from app.core.backtest import Accuracy, Figures, PastOrders
from app.core.policy import Costs, Policy
from app.services.backtest_orders import backtest_orders
from app.services.deployed import FRAUD
from app.services.runtime import Runtime
from app.storage.past_orders import Period


@dataclass(frozen=True)
class KnownOutcomes:
    fraud: int
    good: int
    # Those of the good orders that nobody cleared: they are past the chargeback window with no report.
    presumed_good: int
    unknown: int
    unknown_share: float


@dataclass(frozen=True)
class Accuracies:
    recorded: Accuracy
    proposed: Accuracy


@dataclass(frozen=True)
class Backtest:
    orders: int
    days: float
    # How many orders were read. With `sampled`, every count and sum is scaled up from those.
    examined: int
    sampled: bool
    as_of: datetime
    # Orders that the proposed model would refuse. They are left out of every figure.
    unscorable: int
    without_value: int
    outcomes: KnownOutcomes
    # Orders that the proposal decides otherwise than the current policy, and those with no known outcome.
    changed: int
    changed_unknown: int
    # What was answered, what the policy in force makes of the recorded probabilities, and the proposal.
    recorded: Figures
    current: Figures
    proposed: Figures
    accuracy: Accuracies | None
    notes: list[str]


@dataclass(frozen=True)
class Proposal:
    policy: Policy
    model_version: int | None = None
    # For pricing the decisions only. By default, the proposed policy's or else the current one's.
    costs: Costs | None = None


def backtest(runtime: Runtime, period: Period, current: Policy, proposal: Proposal) -> Backtest:
    policy, costs = proposal.policy, proposal.costs or proposal.policy.costs or current.costs
    candidate = None if proposal.model_version is None else runtime.version(FRAUD, proposal.model_version)
    found = backtest_orders(
        runtime, period, candidate, frozenset({current.value_feature, policy.value_feature})
    )
    rows, values = found.rows, found.values[policy.value_feature or current.value_feature]
    days = max(np.ptp(rows["ordered_at"]) / clock.DAY if len(rows) else 0.0, 1.0)
    past = PastOrders(rows["weight"], rows["fraud"], rows["recorded"], np.nan_to_num(values), float(days))
    now, proposed = found.decisions(current, rows["recorded"]), found.decisions(policy, rows["proposed"])
    orders, unknown = round(past.weights.sum()), np.isnan(past.fraud)
    accuracies = past.accuracy(rows["recorded"]), past.accuracy(rows["proposed"])
    result = Backtest(
        orders=orders,
        days=past.days,
        examined=len(rows),
        sampled=bool((past.weights > 1).any()),
        as_of=clock.to_datetime(found.read_at),
        unscorable=found.unscorable,
        without_value=past.count(np.isnan(values)),
        outcomes=KnownOutcomes(
            fraud=past.count(past.fraud == 1),
            good=past.count(past.fraud == 0),
            presumed_good=past.count((past.fraud == 0) & ~rows["reported"]),
            unknown=past.count(unknown),
            unknown_share=past.count(unknown) / max(orders, 1),
        ),
        changed=past.count(now != proposed),
        changed_unknown=past.count((now != proposed) & unknown),
        recorded=past.figures(rows["decision"], costs),
        current=past.figures(now, costs),
        proposed=past.figures(proposed, costs),
        accuracy=Accuracies(accuracies[0], accuracies[1]) if accuracies[0] and accuracies[1] else None,
        notes=[],
    )
    result.notes.extend(_notes(result))
    return result


def _notes(result: Backtest) -> list[str]:
    orders, known = result.orders, result.outcomes
    notes = [
        (not orders and not result.unscorable, "No orders were recorded in this period."),
        (result.sampled, f"The figures are estimates from a sample of {result.examined:,} orders."),
        (
            known.unknown,
            f"{known.unknown:,} of {orders:,} orders ({known.unknown_share:.0%}) have no known outcome, "
            "and count as neither fraud nor good.",
        ),
        (
            result.changed_unknown,
            f"Of the {result.changed:,} decisions that would change, "
            f"{result.changed_unknown:,} have no known outcome.",
        ),
        (
            known.presumed_good,
            f"{known.presumed_good:,} orders count as good: the chargeback window passed with no report.",
        ),
        (
            result.without_value,
            f"{result.without_value:,} orders have no value, so sums of money leave it out: "
            "send order_value, or name a value_feature.",
        ),
        (
            result.unscorable,
            f"{result.unscorable:,} orders are left out, since they lack a feature that the model needs.",
        ),
    ]
    return [note for applies, note in notes if applies]
