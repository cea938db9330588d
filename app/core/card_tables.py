"""A term's table as a person reads it: values of the feature beside their effects, not slots."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from app.core.axes import MISSING, Axis, Knots, Levels, Line, Place
from app.core.columns import Floats
from app.core.features import Feature
from app.core.sources import Above, Plain, Source
from app.core.terms import Term

Features = Mapping[str, Feature]
# None stands for "missing".
Point = float | bool | str | None


@dataclass(frozen=True)
class Scale:
    """One side of a table. Between two points of a number the effect runs in a straight line."""

    name: str
    kind: Literal["number", "category"]
    points: tuple[Point, ...]
    # Levels that the model holds and this table leaves out.
    omitted: int = 0


def tabulate(term: Term, features: Features, most_levels: int) -> tuple[tuple[Scale, ...], Floats]:
    """The term's scales, and its effect at each point or pair of points."""
    scales, effects = [], term.table
    for side, axis in enumerate(term.axes):
        by_slot = np.moveaxis(effects, side, 0)
        places = _places(axis, by_slot, features, most_levels)
        omitted = len(axis.levels) - len(places) if isinstance(axis, Levels) else 0
        if can_be_missing(axis.source, features):
            places[None] = (MISSING, 1.0, 0.0)
        kind: Literal["number", "category"] = "number"
        if isinstance(axis, Levels) or is_flag(axis.source, features):
            kind = "category"
        scales.append(Scale(axis.source.name, kind, tuple(places), omitted))
        effects = np.stack([_read(by_slot, place) for place in places.values()], axis=side)
    return tuple(scales), effects


def is_flag(source: Source, features: Features) -> bool:
    return isinstance(source, Above) or (isinstance(source, Plain) and features[source.feature].is_flag)


def can_be_missing(source: Source, features: Features) -> bool:
    """A logarithm or ratio is also missing where it cannot be computed."""
    return not isinstance(source, Plain | Above) or features[source.feature].missing_share > 0


def _read(by_slot: Floats, place: Place) -> Floats:
    slot, here, beside = place
    effects: Floats = here * by_slot[slot] + (beside * by_slot[slot + 1] if beside else 0.0)
    return effects


def _places(axis: Axis, by_slot: Floats, features: Features, most_levels: int) -> dict[Point, Place]:
    if isinstance(axis, Levels):
        shown = _levels_to_show(axis, by_slot, most_levels)
        return {axis.levels[index]: (axis.slots[index], 1.0, 0.0) for index in shown}
    if is_flag(axis.source, features):
        locate = axis.locator()
        values = (-np.inf, np.inf) if isinstance(axis.source, Above) else (0.0, 1.0)
        off, on = (locate(dict.fromkeys(axis.source.features, value)) for value in values)
        return {False: off, True: on}
    if isinstance(axis, Knots):
        return {knot: (slot, 1.0, 0.0) for slot, knot in enumerate(axis.knots, start=1)}
    return {end: (1, 1.0, end) for end in ends(axis, features)}


def _levels_to_show(axis: Levels, by_slot: Floats, most: int) -> list[int]:
    """The first levels, which are the commonest, and those with the lowest and highest effects."""
    if len(axis.levels) <= most:
        return list(range(len(axis.levels)))
    cells = by_slot.reshape(len(by_slot), -1)[list(axis.slots)]
    extreme = most // 4
    lowest = np.argsort(cells.min(axis=1), kind="stable")[:extreme]
    highest = np.argsort(-cells.max(axis=1), kind="stable")[:extreme]
    return sorted(list(dict.fromkeys([*lowest.tolist(), *highest.tolist(), *range(most)]))[:most])


def ends(line: Line, features: Features) -> tuple[float, float]:
    """Where to draw a straight line from and to: 0 and 1 if the range seen is unknown."""
    names, read = line.source.features, line.source.reader()
    corners = product(*((features[name].low, features[name].typical, features[name].high) for name in names))
    values = {
        value for corner in corners if (value := read(dict(zip(names, corner, strict=True)))) is not None
    }
    return (float(min(values)), float(max(values))) if len(values) > 1 else (0.0, 1.0)
