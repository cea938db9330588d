"""Replays a history file: as scoring it, but learning from each row's delivery once that has arrived."""

from dataclasses import dataclass

import numpy as np

from app.core.calibrating import Parcels, segment_columns
from app.core.columns import Floats, numbers
from app.core.history import replay
from app.core.model import SECONDS, Model, Unit
from app.core.percentiles import STANDARD
from app.errors import InvalidInput
from app.training.model_columns import model_chunks
from app.training.score_file import Oddities, delivery_columns
from app.training.tables import ColumnKind, Table, join


@dataclass(frozen=True, eq=False)
class History:
    """A file's rows in its own order, with times in the model's unit."""

    parcels: Parcels
    times: Floats
    warnings: list[str]


def read_history(model: Model, table: Table, time: str | None = None, target: str | None = None) -> History:
    """`target` holds durations or times of arrival. Both columns default to those of training."""
    time, target, unit = time or model.time_column, target or model.provenance.target, SECONDS[model.unit]
    if time is None:
        raise InvalidInput(
            "the model was trained without --time, so name the column of order times with --time"
        )
    is_pair = table.kind(target) == "time"
    kinds: dict[str, ColumnKind] = {time: "time", target: "time" if is_pair else "number"}
    oddities = Oddities(model, table)
    rows = join([oddities.count(chunk) for chunk in model_chunks(model, table, kinds)])
    ordered = rows.times[time].instant
    durations = (rows.times[target].instant - ordered) / unit if is_pair else numbers(rows.columns[target])
    categories = segment_columns(model.features, rows.columns)
    parcels = Parcels(
        model.predict(rows.columns), durations, durations >= 0, np.where(durations < 0, 0.0, 1.0), categories
    )
    passed_over = {
        f"have no {time}, so they get the percentiles of training": np.isnan(ordered).sum(),
        "arrived before they were ordered": (durations < 0).sum(),
    }
    warnings = [
        f"{count:,} rows {why}, and are not learned from." for why, count in passed_over.items() if count
    ]
    notes = [f"{note.noticed} {note.done}" for note in table.notes]
    return History(parcels, ordered / unit, notes + oddities.warnings() + warnings)


def answers(model: Model, history: History) -> dict[str, Floats]:
    """The columns that `score` writes, as they would have been answered at the time."""
    parcels = history.parcels
    columns = delivery_columns(parcels.estimates, parcels.categories, model.calibration)
    for rows, calibration in replay(model.calibration, parcels, history.times):
        served = parcels[rows]
        for name, values in delivery_columns(served.estimates, served.categories, calibration).items():
            columns[name][rows] = values
    return columns


def summary(history: History, columns: dict[str, Floats], unit: Unit) -> list[str]:
    """How each percentile did, on the rows that arrived."""
    lines = []
    for name in STANDARD:
        judged = history.parcels.arrived & ~np.isnan(columns[name])
        if judged.any():
            late_by = (history.parcels.elapsed - columns[name])[judged]
            error = f"; mean absolute error {np.abs(late_by).mean():.2f}" if name == "p50" else ""
            lines.append(
                f"{name}: on time for {(late_by <= 0).mean():.1%} of {len(late_by):,} arrivals; "
                f"{columns[name][judged].mean():.2f} {unit} on average{error}."
            )
    return lines
