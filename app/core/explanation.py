"""Scores an order and explains it, from the same lookups, so that the two cannot disagree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.columns import Row
from app.core.features import columns_of
from app.core.links import multiplier
from app.core.model import Model
from app.core.phrases import figure, spoken

MOST_REASONS = 4
# Below this a feature multiplies the odds by 1.00, which is no reason.
_SMALLEST_REASON = math.log(1.005)
_THREE_DIGITS = math.log(999)


@dataclass(slots=True)
class Explanation:
    total: float
    # Each feature's part of the total, in the order of the model's features.
    parts: list[float]
    # For each term of several features, what each of them was given.
    shares: list[float]

    def ranked(self) -> list[int]:
        """The features' places, from the largest effect to the smallest."""
        sizes = list(map(abs, self.parts))
        return sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)


class Explainer:
    """A model laid out for explaining. Rows must name every feature, as those of `row` do."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.names = [feature.name for feature in model.features]
        self._blank: dict[str, object] = dict.fromkeys(self.names)
        self._spoken = list(map(spoken, self.names))
        places = {name: place for place, name in enumerate(self.names)}
        owners = [(term, [places[name] for name in term.features]) for term in model.terms]
        self._one_row_terms = [(term.scorer(), owner, others) for term, (owner, *others) in owners]
        self._many_row_terms = [(term.effects, owner, others) for term, (owner, *others) in owners]
        self._joint_terms: list[list[tuple[int, str]]] = [[] for _ in self.names]
        for index, term in enumerate(term for term in model.terms if len(term.features) > 1):
            for name in term.features:
                self._joint_terms[places[name]].append((index, f", mainly through {spoken(term.name)}"))
        self._ranges = [
            (f.name, f.low, f.high, outside_range(f.name, f.low, f.high))
            for f in model.features
            if f.kind == "number" and f.origin != "time" and f.low is not None and f.high is not None
        ]
        self._categories = [(f.name, f.knows) for f in model.request_features if f.kind == "category"]

    def row(self, sent: Row, derived: Row) -> Row:
        return {**self._blank, **sent, **derived}

    def explain(self, row: Row) -> Explanation:
        return self._add_up(self._one_row_terms, row)

    def explain_all(self, rows: Sequence[Row]) -> list[Explanation]:
        """As `explain`, to the last digit, and quicker from about a hundred rows."""

        def by_row(columns: list[Any]) -> Any:
            table = np.empty((len(rows), len(columns)))
            for place, column in enumerate(columns):
                table[:, place] = column
            return table.tolist()

        found = self._add_up(self._many_row_terms, columns_of(self.model.features, rows))
        totals = np.broadcast_to(found.total, len(rows)).tolist()
        return list(map(Explanation, totals, by_row(found.parts), by_row(found.shares), strict=True))

    def _add_up(self, terms: Sequence[tuple[Callable[[Any], Any], int, list[int]]], row: Row) -> Explanation:
        """Given columns for a row, each figure comes out as an array."""
        total, parts, shares = self.model.baseline, [0.0] * len(self.names), []
        for scorer, owner, others in terms:
            effect = scorer(row)
            total += effect
            if others:
                effect /= 1 + len(others)
                shares.append(effect)
                for other in others:
                    parts[other] += effect
            parts[owner] += effect
        return Explanation(total, parts, shares)

    def reasons(self, row: Row, explanation: Explanation, ranked: list[int]) -> list[str]:
        """Sentences for the features that raised the odds most."""
        parts, shares, sentences = explanation.parts, explanation.shares, []
        for place in ranked:
            part = parts[place]
            if part < _SMALLEST_REASON:
                continue
            through = ""
            for index, phrase in self._joint_terms[place]:
                if shares[index] > part / 2:
                    through = phrase
            times = f"{multiplier(part):.3g}" if part < _THREE_DIGITS else figure(round(multiplier(part), 0))
            cause, value = self._spoken[place], figure(row[self.names[place]])
            sentences.append(f"The odds are multiplied by {times} because {cause} is {value}{through}.")
            if len(sentences) == MOST_REASONS:
                break
        return sentences

    def warnings(self, row: Row) -> list[str]:
        """Where the order lies outside what the model was trained on."""
        found = [
            warning
            for name, low, high, warning in self._ranges
            if (value := row[name]) is not None and not low <= value <= high
        ]
        for name, knows in self._categories:
            if (level := row[name]) is not None and not knows(level):
                found.append(unseen_level(name))
        return found


def outside_range(name: str, low: float, high: float) -> str:
    return f"{name} lies outside the range seen in training, {figure(low)} to {figure(high)}."


def unseen_level(name: str) -> str:
    return f"{name} has a value that was not seen in training, so it is given no effect."
