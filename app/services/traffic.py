"""Counts of the requests that this replica answered, by route and status, and how long they took.

A worker counts in plain memory, which costs a request almost nothing. With several workers, each
also saves its counts to a shared folder, and whoever is asked adds them up.
"""

import os
from bisect import bisect_left
from collections import Counter
from pathlib import Path

import orjson

# Names the shared folder. `plainscore serve` sets it for its workers.
FOLDER_VARIABLE = "PLAINSCORE_TRAFFIC_FOLDER"

BOUNDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)

# For each (route, status): the requests in each bucket of BOUNDS and past them, then their seconds in all.
Timings = dict[tuple[str, int], list[float]]


class Traffic:
    def __init__(self) -> None:
        self._timings: Timings = {}
        # Recorded answers, by kind and decision.
        self.answers: Counter[tuple[str, str]] = Counter()
        folder = os.environ.get(FOLDER_VARIABLE)
        self._file = Path(folder) / f"{os.getpid()}-{os.urandom(4).hex()}.json" if folder else None

    def count(self, route: str, status: int, seconds: float) -> None:
        timing = self._timings.get((route, status))
        if timing is None:
            timing = self._timings[route, status] = [0] * (len(BOUNDS) + 2)
        timing[bisect_left(BOUNDS, seconds)] += 1
        timing[-1] += seconds

    def save(self) -> None:
        if self._file:
            draft = self._file.with_suffix(".draft")
            draft.write_bytes(self._snapshot())
            draft.replace(self._file)

    def totals(self) -> tuple[Timings, Counter[tuple[str, str]]]:
        """Of every worker, dead ones included, so that no count ever falls."""
        self.save()
        saved = (
            [path.read_bytes() for path in self._file.parent.glob("*.json")]
            if self._file
            else [self._snapshot()]
        )
        timings: Timings = {}
        answers: Counter[tuple[str, str]] = Counter()
        for worker_timings, worker_answers in map(orjson.loads, saved):
            for (route, status), timing in worker_timings:
                so_far = timings.get((route, status), [0] * len(timing))
                timings[route, status] = [a + b for a, b in zip(so_far, timing, strict=True)]
            answers.update({(kind, decision): count for (kind, decision), count in worker_answers})
        return timings, answers

    def _snapshot(self) -> bytes:
        return orjson.dumps([list(self._timings.items()), list(self.answers.items())])
