"""Replays a history file: as scoring it, but learning from each row's delivery once that has arrived."""

from dataclasses import dataclass

import numpy as np

from app.core import history
from app.core.calibrating import Parcels, segment_columns
from app.core.columns import Floats, numbers
from app.core.model import SECONDS, Model, Unit
from app.core.percentiles import STANDARD
from app.errors import InvalidInput
from app.training.model_columns import model_chunks
from app.training.score_file import Oddities, delivery_columns
from app.training.tables import Chunk, ColumnKind, Table, join


@dataclass(frozen=True, eq=False)
class Replayed:
    # The estimate and each standard percentile, for every row in the file's order.
    columns: dict[str, Floats]
    # What each row really took: NaN where it never arrived.
    durations: Floats
    warnings: list[str]


def replay_file(model: Model, table: Table, time: str | None = None, target: str | None = None) -> Replayed:
    """`target` holds durations or times of arrival. Both columns default to those of training."""
    time, target = time or model.time_column, target or model.provenance.target
    if time is None:
        raise InvalidInput(
            "the model was trained without --time, so give the column of order times with --time"
        )
    kinds: dict[str, ColumnKind] = {
        time: "time",
        target: "time" if table.kind(target) == "time" else "number",
    }
    oddities = Oddities(model, table)
    rows = join([oddities.count(chunk) for chunk in model_chunks(model, table, kinds)])
    times = rows.times[time].instant / SECONDS[model.unit]
    durations = _durations(rows, time, target) / (SECONDS[model.unit] if kinds[target] == "time" else 1)
    arrived, backwards = durations >= 0, durations < 0
    categories = segment_columns(model.features, rows.columns)
    parcels = Parcels(model.predict(rows.columns), durations, arrived, (~backwards).astype(float), categories)

    columns = delivery_columns(parcels.estimates, categories, model.calibration)
    timed = np.flatnonzero(~np.isnan(times))
    for run, calibration in history.replay(model.calibration, parcels[timed], times[timed]):
        served = parcels[timed[run]]
        for name, values in delivery_columns(served.estimates, served.categories, calibration).items():
            columns[name][timed[run]] = values

    passed_over = {
        f"have no {time}, so they get the percentiles of training": len(times) - len(timed),
        "arrived before they were ordered": int(backwards.sum()),
    }
    warnings = [
        f"{count:,} rows {why}, and are not learned from." for why, count in passed_over.items() if count
    ]
    notes = [f"{note.noticed} {note.done}" for note in table.notes]
    return Replayed(columns, np.where(arrived, durations, np.nan), notes + oddities.warnings() + warnings)


def summary(replayed: Replayed, unit: Unit) -> list[str]:
    """How each percentile did, on the rows that arrived."""
    lines = []
    for name in STANDARD:
        late_by = replayed.durations - replayed.columns[name]
        if (judged := ~np.isnan(late_by)).any():
            error = f"; mean error {np.abs(late_by[judged]).mean():.2f}" if name == "p50" else ""
            lines.append(
                f"{name}: on time for {(late_by[judged] <= 0).mean():.1%} of {judged.sum():,} arrivals; "
                f"{replayed.columns[name][judged].mean():.2f} {unit} on average{error}."
            )
    return lines


def _durations(rows: Chunk, time: str, target: str) -> Floats:
    if target in rows.times:
        return rows.times[target].instant - rows.times[time].instant
    return numbers(rows.columns[target])
