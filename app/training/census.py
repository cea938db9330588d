"""Describes each feature: its range and levels from every row, its spread from a sample."""

from collections import Counter

import numpy as np

from app.core.columns import Coded, Column, Floats, level_key
from app.core.features import Feature, Kind, Origin
from app.errors import TooLarge

MOST_LEVELS = 1_000_000
_BINS = 20


class Tally:
    """One column, chunk by chunk."""

    def __init__(self, name: str, kind: Kind, origin: Origin = "request") -> None:
        self.name, self.kind, self.origin = name, kind, origin
        self._rows = self._missing = 0
        self._low, self._high, self._whole = np.inf, -np.inf, True
        self._spellings: Counter[str] = Counter()

    def add(self, column: Column) -> None:
        self._rows += len(column)
        if isinstance(column, Coded):
            missing, *counts = np.bincount(column.codes + 1, minlength=len(column.labels) + 1).tolist()
            self._missing += missing
            self._spellings.update({label: n for label, n in zip(column.labels, counts, strict=True) if n})
            if len(self._spellings) > MOST_LEVELS:
                raise TooLarge(f"{self.name} has more than {MOST_LEVELS:,} levels; name it in --ignore")
            return
        values = column[~np.isnan(column)]
        self._missing += len(column) - len(values)
        self._low, self._high = values.min(initial=self._low), values.max(initial=self._high)
        self._whole = self._whole and bool((values == np.rint(values)).all())

    def feature(self, sample: Column) -> Feature:
        missing_share = self._missing / self._rows
        if isinstance(sample, Coded):
            levels, counts = zip(*self._levels(), strict=True)
            shares = tuple(count / (self._rows - self._missing) for count in counts)
            return Feature(
                self.name, self.kind, self.origin, missing_share, levels[0], levels=levels, shares=shares
            )
        values = sample[~np.isnan(sample)]
        median = float(np.quantile(values, 0.5, method="lower" if self._whole else "linear"))
        typical = bool(median) if self.kind == "boolean" else median
        edges, shares = _spread(values)
        low, high = float(self._low), float(self._high)
        return Feature(
            self.name,
            self.kind,
            self.origin,
            missing_share,
            typical,
            low,
            high,
            self._whole,
            (),
            edges,
            shares,
        )

    def _levels(self) -> list[tuple[str, int]]:
        """Commonest first, each under its commonest spelling."""
        counts: Counter[str] = Counter()
        spelt: dict[str, str] = {}
        for label, count in self._spellings.most_common():
            counts[spelt.setdefault(level_key(label), label)] += count
        return sorted(counts.items(), key=lambda level: (-level[1], level[0]))


def describe_numbers(name: str, values: Floats) -> Feature:
    tally = Tally(name, "number")
    tally.add(values)
    return tally.feature(values)


def _spread(values: Floats) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Bins of about equal share. The largest value lies in the last, so that none is empty."""
    edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower"))
    below_top = values[values < values.max()]
    if len(below_top) and edges[-1] == values.max():
        edges = np.union1d(edges[:-1], below_top.max())
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    return tuple(edges.tolist()), tuple((counts / len(values)).tolist())
