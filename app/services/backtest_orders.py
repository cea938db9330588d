"""The orders that a backtest runs on, as arrays that are kept while someone tries policy after policy."""

import threading
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.core import clock
from app.core.columns import Bools, Floats, Ints
from app.core.model import Model
from app.core.policy import DECISIONS, Entry, Policy, entries_of
from app.services.deployed import Deployed
from app.services.labels import final_before, fraud_label
from app.services.rescoring import sample_size, sampled
from app.services.runtime import Runtime
from app.storage import past_orders
from app.storage.past_orders import Period

_KEPT_FOR = 60 * clock.SECOND
_one_at_a_time = threading.Lock()

_ROW = np.dtype(
    [(name, float) for name in ("weight", "ordered_at", "recorded", "proposed", "fraud")]
    + [("reported", bool), ("decision", np.int8)]
)


@dataclass(frozen=True, eq=False)
class BacktestOrders:
    read_at: int
    # One _ROW for each order.
    rows: np.ndarray
    # Each order's value, under each of the value features asked for. NaN where unknown.
    values: dict[str | None, Floats]
    # The hash of every identifier carried, and the row that carried it.
    entries: Ints
    entry_rows: Ints
    # Orders that the proposed model would refuse, and that `rows` leaves out.
    unscorable: int

    def decisions(self, policy: Policy, probabilities: Floats) -> Ints:
        values = self.values[policy.value_feature]
        return policy.decisions(probabilities, values, self._on(policy.allow), self._on(policy.block))

    def _on(self, listed: tuple[Entry, ...]) -> Bools:
        found = np.zeros(len(self.rows), bool)
        found[self.entry_rows[np.isin(self.entries, np.fromiter(map(hash, listed), np.int64))]] = True
        return found


def backtest_orders(
    runtime: Runtime, period: Period, candidate: Deployed[Model] | None, value_features: frozenset[str | None]
) -> BacktestOrders:
    """A record that is read whole is read again when it changes. A sample is drawn again each minute."""
    most = sample_size(candidate)
    with runtime.database.read() as connection:
        size = past_orders.size(connection, period, most + 1)
        newest_outcome = past_orders.newest_outcome(connection) if size <= most else None
    with _one_at_a_time:
        return _read(
            runtime, period, candidate, value_features, (size, newest_outcome, clock.now() // _KEPT_FOR)
        )


@lru_cache(maxsize=4)
def _read(
    runtime: Runtime,
    period: Period,
    candidate: Deployed[Model] | None,
    value_features: frozenset[str | None],
    _freshness: object,
) -> BacktestOrders:
    read_at, final, unscorable = clock.now(), final_before(runtime.settings), 0.0
    valuers = {name: Policy(value_feature=name) for name in value_features}
    values: dict[str | None, list[float | None]] = {name: [] for name in valuers}
    rows: list[tuple[object, ...]] = []
    entries: list[tuple[int, int]] = []
    for past, order, ordered_at, weight, score in sampled(runtime, period, candidate):
        if score is None:
            unscorable += weight
            continue
        carried = entries_of(order.get("customer_id"), order.get("identifiers"))
        entries += [(hash(entry), len(rows)) for entry in carried]
        for name, valuer in valuers.items():
            values[name].append(valuer.value_of(order["features"], order.get("order_value")))
        fraud, decision = fraud_label(past, ordered_at, final).fraud, DECISIONS.index(past.decision)
        rows.append((weight, ordered_at, past.score, score, fraud, past.fraud is not None, decision))
    hashes, entry_rows = np.array(entries, np.int64).reshape(-1, 2).T
    columns = {name: np.array(column, float) for name, column in values.items()}
    return BacktestOrders(read_at, np.array(rows, _ROW), columns, hashes, entry_rows, round(unscorable))
