"""Random draws that orders and parcels share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from app.core.columns import Floats, Ints

# How busy each hour of the day is.
_TRAFFIC = np.array([3, 2, 1, 1, 1, 2, 3, 5, 7, 9, 10, 11, 12, 11, 10, 10, 10, 11, 12, 14, 15, 13, 9, 5])
_BLANK_SHARE = 0.06


@dataclass(frozen=True)
class Period:
    """Whole days from `start`, and the number that the first order in them takes."""

    start: datetime = datetime(2026, 1, 5, tzinfo=UTC)
    days: int = 182
    first_number: int = 100_001

    def moments(self, rng: np.random.Generator, count: int) -> pl.Series:
        """In order of time."""
        hours = 24 * rng.integers(self.days, size=count) + rng.choice(24, count, p=_TRAFFIC / _TRAFFIC.sum())
        seconds = np.sort(3600 * hours + rng.integers(3600, size=count)) + int(self.start.timestamp())
        return pl.Series(seconds * 1_000_000).cast(pl.Datetime("us", "UTC"))

    def order_ids(self, count: int) -> pl.Series:
        return "S-" + pl.Series(np.arange(count) + self.first_number).cast(pl.String)

    @property
    def end(self) -> datetime:
        return self.start + timedelta(days=self.days)


@dataclass(frozen=True)
class Choice:
    """A drawn category. Each level comes with its share, then whatever figures the caller needs."""

    levels: Mapping[str, tuple[float, ...]]
    codes: Ints

    @classmethod
    def draw(cls, rng: np.random.Generator, count: int, levels: Mapping[str, tuple[float, ...]]) -> Choice:
        return cls(levels, rng.choice(len(levels), count, p=[figures[0] for figures in levels.values()]))

    @property
    def names(self) -> pl.Series:
        return pl.Series(list(self.levels)).gather(self.codes)

    @property
    def figures(self) -> Floats:
        """One row for each figure after the share."""
        return np.array(list(self.levels.values()))[self.codes, 1:].T

    def is_(self, level: str) -> Floats:
        return np.where(self.codes == list(self.levels).index(level), 1.0, 0.0)


def with_blanks(rng: np.random.Generator, rows: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """Blanks at random, so that a model trained on these rows treats the columns as optional."""
    return rows.with_columns(
        rows[name].set(pl.Series(rng.random(rows.height) < _BLANK_SHARE), None) for name in names
    )
