"""Consecutive rows of a table, as typed columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from app.core.columns import Coded, Column, Floats, Ints, coded, level_key, numbers

# A category's spellings are merged, so that "DE" and "de" are one level. Text is kept as written.
ColumnKind = Literal["number", "boolean", "category", "text", "time"]


@dataclass(frozen=True, eq=False)
class Times:
    # The wall clock, NaT where missing.
    local: NDArray[np.datetime64]
    # Seconds since the epoch, NaN where missing.
    instant: Floats


@dataclass(frozen=True, eq=False)
class Chunk:
    columns: dict[str, Column]
    times: dict[str, Times]
    # The line of `file` on which each row starts; in a Parquet file, the row's number.
    lines: Ints
    file: str
    categories: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.file} line {self.lines[row]}"


def join(chunks: Sequence[Chunk]) -> Chunk:
    first = chunks[0]
    if len(chunks) == 1:
        return first
    columns: dict[str, Column] = {}
    for name, column in first.columns.items():
        if isinstance(column, Coded):
            joined = _join_coded([coded(chunk.columns[name]) for chunk in chunks])
            columns[name] = merge_spellings(joined) if name in first.categories else joined
        else:
            columns[name] = np.concatenate([numbers(chunk.columns[name]) for chunk in chunks])
    times = {
        name: Times(
            np.concatenate([chunk.times[name].local for chunk in chunks]),
            np.concatenate([chunk.times[name].instant for chunk in chunks]),
        )
        for name in first.times
    }
    files = " or ".join(dict.fromkeys(chunk.file for chunk in chunks))
    return Chunk(columns, times, np.concatenate([chunk.lines for chunk in chunks]), files, first.categories)


def _join_coded(parts: Sequence[Coded]) -> Coded:
    index: dict[str, int] = {}
    codes = [
        part.spread((index.setdefault(label, len(index)) for label in part.labels), -1) for part in parts
    ]
    return Coded(np.concatenate(codes).astype(np.int32), tuple(index))


def merge_spellings(column: Coded) -> Coded:
    """One label for each level: its commonest spelling."""
    levels = Coded.of(map(level_key, column.labels))
    if len(levels.labels) == len(column.labels):
        return column
    counts = np.bincount(column.codes + 1, minlength=len(column.labels) + 1)[1:]
    rarest_first = np.argsort(-counts, kind="stable")[::-1]
    spelling = {levels.codes[label]: column.labels[label] for label in rarest_first}
    labels = tuple(spelling[level] for level in range(len(spelling)))
    return Coded(column.spread(levels.codes, -1).astype(np.int32), labels)
