"""What a model knows of each of its inputs: type, origin, and the values seen in training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from app.core.columns import Coded, Column, Row, level_key
from app.core.stored import stored

Kind = Literal["number", "boolean", "category"]
Origin = Literal["request", "time", "counter"]


@stored("feature")
@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    kind: Kind
    origin: Origin = "request"
    missing_share: float = 0.0
    # The median, or the commonest level.
    typical: float | bool | str | None = None
    # The range seen, for numbers. None where it is unknown, as for a model imported without rows.
    low: float | None = None
    high: float | None = None
    whole: bool = False
    # Every level seen, commonest first.
    levels: tuple[str, ...] = ()
    # How the training rows that had a value were spread. A category has one share for each level.
    # A number or boolean has len(edges) + 1: bin i holds edges[i - 1] < value <= edges[i].
    edges: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()

    @property
    def required(self) -> bool:
        return self.origin == "request" and self.missing_share == 0

    @property
    def is_flag(self) -> bool:
        """True or false, however the file spelt it."""
        return self.kind == "boolean" or (self.whole and (self.low, self.high) == (0, 1))

    @cached_property
    def _spellings(self) -> frozenset[str]:
        blank = () if self.required else ("",)
        return frozenset((*self.levels, *map(level_key, self.levels), *blank))

    def knows(self, level: object) -> bool:
        return level in self._spellings or level_key(level) in self._spellings


def columns_of(features: Iterable[Feature], rows: Sequence[Row]) -> dict[str, Column]:
    """Rows as columns. A feature that a row lacks is missing."""
    columns: dict[str, Column] = {}
    for feature in features:
        values = [row.get(feature.name) for row in rows]
        is_category = feature.kind == "category"
        columns[feature.name] = Coded.of(map(_spelt, values)) if is_category else np.array(values, float)
    return columns


def _spelt(level: object) -> object:
    """A number or a boolean has no spelling of its own, so it is looked up by its key, as in one row."""
    return level if level is None or isinstance(level, str) else level_key(level)
