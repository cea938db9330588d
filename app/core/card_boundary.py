"""Where a fraud model starts to flag an otherwise typical order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.core.card_sentences import rounded
from app.core.card_tables import Point
from app.core.crossings import crossings
from app.core.features import Feature
from app.core.model import Model
from app.core.phrases import figure, spoken

# A category of at most this many levels gets a boundary for each.
_FEW_LEVELS = 4


@dataclass(frozen=True)
class Edge:
    given: dict[str, Point]
    value: float
    flagged: Literal["above", "below"]


@dataclass(frozen=True)
class Boundary:
    threshold: float
    feature: str
    crossings: tuple[Edge, ...]
    sentences: tuple[str, ...]


def boundary(model: Model, strongest_first: Sequence[Feature], threshold: float) -> Boundary | None:
    """Along the strongest number that can reach the threshold, for each value of the strongest switch."""
    if model.link != "logit":
        return None
    typical = {feature.name: feature.typical for feature in model.features}
    cases = _cases(strongest_first)
    for feature in strongest_first:
        if feature.kind != "number" or feature.is_flag or feature.low is None:
            continue
        edges = tuple(
            Edge(given, value, "above" if rises else "below")
            for given in cases
            for value, rises in crossings(model, typical | given, feature, threshold)
        )
        if edges:
            others = len(model.features) > 1 + len(cases[0])
            sentences = tuple(_sentence(feature, edge, threshold, others) for edge in edges)
            return Boundary(threshold, feature.name, edges, sentences)
    return None


def _cases(features: Sequence[Feature]) -> list[dict[str, Point]]:
    for feature in features:
        if feature.is_flag:
            return [{feature.name: True}, {feature.name: False}]
        if 1 < len(feature.levels) <= _FEW_LEVELS:
            return [{feature.name: level} for level in feature.levels]
    return [{}]


def _sentence(feature: Feature, edge: Edge, threshold: float, others: bool) -> str:
    conditions = [f"{spoken(name)} is {figure(value)}" for name, value in edge.given.items()]
    if others:
        conditions.append("all else is typical")
    opening = f"Where {' and '.join(conditions)}, the" if conditions else "The"
    return (
        f"{opening} probability passes {threshold:g} as {spoken(feature.name)} "
        f"goes {edge.flagged} {rounded(edge.value, 5)}."
    )
