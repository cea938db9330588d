"""A file's rows as a model needs them: each feature by its own kind, calendar and counters included."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from app.core.columns import Coded, Column
from app.core.features import Feature
from app.core.model import Model
from app.core.order_time import calendar_columns
from app.training.counters import derive
from app.training.tables import Chunk, ColumnKind, Table

# A spare column whose name is this much like an absent feature's is taken for a slip.
_ALIKE = 0.8


def model_chunks(
    model: Model, table: Table, extra: Mapping[str, ColumnKind] | None = None
) -> Iterator[Chunk]:
    """Chunks that hold every feature of the model, and the `extra` columns."""
    absent = absent_features(model, table)
    present = [feature for feature in model.request_features if feature not in absent]
    kinds = dict(extra or {}) | {feature.name: _kind(feature, table) for feature in present}
    # Training may have met stray cells in a feature that it saw missing; in any other they are a fault.
    strict = [feature.name for feature in present if feature.required]
    time_column = model.time_column if any(feature.origin == "time" for feature in model.features) else None
    if time_column:
        kinds[time_column] = "time"
    counts, done = derive(model.counters, table, model.time_column), 0
    for chunk in table.chunks(kinds, strict):
        rows = slice(done, done := done + len(chunk))
        columns = chunk.columns | {name: column[rows] for name, column in counts.items()}
        columns |= {feature.name: _blank(feature, len(chunk)) for feature in absent}
        if time_column:
            columns = calendar_columns(chunk.times[time_column].local) | columns
        yield replace(chunk, columns=columns)


def absent_features(model: Model, table: Table) -> list[Feature]:
    """As in a request, an optional feature may be left out, but neither a required nor a misspelt one."""
    absent = [feature for feature in model.request_features if table.find(feature.name) is None]
    if not absent:
        return []
    known = (*(feature.name for feature in model.features), *model.passed_over, model.provenance.target)
    spare = [name.casefold() for name in set(table.names) - set(map(table.find, known))]
    for feature in absent:
        slip = get_close_matches(feature.name.casefold(), spare, cutoff=_ALIKE)
        if feature.required or slip or len(absent) == len(model.request_features):
            table.require(feature.name)
    return absent


def _kind(feature: Feature, table: Table) -> ColumnKind:
    """A flag that was 0 or 1 in training may be true or false here."""
    spelt_in_words = feature.kind == "number" and feature.is_flag and table.kind(feature.name) == "boolean"
    return "boolean" if spelt_in_words else feature.kind


def _blank(feature: Feature, rows: int) -> Column:
    return Coded(np.full(rows, -1), ()) if feature.kind == "category" else np.full(rows, np.nan)
