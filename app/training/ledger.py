"""Keeps count of the rows that the report must name: those dropped, and those far from the rest."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from app.core.columns import Bools, Floats, numbers
from app.core.phrases import figure
from app.errors import InvalidInput
from app.training.findings import Finding, counted
from app.training.rows import Rows

DROPPED = "Left out of training."
_ROWS_NAMED = 10


class Ledger:
    def __init__(self, file_names: Sequence[str]) -> None:
        self._file_names = file_names
        self.counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = defaultdict(list)

    def note(self, what: str, rows: Rows, marked: Bools, values: Floats | None = None) -> None:
        found = np.flatnonzero(marked)
        self.counts[what] += len(found)
        for row in found[: _ROWS_NAMED - len(self._places[what])].tolist():
            value = "" if values is None else f" ({figure(float(values[row]))})"
            self._places[what].append(rows.place(row, self._file_names) + value)

    def sentence(self, what: str) -> str:
        count, places = self.counts[what], self._places[what]
        more = f" and {count - len(places):,} more" if count > len(places) else ""
        return f"{counted(count, 'row')} with {what}: {', '.join(places)}{more}."

    def findings(self, kind: str, done: str) -> list[Finding]:
        return [Finding(kind, self.sentence(what), done) for what in +self.counts]

    def usable(self, rows: Rows, unusable: dict[str, Bools]) -> Bools:
        """Notes each unusable row under the first reason that fits it."""
        usable = np.ones(len(rows), bool)
        for reason, marked in unusable.items():
            self.note(reason, rows, marked & usable)
            usable &= ~marked
        return usable

    def weights(self, rows: Rows, name: str | None) -> tuple[Floats, dict[str, Bools]]:
        if name is None:
            return np.ones(len(rows)), {}
        weights = numbers(rows.columns[name])
        if (negative := weights < 0).any():
            place = rows.place(int(negative.argmax()), self._file_names)
            raise InvalidInput(f"the weight in {name} is negative on {place}")
        return weights, {f"a blank or zero weight in {name}": ~(weights > 0)}
