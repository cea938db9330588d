"""A table's rows as they were read, each with its place in its file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.columns import Bools, Coded, Column, Floats, Ints
from app.training.row_hashes import hours_of
from app.training.tables import Chunk, join


@dataclass(frozen=True, eq=False)
class Rows:
    # A time is held as seconds since the epoch.
    columns: dict[str, Column]
    # The wall clock of the time column, if there is one: see `row_hashes.hours_of`.
    hours: Floats
    # Each row's number in the whole table, its file and its line.
    positions: Ints
    files: Ints
    lines: Ints

    @classmethod
    def of(
        cls,
        chunk: Chunk,
        columns: dict[str, Column],
        start: int,
        files: dict[str, int],
        clock: str | None = None,
    ) -> Rows:
        """`files` numbers the files met so far, and gains this chunk's."""
        count, file = len(chunk), files.setdefault(chunk.file, len(files))
        hours = hours_of(chunk.times[clock].local if clock else None, count)
        return cls(
            columns, hours, np.arange(start, start + count), np.full(count, file, np.int32), chunk.lines
        )

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Ints | Bools) -> Rows:
        columns = {name: _compact(column[rows]) for name, column in self.columns.items()}
        return Rows(columns, self.hours[rows], self.positions[rows], self.files[rows], self.lines[rows])

    @classmethod
    def join(cls, parts: Sequence[Rows]) -> Rows:
        whole = join([Chunk(part.columns, {}, part.lines, "", frozenset(part.columns)) for part in parts])
        return cls(
            whole.columns,
            np.concatenate([part.hours for part in parts]),
            np.concatenate([part.positions for part in parts]),
            np.concatenate([part.files for part in parts]),
            whole.lines,
        )

    def place(self, row: int, file_names: Sequence[str]) -> str:
        line = f"line {self.lines[row]}"
        return f"{file_names[self.files[row]]} {line}" if len(file_names) > 1 else line


def _compact(column: Column) -> Column:
    """Without the labels that no row has."""
    if not isinstance(column, Coded):
        return column
    used = np.bincount(column.codes + 1, minlength=len(column.labels) + 1)[1:] > 0
    if used.all():
        return column
    labels = tuple(column.labels[code] for code in np.flatnonzero(used))
    return Coded(column.spread(np.cumsum(used) - 1, -1).astype(np.int32), labels)
