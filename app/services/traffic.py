"""Counts of the requests that this replica answered, by route and status, and how long they took.

A worker counts in plain memory, which costs a request almost nothing. With several workers, each
also saves its counts to a shared folder, and whoever is asked adds them up.
"""

import os
import threading
from bisect import bisect_left
from collections import Counter, deque
from pathlib import Path
from typing import NamedTuple

import orjson

from app.core import clock
from app.core.model import Model
from app.errors import InvalidInput

# Names the shared folder. `plainscore serve` sets it for its workers.
FOLDER_VARIABLE = "PLAINSCORE_TRAFFIC_FOLDER"

BOUNDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)
_REFUSALS_KEPT = 1000

# For each (route, status): the requests in each bucket of BOUNDS and past them, then their seconds in all.
Timings = dict[tuple[str, int], list[float]]


class Refusal(NamedTuple):
    """An order that a feature's value, or its absence, kept out of the record."""

    at: int
    kind: str
    version: int
    feature: str


class Totals(NamedTuple):
    timings: Timings
    # Recorded answers, by kind and decision.
    answers: Counter[tuple[str, str]]
    refusals: list[Refusal]


class Traffic:
    def __init__(self) -> None:
        self.answers: Counter[tuple[str, str]] = Counter()
        self._timings: Timings = {}
        self._refusals: deque[Refusal] = deque(maxlen=_REFUSALS_KEPT)
        folder = os.environ.get(FOLDER_VARIABLE)
        self._file = Path(folder) / f"{os.getpid()}-{os.urandom(4).hex()}.json" if folder else None
        self._saving = threading.Lock()

    def count(self, route: str, status: int, seconds: float) -> None:
        timing = self._timings.get((route, status))
        if timing is None:
            timing = self._timings[route, status] = [0] * (len(BOUNDS) + 2)
        timing[bisect_left(BOUNDS, seconds)] += 1
        timing[-1] += seconds

    def count_refusal(self, model: Model, version: int, error: InvalidInput) -> None:
        fields = {fault.field for fault in error.faults}
        names = [feature.name for feature in model.features if f"features.{feature.name}" in fields]
        self._refusals += [Refusal(clock.now(), model.name, version, name) for name in names]

    def save(self) -> None:
        if self._file:
            with self._saving:
                draft = self._file.with_suffix(".draft")
                draft.write_bytes(self._snapshot())
                draft.replace(self._file)

    def totals(self) -> Totals:
        """Of every worker, dead ones included, so that no count ever falls."""
        self.save()
        files = self._file.parent.glob("*.json") if self._file else ()
        totals = Totals({}, Counter(), [])
        for snapshot in [path.read_bytes() for path in files] or [self._snapshot()]:
            timings, answers, refusals = orjson.loads(snapshot)
            for (route, status), timing in timings:
                so_far = totals.timings.get((route, status), [0] * len(timing))
                totals.timings[route, status] = [a + b for a, b in zip(so_far, timing, strict=True)]
            totals.answers.update({(kind, decision): count for (kind, decision), count in answers})
            totals.refusals.extend(map(Refusal._make, refusals))
        return totals

    def _snapshot(self) -> bytes:
        parts = (self._timings.items(), self.answers.items(), self._refusals)
        return orjson.dumps([list(part) for part in parts], default=list)
