"""The first fit: a curve for each column, and for durations the scale on which they predict better."""

from collections.abc import Sequence

import numpy as np

from app.core.columns import Floats
from app.core.links import answers
from app.training.examples import Examples
from app.training.learning.declarations import Shape
from app.training.learning.drafting import Drafter
from app.training.learning.objective import Batch
from app.training.learning.scales import Scale, scales_for
from app.training.learning.search import levelled_totals
from app.training.learning.smoothing import Fit, smooth

_TURNS = 5
# Effects multiply unless adding them is better by this many standard errors.
_CLEARLY = 2.5
_FEWEST_HELD_OUT = 30


def opening_fit(drafter: Drafter, shapes: Sequence[Shape], held_out: Examples, fraud: bool) -> Fit:
    def fit(scale: Scale | None) -> Fit:
        return smooth(drafter.first_draft(shapes, scale), drafter.examples, _TURNS)

    if fraud:
        return fit(None)
    log, even = scales_for(drafter.examples.target)
    multiplying = fit(log)
    if len(held_out) < _FEWEST_HELD_OUT:
        return multiplying
    adding = fit(even)
    batch = Batch.of(multiplying.draft.design, held_out)
    products, sums = _estimates(multiplying, log, batch), _estimates(adding, even, batch)
    saved = _errors(products, held_out) - _errors(sums, held_out)
    is_better = saved.mean() > _CLEARLY * saved.std() / np.sqrt(len(saved))
    return adding if is_better and sums.min() > 0 else multiplying


def _estimates(fit: Fit, scale: Scale, rows: Batch) -> Floats:
    return answers(scale.link, scale.unit * levelled_totals(fit.draft, rows, fit.draft.weights))


def _errors(estimates: Floats, rows: Examples) -> Floats:
    """A parcel on its way is known to be missed only once it has outlasted its estimate."""
    late_by = rows.target - estimates
    return rows.weights * np.where(rows.has_arrived, np.abs(late_by), np.maximum(late_by, 0.0))
