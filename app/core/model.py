"""A fraud or delivery model: a baseline plus a sum of terms."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.columns import Columns, Floats
from app.core.counters import Counter
from app.core.features import Feature
from app.core.links import Link, answers
from app.core.percentiles import Calibration
from app.core.provenance import Provenance
from app.core.stored import stored
from app.core.terms import Term

Unit = Literal["days", "hours", "minutes"]
SECONDS: dict[Unit, int] = {"days": 86_400, "hours": 3_600, "minutes": 60}


@stored("model")
@dataclass(frozen=True, eq=False)
class Model:
    name: Literal["fraud", "delivery"]
    link: Link
    # The sum for the average training row: each term averages zero over those rows.
    baseline: float
    features: tuple[Feature, ...]
    terms: tuple[Term, ...]
    provenance: Provenance
    # What the baseline is, where no rows were there to average.
    baseline_note: str | None = None
    # The training file's time column, and its columns that were not learned from. A request may
    # carry them among its features without being refused.
    time_column: str | None = None
    passed_over: tuple[str, ...] = ()
    # How the sum was spread over training rows, binned like a feature.
    total_spread: Feature | None = None
    counters: tuple[Counter, ...] = ()
    # Delivery only: the unit of a duration, and the spread of errors on held-out rows.
    unit: Unit = "days"
    calibration: Calibration | None = None

    def __post_init__(self) -> None:
        used = {name for term in self.terms for name in term.features}
        if not used <= {feature.name for feature in self.features} or not np.isfinite(self.baseline):
            raise ValueError("a term reads an unknown feature, or the baseline is not finite")

    @property
    def request_features(self) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if feature.origin == "request")

    def totals(self, columns: Columns) -> Floats:
        """Each row's sum: its log-odds, duration or log-duration."""
        totals = np.full(len(next(iter(columns.values()))), self.baseline)
        for term in self.terms:
            totals += term.effects(columns)
        return totals

    def predict(self, columns: Columns) -> Floats:
        """Each row's probability or duration."""
        return answers(self.link, self.totals(columns))

    def contributions(self, columns: Columns) -> dict[str, Floats]:
        """Each feature's part of each row's sum. A term is split evenly between its features."""
        parts = {feature.name: np.zeros(len(columns[feature.name])) for feature in self.features}
        for term in self.terms:
            share = term.effects(columns) / len(term.features)
            for name in term.features:
                parts[name] += share
        return parts
