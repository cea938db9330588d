"""One sentence for each term of a model."""

import math
from dataclasses import dataclass

import numpy as np

from app.core.axes import Line
from app.core.card_tables import Features, Point, Scale
from app.core.columns import Floats
from app.core.links import multiplier
from app.core.model import Model
from app.core.phrases import figure, spoken
from app.core.sources import Plain
from app.core.terms import Term

# A name that ends in one of these, as "distance_km" does, says what its numbers count.
_UNITS = frozenset({"km", "m", "cm", "mm", "miles", "kg", "g", "lb", "usd", "eur", "gbp", "inr"})
# A dip of less than this share of a curve's swing does not stop it from reading as rising or falling.
_WIGGLE = 0.05


def rounded(value: float, digits: int = 3) -> str:
    return figure(float(f"{value:.{digits}g}"))


@dataclass(frozen=True)
class Narrator:
    model: Model
    features: Features

    def sentence(self, term: Term, scales: tuple[Scale, ...], effects: Floats) -> str:
        if len(scales) == 2:
            names = " and ".join(spoken(scale.name) for scale in scales)
            text = f"the joint effect of {names} {self._span(scales, effects)}"
        else:
            text = self._curve(term, scales[0], effects)
        return f"{text[0].upper()}{text[1:]}."

    def _curve(self, term: Term, scale: Scale, effects: Floats) -> str:
        axis, name = term.axes[0], spoken(scale.name)
        present = effects[:-1] if scale.points[-1] is None else effects
        if not effects.any():
            return f"{name} has no effect"
        if isinstance(scale.points[0], bool):
            return f"{name} {self._does(present[1] - present[0])}"
        if scale.kind == "category" or not np.ptp(present):
            return f"the effect of {name} {self._span((scale,), effects)}"
        if isinstance(axis, Line):
            return self._line(axis, scale, float(term.table[2]))
        return self._bend(scale, present)

    def _line(self, line: Line, scale: Scale, slope: float) -> str:
        step = self._step(line, scale)
        name = spoken(scale.name)
        quantity, _, unit = name.rpartition(" ")
        if isinstance(line.source, Plain) and quantity and unit.casefold() in _UNITS:
            return f"{quantity}: each extra {figure(step)} {unit} {self._does(slope * step)}"
        return f"each extra {figure(step)} of {name} {self._does(slope * step)}"

    def _step(self, line: Line, scale: Scale) -> float:
        """The largest power of ten within the span of most training rows."""
        marks = [point for point in scale.points if isinstance(point, float)]
        smallest = 0.0
        if isinstance(line.source, Plain):
            feature = self.features[line.source.feature]
            marks = list(feature.edges) if len(feature.edges) > 1 else marks
            smallest = float(feature.whole)
        return max(smallest, 10.0 ** math.floor(math.log10(marks[-1] - marks[0])))

    def _bend(self, scale: Scale, effects: Floats) -> str:
        steps = np.diff(effects)
        against_the_trend = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
        if against_the_trend > _WIGGLE * np.ptp(effects):
            return f"the effect of {spoken(scale.name)} {self._span((scale,), effects)}"
        first, last = _said(scale.points[0]), _said(scale.points[len(effects) - 1])
        return f"raising {spoken(scale.name)} from {first} to {last} {self._does(effects[-1] - effects[0])}"

    def _span(self, scales: tuple[Scale, ...], effects: Floats) -> str:
        def at(cell: np.intp) -> str:
            indexes = np.unravel_index(cell, effects.shape)
            points = (_said(scale.points[index]) for scale, index in zip(scales, indexes, strict=True))
            return f"{' with '.join(points)} ({self._does(effects.flat[cell])})"

        return f"is lowest at {at(effects.argmin())} and highest at {at(effects.argmax())}"

    def _does(self, effect: float) -> str:
        if self.model.link != "identity":
            scaled = "odds" if self.model.link == "logit" else "time"
            # A slight effect needs more digits, or it would read as "by 1".
            digits = 3 if abs(effect) >= 0.01 else 5
            return f"multiplies the {scaled} by {rounded(multiplier(effect), digits)}"
        size = rounded(abs(effect))
        unit = self.model.unit.removesuffix("s") if size == "1" else self.model.unit
        return f"{'adds' if effect >= 0 else 'saves'} {size} {unit}"


def _said(point: Point) -> str:
    return rounded(point, 4) if isinstance(point, float) else figure(point)
