"""Grows a model in rounds: propose derived numbers and crosses, fit them, keep those that hold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.core.columns import Columns, Floats
from app.core.sources import Source
from app.training.examples import Examples
from app.training.findings import Progress
from app.training.learning.crosses import cross_candidates
from app.training.learning.declarations import Shape, shape_key
from app.training.learning.derived import DerivedNumbers
from app.training.learning.drafting import Drafter
from app.training.learning.drift import CLOCK
from app.training.learning.objective import Batch
from app.training.learning.screening import Screen
from app.training.learning.smoothing import Draft, Fit, Part, smooth

_MOST_DERIVED = 8
_ROUNDS = 4
_DERIVED_PER_ROUND, _CROSSES_PER_ROUND = 3, 5
_MOST_SOURCES_CROSSED = 60
# An addition stays if its log Bayes factor, plus twice the loss that it saves on held-out rows, passes this.
_BAR = 4.5
# Given times, it must save this much on the later rows, however strong it was on the earlier.
_LATER_BAR = 1.0
_PERIODS, _GAINED_OVER_LOST = 10, 5.0


class Search:
    def __init__(self, drafter: Drafter, held_out: Examples, every_row: Columns, max_crosses: int) -> None:
        self._drafter, self._rows, self._held_out = drafter, drafter.examples, held_out
        self._every_row, self._max_crosses = every_row, max_crosses
        self._tried: set[frozenset[str]] = set()
        self._derived: DerivedNumbers | None = None

    def run(self, start: Draft, progress: Progress) -> Draft:
        fit = smooth(start, self._rows, turns=5)
        draft, given = fit.draft, len(start.parts)
        self._tried.update(shape_key(part.block.shape) for part in start.parts)
        for done in range(_ROUNDS):
            progress("Trying ratios and crosses", 0.2 + 0.6 * done / _ROUNDS)
            shapes = self._proposals(draft, _strongest_first(fit, draft), draft.parts[given:])
            if not shapes:
                break
            self._tried.update(map(shape_key, shapes))
            fit = smooth(self._drafter.extended(draft, shapes), self._rows, turns=3)
            before = {part.block for part in draft.parts}
            draft = replace(fit.draft, parts=(*fit.draft.parts[:given], *self._that_hold(fit, given)))
            if before.issuperset(part.block for part in draft.parts):
                break
        return draft

    def _proposals(self, draft: Draft, sources: list[Source], added: tuple[Part, ...]) -> list[Shape]:
        screen, grids = Screen(draft, self._rows), self._drafter.grids
        if self._derived is None:
            plain = [grids.fine(source) for source in sources if source.name in grids.features]
            self._derived = DerivedNumbers(plain, self._rows.columns, self._every_row, screen)
        coarse = [grids.coarse(source) for source in sources[:_MOST_SOURCES_CROSSED]]
        candidates = [
            candidate
            for candidate in (*self._derived.candidates(screen), *cross_candidates(screen, coarse))
            if shape_key(candidate.shape) not in self._tried
            and not self._drafter.wishes.objection(candidate.shape)
        ]
        crosses = sum(len(part.block.axes) > 1 for part in added)
        return screen.best(
            candidates,
            curves=min(_DERIVED_PER_ROUND, _MOST_DERIVED - (len(added) - crosses)),
            crosses=min(_CROSSES_PER_ROUND, self._max_crosses - crosses),
        )

    def _that_hold(self, fit: Fit, given: int) -> Iterator[Part]:
        """Every addition is judged again in each round, since a later one may say the same thing better."""
        held_out = Batch.of(fit.draft.design, self._held_out)
        by_time = CLOCK.name in self._held_out.columns
        losses = held_out_losses(fit.draft, held_out, fit.draft.weights)
        for index, part in enumerate(fit.draft.parts[given:], given):
            saved = held_out_losses(fit.draft, held_out, fit.weights_without(index)) - losses
            evidence = fit.evidence(index)
            if (evidence > 0 and holds_later(saved)) if by_time else (evidence + 2 * saved.sum() > _BAR):
                yield part


def held_out_losses(draft: Draft, rows: Batch, weights: Floats) -> Floats:
    """Each row's loss at the best intercept: the overall level drifts, and is no term's merit."""
    totals = rows.matrix @ weights
    for _ in range(4):
        _, slopes, curvatures = draft.loss.at(totals, rows.target, rows.arrived)
        totals -= np.clip(rows.weights @ slopes / (rows.weights @ curvatures + 1), -1, 1)
    return rows.weights * draft.loss.at(totals, rows.target, rows.arrived).loss


def holds_later(saved: Floats) -> bool:
    """Whether a change saves loss steadily. Rows close in time move together, so it is judged by periods."""
    by_period = np.array([period.sum() for period in np.array_split(saved, _PERIODS)])
    gained, lost = by_period[by_period > 0].sum(), -by_period[by_period < 0].sum()
    return bool(gained - lost > _LATER_BAR and gained > _GAINED_OVER_LOST * lost)


def _strongest_first(fit: Fit, draft: Draft) -> list[Source]:
    """The sources of the draft's curves."""
    kept = {part.block for part in draft.parts if len(part.block.axes) == 1}
    curves = [
        (fit.evidence(i), part.block.shape[0]) for i, part in enumerate(fit.draft.parts) if part.block in kept
    ]
    return [source for _, source in sorted(curves, key=lambda pair: -pair[0]) if source.name != CLOCK.name]
