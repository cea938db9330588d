"""The model card: all that a model knows, as sentences and tables."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.axes import OTHER, Levels
from app.core.card_boundary import Boundary, boundary
from app.core.card_sentences import Narrator, rounded
from app.core.card_tables import Point, Scale, tabulate
from app.core.card_weights import linear_weights
from app.core.features import Feature, Kind, Origin
from app.core.links import Link, answer
from app.core.model import Model, Unit
from app.core.router import Router
from app.core.terms import Term

MOST_LEVELS = 100

Combination = Literal["odds", "additive", "multiplicative"]
_COMBINATIONS: dict[Link, Combination] = {"logit": "odds", "identity": "additive", "log": "multiplicative"}


@dataclass(frozen=True)
class FeatureCard:
    name: str
    kind: Kind
    origin: Origin
    required: bool
    is_flag: bool
    whole: bool
    missing_share: float
    typical: Point
    low: float | None
    high: float | None
    # The commonest levels, of `level_count` in all.
    levels: tuple[str, ...]
    level_count: int
    # One share for each level, or for each bin below, between and above the edges.
    edges: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True)
class TermCard:
    name: str
    features: tuple[str, ...]
    sentence: str
    # The highest effect in the table less the lowest.
    swing: float
    axes: tuple[Scale, ...]
    # One effect for each point of the axis. For a cross, one such list for each point of the first axis.
    effects: list[float] | list[list[float]]
    # The effect of a level that training did not see.
    unseen: float | None


@dataclass(frozen=True)
class Card:
    mode: str
    target: str
    rows: int
    time_column: str | None
    unit: Unit | None
    # Effects are log-odds, durations, or logarithms of a duration.
    scale: Combination
    sentences: tuple[str, ...]
    baseline: float
    baseline_meaning: str
    intercept: float | None
    weights: dict[str, float] | None
    boundary: Boundary | None
    features: tuple[FeatureCard, ...]
    terms: tuple[TermCard, ...]


@dataclass(frozen=True)
class QueueCard:
    label: str
    share: float
    words: tuple[str, ...]


@dataclass(frozen=True)
class RouterCard:
    mode: str
    target: str
    rows: int
    sentences: tuple[str, ...]
    vocabulary: int
    queues: tuple[QueueCard, ...]


def describe(
    model: Model | Router, threshold: float = 0.5, most_levels: int = MOST_LEVELS
) -> Card | RouterCard:
    """The boundary is drawn at `threshold`. No table lists more than `most_levels` levels of a category."""
    if isinstance(model, Router):
        return _router_card(model)
    features = {feature.name: feature for feature in model.features}
    narrator = Narrator(model, features)
    terms = sorted((_term_card(term, narrator, most_levels) for term in model.terms), key=lambda t: -t.swing)
    strongest_first = dict.fromkeys(name for term in terms for name in term.features)
    edge = boundary(model, [features[name] for name in strongest_first], threshold)
    intercept, weights = linear_weights(model, features)
    return Card(
        mode=model.provenance.mode,
        target=model.provenance.target,
        rows=model.provenance.rows,
        time_column=model.time_column,
        unit=model.unit if model.name == "delivery" else None,
        scale=_COMBINATIONS[model.link],
        sentences=(*(term.sentence for term in terms), *(edge.sentences if edge else ())),
        baseline=model.baseline,
        baseline_meaning=_baseline_meaning(model),
        intercept=intercept,
        weights=weights,
        boundary=edge,
        features=tuple(_feature_card(feature, most_levels) for feature in model.features),
        terms=tuple(terms),
    )


def _baseline_meaning(model: Model) -> str:
    value = rounded(answer(model.link, model.baseline))
    outcome = f"a probability of {value}" if model.link == "logit" else f"{value} {model.unit}"
    return f"The baseline is {model.baseline_note or 'the average training row'}: {outcome}."


def _term_card(term: Term, narrator: Narrator, most_levels: int) -> TermCard:
    scales, effects = tabulate(term, narrator.features, most_levels)
    one_category = len(scales) == 1 and isinstance(term.axes[0], Levels)
    return TermCard(
        name=term.name,
        features=term.features,
        sentence=narrator.sentence(term, scales, effects),
        swing=float(np.ptp(effects)),
        axes=scales,
        effects=effects.tolist(),
        unseen=float(term.table[OTHER]) if one_category else None,
    )


def _feature_card(feature: Feature, most_levels: int) -> FeatureCard:
    return FeatureCard(
        name=feature.name,
        kind=feature.kind,
        origin=feature.origin,
        required=feature.required,
        is_flag=feature.is_flag,
        whole=feature.whole,
        missing_share=feature.missing_share,
        typical=feature.typical,
        low=feature.low,
        high=feature.high,
        levels=feature.levels[:most_levels],
        level_count=len(feature.levels),
        edges=feature.edges,
        shares=feature.shares[:most_levels] if feature.levels else feature.shares,
    )


def _router_card(router: Router) -> RouterCard:
    queues = tuple(QueueCard(queue.label, queue.share, queue.telling_words) for queue in router.queues)
    return RouterCard(
        mode=router.provenance.mode,
        target=router.provenance.target,
        rows=router.provenance.rows,
        sentences=tuple(f"Words that point to {q.label}: {', '.join(q.words)}." for q in queues if q.words),
        vocabulary=len(router.singles.keys),
        queues=queues,
    )
