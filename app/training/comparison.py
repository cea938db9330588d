"""Is the new model better than the active one, on held-out rows that neither was trained on?"""

from collections.abc import Sequence

import numpy as np

from app.core.columns import Bools, Floats, Ints, take
from app.core.metrics import LOSSES
from app.core.model import SECONDS, Model
from app.core.provenance import Provenance
from app.errors import InvalidInput
from app.training.examples import Examples
from app.training.model_columns import model_chunks
from app.training.row_hashes import hash_orders, hours_of, surely_unseen
from app.training.tables import Table
from app.training.trained import Comparison

FEWEST_ROWS = 20
_FEWEST_OF_A_CLASS = 3


def compare(
    model: Model, active: Model, table: Table, held: Examples, positions: Ints, predicted: Floats
) -> Comparison:
    """`positions` are the held-out rows' numbers in the table, which is read again as `active` reads it."""
    if objection := objection_to(active.provenance, len(held)):
        return objection
    try:
        theirs, unseen = _predict(active, table, positions)
    except InvalidInput as error:
        return Comparison.unfair(f"it cannot score this file ({error})")
    fair = unseen & held.has_arrived
    if objection := objection_to(active.provenance, len(held), int(fair.sum())):
        return objection
    truth, weights = held.target[fair], held.weights[fair]
    if model.name == "fraud" and min(truth.sum(), (1 - truth).sum()) < _FEWEST_OF_A_CLASS:
        return Comparison.unfair("the held-out rows that are new to it hold too few of one class")
    name, loss = LOSSES[model.name]
    if model.name == "delivery":
        theirs = theirs * SECONDS[active.unit] / SECONDS[model.unit]
    return verdict(name, [loss(p[fair], truth)(weights) for p in (predicted, theirs)], len(truth))


def objection_to(active: Provenance, held_out: int, fair: int | None = None) -> Comparison | None:
    if active.row_hashes is None:
        return Comparison.unfair("the rows that it was trained on are not known")
    if held_out < FEWEST_ROWS:
        return Comparison.unfair(f"the table is too small to hold out {FEWEST_ROWS} rows")
    if fair is not None and fair < FEWEST_ROWS:
        return Comparison.unfair(
            f"only {fair} of the {held_out:,} held-out rows are sure to be new to it, "
            f"and {FEWEST_ROWS} are needed"
        )
    return None


def verdict(loss_name: str, losses: Sequence[float], rows: int) -> Comparison:
    ours, theirs = losses
    figures = (
        f"On {rows:,} held-out rows that neither was trained on, the new model's {loss_name} is "
        f"{ours:.4g} and the active model's is {theirs:.4g}"
    )
    if ours < theirs:
        return Comparison(True, f"{figures}, so the new model is better.")
    return Comparison(False, f"{figures}, so the new model is not better. To use it anyway, activate it.")


def _predict(active: Model, table: Table, positions: Ints) -> tuple[Floats, Bools]:
    predicted, unseen = np.empty(len(positions)), np.empty(len(positions), bool)
    requested, time = [feature.name for feature in active.request_features], active.time_column
    start = 0
    for chunk in model_chunks(active, table, {time: "time"} if time else {}):
        here = (positions >= start) & (positions < start + len(chunk))
        rows = positions[here] - start
        columns = take(chunk.columns, rows)
        hours = hours_of(chunk.times[time].local[rows] if time else None, len(rows))
        predicted[here] = active.predict(columns)
        unseen[here] = surely_unseen(hash_orders(requested, columns, hours), active.provenance)
        start += len(chunk)
    return predicted, unseen
