"""Counters for a file: each row's counts, from its earlier rows."""

from collections.abc import Sequence

import numpy as np

from app.core.clock import SECOND
from app.core.columns import Coded, Floats, Ints, coded
from app.core.counters import ORDER_ID, Counter
from app.errors import InvalidInput
from app.training.tables import ColumnKind, Table

_BLANK = 0


def derive(counters: Sequence[Counter], table: Table, time_column: str | None) -> dict[str, Floats]:
    """Each counter for every row of the table, in file order. A row without a time has no count."""
    if not counters:
        return {}
    if time_column is None:
        raise InvalidInput("counters need --time: the column that says when each order was placed")
    columns = {name: table.require(name) for counter in counters for name in counter.identifiers}
    if order_column := table.find(ORDER_ID):
        columns[ORDER_ID] = order_column
    instants, codes = _read(table, table.require(time_column), columns)
    undated = np.isnan(instants)
    times = np.rint(np.where(undated, 0.0, instants) * SECOND).astype(np.int64)
    codes.setdefault(ORDER_ID, np.full(len(times), -1))
    return {
        counter.name: counter.counts(
            times, np.where(undated, -1, codes[counter.by]), codes[counter.distinct or ORDER_ID]
        )
        for counter in counters
    }


def _read(table: Table, time_column: str, columns: dict[str, str]) -> tuple[Floats, dict[str, Ints]]:
    """Identifiers are kept as 64-bit hashes, so that a large file's are never all in memory as text."""
    kinds: dict[str, ColumnKind] = dict.fromkeys(columns.values(), "text")
    instants: list[Floats] = []
    hashes: dict[str, list[Ints]] = {name: [] for name in columns}
    for chunk in table.chunks(kinds | {time_column: "time"}):
        instants.append(chunk.times[time_column].instant)
        for name, column in columns.items():
            hashes[name].append(_hashes(coded(chunk.columns[column])))
    return np.concatenate(instants), {name: _codes(np.concatenate(hashes.pop(name))) for name in columns}


def _hashes(column: Coded) -> Ints:
    return column.spread((hash(label) if label else _BLANK for label in column.labels), _BLANK)


def _codes(hashes: Ints) -> Ints:
    return np.where(hashes == _BLANK, -1, np.unique(hashes, return_inverse=True)[1]).astype(np.int32)
