"""What an axis reads from an order: a feature as it is, or a number derived from features.

`reader` gives the one-row form and `column` the many-row form. A value that cannot be computed,
such as a ratio over zero, is missing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from app.core.columns import LARGEST_NUMBER, Column, Columns, Floats, Row, coded, level_key, numbers
from app.core.stored import stored

Reader = Callable[[Row], Any]


def _quotient(top: float | None, bottom: float | None) -> float | None:
    if top is None or not bottom:
        return None
    quotient = top / bottom
    return quotient if abs(quotient) <= LARGEST_NUMBER else None


def quotients(top: Floats, bottom: Floats) -> Floats:
    with np.errstate(all="ignore"):
        quotient = top / bottom
    return np.where(np.abs(quotient) <= LARGEST_NUMBER, quotient, np.nan)


@dataclass(frozen=True)
class _OfOneFeature:
    feature: str

    @property
    def features(self) -> tuple[str, ...]:
        return (self.feature,)


@stored("plain")
@dataclass(frozen=True)
class Plain(_OfOneFeature):
    @property
    def name(self) -> str:
        return self.feature

    def reader(self) -> Reader:
        return itemgetter(self.feature)

    def column(self, columns: Columns) -> Column:
        return columns[self.feature]


@stored("log")
@dataclass(frozen=True)
class Log(_OfOneFeature):
    """The natural logarithm of the feature plus `shift`."""

    shift: float = 0.0

    @property
    def name(self) -> str:
        return f"log({self.feature} + {self.shift:g})" if self.shift else f"log({self.feature})"

    def reader(self) -> Reader:
        feature, shift = self.feature, self.shift
        return lambda row: None if (x := row[feature]) is None or x + shift <= 0 else math.log(x + shift)

    def column(self, columns: Columns) -> Floats:
        shifted = numbers(columns[self.feature]) + self.shift
        # On some processors np.log differs from the one-row form in the last digit.
        return np.fromiter(map(math.log, np.where(shifted > 0, shifted, np.nan).tolist()), float)


@stored("square")
@dataclass(frozen=True)
class Square(_OfOneFeature):
    @property
    def name(self) -> str:
        return f"{self.feature}^2"

    def reader(self) -> Reader:
        feature = self.feature
        return lambda row: None if (x := row[feature]) is None else min(float(x) * x, LARGEST_NUMBER)

    def column(self, columns: Columns) -> Floats:
        return np.minimum(np.square(numbers(columns[self.feature])), LARGEST_NUMBER)


@stored("above")
@dataclass(frozen=True)
class Above(_OfOneFeature):
    """1 where the feature exceeds `threshold`, else 0."""

    threshold: float

    @property
    def name(self) -> str:
        return f"{self.feature} > {self.threshold:.15g}"

    def reader(self) -> Reader:
        feature, threshold = self.feature, self.threshold
        return lambda row: None if (x := row[feature]) is None else float(x > threshold)

    def column(self, columns: Columns) -> Floats:
        values = numbers(columns[self.feature])
        return np.where(np.isnan(values), np.nan, values > self.threshold)


@stored("ratio")
@dataclass(frozen=True)
class Ratio:
    top: str
    bottom: str

    @property
    def features(self) -> tuple[str, ...]:
        return (self.top, self.bottom)

    @property
    def name(self) -> str:
        return f"{self.top} / {self.bottom}"

    def reader(self) -> Reader:
        top, bottom = self.top, self.bottom
        return lambda row: _quotient(row[top], row[bottom])

    def column(self, columns: Columns) -> Floats:
        return quotients(numbers(columns[self.top]), numbers(columns[self.bottom]))


@stored("difference")
@dataclass(frozen=True)
class Difference:
    left: str
    right: str

    @property
    def features(self) -> tuple[str, ...]:
        return (self.left, self.right)

    @property
    def name(self) -> str:
        return f"{self.left} - {self.right}"

    def reader(self) -> Reader:
        left, right = self.left, self.right
        return lambda row: None if (x := row[left]) is None or (y := row[right]) is None else float(x) - y

    def column(self, columns: Columns) -> Floats:
        return numbers(columns[self.left]) - numbers(columns[self.right])


@stored("relative")
@dataclass(frozen=True, eq=False)
class Relative:
    """An amount or ratio as a multiple of what is usual for its level of a category."""

    amount: Plain | Ratio
    category: str
    levels: tuple[str, ...]
    usual: tuple[float, ...]

    @property
    def features(self) -> tuple[str, ...]:
        return (*self.amount.features, self.category)

    @property
    def name(self) -> str:
        return f"{self.amount.name} against the usual for its {self.category}"

    @cached_property
    def _usual_by_spelling(self) -> dict[object, float]:
        spellings = (*map(level_key, self.levels), *self.levels)
        return dict(zip(spellings, self.usual * 2, strict=True))

    def _usual_of(self, level: object) -> float | None:
        usual = self._usual_by_spelling
        return None if level is None else usual.get(level) or usual.get(level_key(level))

    def reader(self) -> Reader:
        amount, category, usual_of = self.amount.reader(), self.category, self._usual_of
        return lambda row: _quotient(amount(row), usual_of(row[category]))

    def column(self, columns: Columns) -> Floats:
        usual = coded(columns[self.category]).mapped(lambda level: self._usual_of(level) or np.nan, np.nan)
        return quotients(numbers(self.amount.column(columns)), usual)


Source = Plain | Log | Square | Above | Ratio | Difference | Relative
