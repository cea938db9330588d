"""The terms that a user declares, forbids or pins, parsed from text.

    log(a)   log(a+1)   a^2   a>100   a/b   a-b      one number made from one or two columns
    a*b   log(a)*b   a>100*b                         a cross of two of those, or of categories

A column's name needs no quoting: text that is a name is never split.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from app.core.features import Feature
from app.core.phrases import nearest_name
from app.core.sources import Above, Difference, Log, Plain, Ratio, Source, Square
from app.errors import InvalidInput
from app.training.learning.recipe import Recipe

# What a term reads: one source for a curve, two for a cross.
Shape = tuple[Source, ...]

_FORMS = "log(a), a^2, a>100, a/b, a-b or a*b"


def shape_name(shape: Shape) -> str:
    return " × ".join(source.name for source in shape)


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def shape_key(shape: Shape) -> frozenset[str]:
    """What makes two shapes one term."""
    return frozenset(source.name for source in shape)


def columns_read(shape: Shape) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for source in shape for name in source.features))


@dataclass(frozen=True)
class Wishes:
    declared: tuple[Shape, ...]
    # A term is forbidden if it reads every column of one of these sets.
    forbidden: tuple[frozenset[str], ...]
    # 1 for a column pinned as rising, -1 as falling.
    pins: Mapping[str, int]

    @classmethod
    def of(cls, recipe: Recipe, features: Sequence[Feature]) -> Wishes:
        parser = _Parser({feature.name: feature for feature in features})
        declared = {shape_key(shape): shape for shape in map(parser.shape, recipe.declare)}
        forbidden = tuple(frozenset(columns_read(parser.shape(text))) for text in recipe.forbid)
        if both := set(recipe.rising) & set(recipe.falling):
            raise InvalidInput(f"{min(both)} is pinned as both rising and falling")
        pins = dict.fromkeys(recipe.rising, 1) | dict.fromkeys(recipe.falling, -1)
        for name in pins:
            parser.require_number(name)
        wishes = cls(tuple(declared.values()), forbidden, pins)
        for shape in wishes.declared:
            if objection := wishes.objection(shape):
                raise InvalidInput(f"the term {shape_name(shape)} is declared, but {objection}")
        return wishes

    def objection(self, shape: Shape) -> str | None:
        columns = columns_read(shape)
        if any(banned.issubset(columns) for banned in self.forbidden):
            return "it is also forbidden"
        # A sum of rising terms rises. No other shape can be held to that for every possible order.
        pinned = [name for name in columns if name in self.pins]
        if pinned and not (len(shape) == 1 and isinstance(shape[0], Plain | Above)):
            return f"it could undo the pin on {pinned[0]}"
        return None

    def direction(self, shape: Shape) -> int:
        return self.pins.get(shape[0].features[0], 0)

    def starting_shapes(self, features: Sequence[Feature]) -> list[Shape]:
        """One term for each column, then the declared ones."""
        shapes: list[Shape] = [*((Plain(feature.name),) for feature in features), *self.declared]
        return list({shape_key(shape): shape for shape in shapes if not self.objection(shape)}.values())


@dataclass(frozen=True)
class _Parser:
    features: Mapping[str, Feature]

    def shape(self, text: str) -> Shape:
        if source := self._source(text):
            return (source,)
        for left, right in _splits(text.replace("×", "*"), "*"):
            down, across = self._source(left), self._source(right)
            if down and across:
                if down == across:
                    raise InvalidInput(f"the term {text} crosses a column with itself: write {left}^2")
                return (down, across)
        words = (word.strip() for word in re.split(r"log\(|[-*×/>^()+]", text))
        unknown = next((w for w in words if w and w not in self.features and _number(w) is None), None)
        if unknown:
            raise InvalidInput(f"in the term {text}, {self._not_a_column(unknown)}")
        raise InvalidInput(f"cannot read the term {text}: write it as {_FORMS}")

    def require_number(self, name: str) -> Feature:
        if name not in self.features:
            raise InvalidInput(self._not_a_column(name))
        if self.features[name].kind == "category":
            raise InvalidInput(f"{name} is a category, and a number is needed: it can only be crossed")
        return self.features[name]

    def _not_a_column(self, name: str) -> str:
        nearest = nearest_name(name, self.features)
        return f"{name} is not a column that is learned from" + (
            f" (did you mean {nearest}?)" if nearest else ""
        )

    def _source(self, text: str) -> Source | None:
        text = text.strip()
        if text in self.features:
            return Plain(text)
        if logged := re.fullmatch(r"log\((.+)\)", text):
            return self._log(logged[1].strip())
        for operator in "^>/-":
            for left, right in _splits(text, operator):
                if left in self.features and (source := self._operation(left, operator, right)):
                    for name in source.features:
                        self.require_number(name)
                    return source
        return None

    def _operation(self, left: str, operator: str, right: str) -> Source | None:
        if operator == "^":
            return Square(left) if right == "2" else None
        if operator == ">":
            return None if (threshold := _number(right)) is None else Above(left, threshold)
        if right not in self.features:
            return None
        return Ratio(left, right) if operator == "/" else Difference(left, right)

    def _log(self, inner: str) -> Log | None:
        if inner in self.features:
            name, shift = inner, float(self.features[inner].low == 0)
        else:
            name, _, added = (part.strip() for part in inner.rpartition("+"))
            if name not in self.features or (typed := _number(added)) is None:
                return None
            shift = typed
        low = self.require_number(name).low
        if low is not None and low + shift <= 0:
            enough = math.floor(-low) + 1
            raise InvalidInput(f"{name} goes down to {low:g}, which has no log: write log({name}+{enough})")
        return Log(name, shift)


def _splits(text: str, operator: str) -> Iterator[tuple[str, str]]:
    for place, character in enumerate(text):
        if character == operator:
            yield text[:place].strip(), text[place + 1 :].strip()


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None
