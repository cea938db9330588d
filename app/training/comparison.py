"""Is the new model better than the active one, on held-out rows that neither was trained on?"""

import numpy as np

from app.core.columns import Bools, Floats, Ints, take
from app.core.metrics import LOSSES
from app.core.model import SECONDS, Model
from app.core.provenance import Provenance
from app.errors import InvalidInput
from app.training.dataset import Dataset
from app.training.model_columns import model_chunks
from app.training.row_hashes import hash_orders, hours_of, surely_unseen
from app.training.tables import Table
from app.training.trained import Comparison
from app.training.trial import Trial

FEWEST_ROWS = 20
_FEWEST_OF_A_CLASS = 3
_CLEARLY_BELOW = 0.99


def compare(model: Model, active: Model, table: Table, dataset: Dataset, trial: Trial) -> Comparison:
    """The table is read again as `active` reads it, since the two may take different columns."""
    held, positions = dataset.examples[trial.rows], dataset.rows.positions[trial.rows]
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
    losses = [
        loss(predicted[fair], truth)(weights) for predicted in (trial.predicted, theirs, trial.constant)
    ]
    return verdict(name, *losses, rows=len(truth))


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


def verdict(loss_name: str, ours: float, theirs: float, constant: float = np.inf, *, rows: int) -> Comparison:
    figures = (
        f"On {rows:,} held-out rows that neither was trained on, the new model's {loss_name} is "
        f"{ours:.4g} and the active model's is {theirs:.4g}"
    )
    # On a file whose labels have slipped against its rows, any model that has learned something loses.
    if theirs > ours > _CLEARLY_BELOW * constant:
        doubt = f"but a constant answer's is {constant:.4g}, so the new model has learned next to nothing"
        return Comparison(
            False, f"{figures}, {doubt}. Check the file's target; to use it anyway, activate it."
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
