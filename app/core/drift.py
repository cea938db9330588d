"""Whether recent orders still look like the training rows, feature by feature.

A feature is cut into groups: up to each of its bin edges, each common level, missing, out of range,
unseen. A group raises an alarm if its share has moved by more than chance allows for both sample
sizes, and by enough to matter.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.core.columns import Bools, Coded, Column, Columns, Floats, level_key
from app.core.features import Feature
from app.core.model import Model
from app.core.phrases import figure

# The chance that a window of unchanged traffic raises any alarm, shared out over all the groups.
FALSE_ALARMS = 0.005
SMALLEST_MOVE = 0.05
_LEVELS_WATCHED = 20
# Shares are measured on a sample of a large table, so no more rows than this stand behind them.
_MOST_TRAINING_ROWS = 100_000

_MISSING, _OUTSIDE, _UNSEEN = "missing or refused", "outside the range seen", "of an unseen level"


@dataclass(frozen=True)
class Drift:
    feature: str
    alarm: bool
    # The group whose share has moved most surely, as a sentence, and by how much.
    sentence: str
    move: float
    # The mean of what this adds to the model's sum, less its mean in training.
    score_shift: float
    missing_share: float
    out_of_range_share: float
    unseen_share: float


class _Group(NamedTuple):
    name: str
    trained: float
    now: float
    requests: int


def measure(model: Model, columns: Columns, refused: Mapping[str, int]) -> tuple[Drift | None, list[Drift]]:
    """The drift of the score, and of the features: alarms first, then by how far each moves the score.

    `refused` counts the requests that never became rows because of each feature.
    """
    rows = min(model.provenance.rows, _MOST_TRAINING_ROWS)
    parts = model.contributions(columns)
    # Any short window falls within a few hours of one day, so the calendar is not watched.
    watched = [feature for feature in model.features if feature.origin != "time" and feature.shares]
    groups = {f.name: _groups(f, columns[f.name], rows, refused.get(f.name, 0)) for f in watched}
    shifts = {feature.name: _mean(parts[feature.name]) for feature in watched}
    totals = model.totals(columns) - sum(_mean(parts[f.name]) for f in model.features if f.origin == "time")
    score_groups = _cuts(model.total_spread, totals, "at a sum of") if model.total_spread else []
    # By Chernoff's bound, each tail of a share has a chance of at most exp(-evidence).
    bar = math.log(2 * (1 + len(score_groups) + sum(map(len, groups.values()))) / FALSE_ALARMS)
    drifts = [_judge(name, groups[name], shifts[name], rows, bar) for name in groups]
    score = _judge("score", score_groups, sum(shifts.values()), rows, bar) if score_groups else None
    return score, sorted(drifts, key=lambda drift: (not drift.alarm, -abs(drift.score_shift)))


def _groups(feature: Feature, column: Column, training_rows: int, refused: int) -> list[_Group]:
    if isinstance(column, Coded):
        blank = column.mapped(lambda label: not level_key(label), True).astype(bool)
        groups = _levels(feature, column[~blank], training_rows)
    else:
        blank = np.isnan(column)
        values = column[~blank]
        outside = (values < (feature.low or 0)) | (values > (feature.high or 0))
        groups = [
            *_cuts(feature, values, "at"),
            _Group(_OUTSIDE, 0.0, _mean(outside), len(values)),
        ]
    requests = len(column) + refused
    return [
        _Group(_MISSING, feature.missing_share, (blank.sum() + refused) / max(requests, 1), requests),
        *groups,
    ]


def _cuts(feature: Feature, values: Floats, subject: str) -> list[_Group]:
    names = (
        ["false"] if feature.kind == "boolean" else [f"{subject} {figure(e)} or less" for e in feature.edges]
    )
    return [
        _Group(name, float(share), _mean(values <= edge), len(values))
        for name, edge, share in zip(names, feature.edges, np.cumsum(feature.shares), strict=False)
    ]


def _levels(feature: Feature, column: Coded, training_rows: int) -> list[_Group]:
    keys = np.array([level_key(label) for label in column.labels], dtype=object)
    shares = np.bincount(column.codes, minlength=len(keys)) / max(len(column), 1)
    common = zip(feature.levels[:_LEVELS_WATCHED], feature.shares, strict=False)
    groups = [
        _Group(level, share, shares[keys == level_key(level)].sum(), len(column)) for level, share in common
    ]
    # Good and Turing: new levels keep turning up as often as the levels that were seen just once.
    trained = np.array(feature.shares)
    expected = trained[trained < 1.5 / max(training_rows * (1 - feature.missing_share), 1)].sum()
    unseen = sum(
        share for label, share in zip(column.labels, shares, strict=True) if not feature.knows(label)
    )
    return [*groups, _Group(_UNSEEN, expected, unseen, len(column))]


def _judge(name: str, groups: list[_Group], shift: float, training_rows: int, bar: float) -> Drift:
    def verdict(group: _Group) -> tuple[bool, float]:
        evidence = _evidence(group, training_rows)
        return bool(evidence > bar and abs(group.now - group.trained) >= SMALLEST_MOVE), evidence

    worst = max(groups, key=verdict)
    now = {group.name: float(group.now) for group in groups}
    drift = Drift(
        feature=name,
        alarm=verdict(worst)[0],
        sentence=f"{name}: {worst.now:.0%} are {worst.name}, against {worst.trained:.0%} in training.",
        move=float(abs(worst.now - worst.trained)),
        score_shift=shift,
        missing_share=now.get(_MISSING, 0.0),
        out_of_range_share=now.get(_OUTSIDE, 0.0),
        unseen_share=now.get(_UNSEEN, 0.0),
    )
    return drift if worst.requests else replace(drift, sentence=f"{name}: no requests yet.", move=0.0)


def _evidence(group: _Group, training_rows: int) -> float:
    """The log-likelihood ratio of two shares against one common share."""
    if not group.requests:
        return 0.0
    common = (group.now * group.requests + group.trained * training_rows) / (group.requests + training_rows)
    return group.requests * _divergence(group.now, common) + training_rows * _divergence(
        group.trained, common
    )


def _divergence(p: float, q: float) -> float:
    return sum(a * math.log(a / b) for a, b in ((p, q), (1 - p, 1 - q)) if a > 0 and b > 0)


def _mean(values: Floats | Bools) -> float:
    return float(values.mean()) if len(values) else 0.0
