"""The nearest change to one feature with which a flagged order would have been approved."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal

import numpy as np

from app.core.columns import Coded, Floats, Row, take
from app.core.crossings import MovingThreshold, crossings, extent
from app.core.explanation import Explainer
from app.core.features import Feature, columns_of
from app.core.links import answer
from app.core.model import Model
from app.core.phrases import figure, spoken
from app.core.policy import Identifiers, Policy

# Counters, calendar features and some levels are integers.
Value = int | float | bool | str | None
Direction = Literal["lower", "higher", "other"]

# The request's own field, which moves a cost policy's threshold though no model reads it.
_ORDER_VALUE = Feature("order_value", "number")
_SIGNIFICANT_DIGITS = 6


@dataclass(frozen=True)
class Change:
    feature: str
    value: Value
    # A value that passes when the order is scored again: for a number, the boundary rounded inwards.
    passing_value: Value
    boundary: float | None
    direction: Direction
    probability: float
    # For a number, the share of training orders between the two values. Any other change counts 1.
    distance: float
    sentence: str


@dataclass(frozen=True)
class _Candidate:
    value: Value
    phrase: str
    direction: Direction = "other"
    boundary: float | None = None


def nearest_changes(
    model: Model,
    policy: Policy,
    row: Row,
    customer_id: str | None = None,
    identifiers: Identifiers | None = None,
    order_value: float | None = None,
) -> list[Change]:
    """One change for each feature that has one, nearest first. None helps an approved or blocked order."""
    explainer = Explainer(model)
    order = _Order(explainer, policy, explainer.row(row, {}), order_value)
    verdict = policy.decide(order.probability(order.row), order.row, customer_id, identifiers, order_value)
    if verdict.decision == "approve" or verdict.decided_by == "block_list":
        return []
    changes = (order.nearest_change(feature) for feature in order.changeable())
    return sorted(filter(None, changes), key=lambda change: change.distance)


@dataclass(frozen=True)
class _Order:
    explainer: Explainer
    policy: Policy
    row: Row
    order_value: float | None

    def probability(self, row: Row) -> float:
        return answer("logit", self.explainer.explain(row).total)

    def changeable(self) -> tuple[Feature, ...]:
        from_request = self.order_value is not None and self.policy.value_of(self.row, None) is None
        moves_threshold = self.policy.costs is not None and from_request
        features = self.explainer.model.features
        return (*features, _ORDER_VALUE) if moves_threshold else features

    def nearest_change(self, feature: Feature) -> Change | None:
        """The search only proposes. What is returned has been scored and decided as checkout would."""
        was = self.order_value if feature is _ORDER_VALUE else self.row[feature.name]
        for candidate in self._candidates(feature, was):
            row, order_value = self._with(feature, candidate.value)
            probability = self.probability(row)
            if self.policy.decide(probability, row, order_value=order_value).decision == "approve":
                return Change(
                    feature.name,
                    was,
                    candidate.value,
                    candidate.boundary,
                    candidate.direction,
                    probability,
                    _distance(feature, was, candidate.boundary),
                    f"With the {spoken(feature.name)} {candidate.phrase} (it was {figure(was)}), "
                    "this order is approved.",
                )
        return None

    def _with(self, feature: Feature, value: Value) -> tuple[Row, float | None]:
        if feature is _ORDER_VALUE and isinstance(value, float):
            return self.row, value
        return {**self.row, feature.name: value}, self.order_value

    def _candidates(self, feature: Feature, was: float | None) -> Iterator[_Candidate]:
        if feature.kind == "category":
            yield from (_Candidate(level, f"set to {level}") for level in self._passing_levels(feature))
        elif feature.is_flag:
            flags = (False, True) if feature.kind == "boolean" else (0.0, 1.0)
            yield from (_Candidate(flag, f"set to {figure(flag)}") for flag in flags)
        else:
            if was is None and isinstance(feature.typical, float | int):
                was = feature.typical
                yield _Candidate(was, f"at {figure(was)}")
            yield from self._passing_numbers(feature, was or 0.0)

    def _passing_levels(self, feature: Feature) -> list[str]:
        """Commonest first."""
        model, levels = self.explainer.model, feature.levels
        same = take(columns_of(model.features, [self.row]), np.zeros(len(levels), np.intp))
        probabilities = model.predict(same | {feature.name: Coded(np.arange(len(levels)), levels)})
        return [levels[index] for index in np.flatnonzero(probabilities < self._fixed_threshold())]

    def _passing_numbers(self, feature: Feature, was: float) -> list[_Candidate]:
        """The near end of each stretch that passes, nearest first."""
        # Nameless, so that it cannot stand for a model's feature that is also called order_value.
        searched = Feature("", "number") if feature is _ORDER_VALUE else feature
        row = {**self.row, searched.name: was}
        found = crossings(self.explainer.model, row, searched, self._threshold(feature))
        low, high = extent(feature, was)
        ends = [low, *(crossing.value for crossing in found), high]
        candidates = []
        for index, (boundary, flagged_above) in enumerate(found):
            if flagged_above == (boundary < was):
                far = ends[index] if flagged_above else ends[index + 2]
                candidates.append(_stretch(boundary, far, flagged_above, far == low, feature.whole))
        return sorted(candidates, key=lambda candidate: abs((candidate.boundary or 0.0) - was))

    def _fixed_threshold(self) -> float:
        return self.policy.thresholds(self.policy.value_of(self.row, self.order_value))[0]

    def _threshold(self, feature: Feature) -> float | MovingThreshold:
        costs = self.policy.costs
        if costs is None or not (feature is _ORDER_VALUE or feature.name == self.policy.value_feature):
            return self._fixed_threshold()

        def parts(values: Floats) -> tuple[Floats, Floats]:
            return costs.break_evens(np.maximum(values, 0.0))[:2]

        return parts


def _stretch(boundary: float, far: float, downwards: bool, open_below: bool, whole: bool) -> _Candidate:
    near, end = _rounded(boundary, downwards, whole), _rounded(far, not downwards, whole)
    if not whole and not min(boundary, far) <= near <= max(boundary, far):
        near = end = boundary  # The stretch is narrower than the rounding.
    if near == end:
        phrase = f"at {figure(near)}"
    elif downwards and open_below:
        phrase = f"at or below {figure(near)}"
    else:
        phrase = f"from {figure(min(near, end))} to {figure(max(near, end))}"
    return _Candidate(near, phrase, "lower" if downwards else "higher", boundary)


def _rounded(value: float, down: bool, whole: bool) -> float:
    """To the digits that a sentence shows."""
    exact = Decimal(repr(value))
    place = exact.adjusted() + 1 - _SIGNIFICANT_DIGITS
    if abs(value) < 1e15:
        place = 0 if whole else min(place, 0)
    return float(exact.quantize(Decimal(1).scaleb(place), ROUND_FLOOR if down else ROUND_CEILING)) + 0.0


def _distance(feature: Feature, was: float | None, boundary: float | None) -> float:
    if was is None or boundary is None:
        return 1.0
    if feature.low is None or feature.high is None:
        return abs(was - boundary) / (abs(was) + abs(boundary))
    edges, shares = [feature.low, *feature.edges, feature.high], [0.0, *(feature.shares or (1.0,))]
    below = np.interp([was, boundary], edges, np.cumsum(shares))
    return float(abs(below[0] - below[1]))
