"""Reads a table of outcomes: a payment provider's chargebacks, or a carrier's deliveries."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from app.core import clock
from app.core.columns import Bools, Coded, Floats, coded, level_key
from app.errors import InvalidInput
from app.training.label_words import FRAUD, GOOD, UNLABELLED
from app.training.tables import Chunk, ColumnKind, Table
from app.training.tables.words import FALSE, TRUE

Kind = Literal["fraud", "shipped_at", "delivered_at", "cancelled"]
Fact = tuple[str, Kind, bool | int]

_READ_AS: dict[Kind, ColumnKind] = {
    "fraud": "category",
    "shipped_at": "time",
    "delivered_at": "time",
    "cancelled": "category",
}
_FIELDS = ("order_id", *_READ_AS)
# The words for true, and those for false.
_WORDS = {"fraud": (FRAUD, GOOD), "cancelled": ((*TRUE, "cancelled", "canceled"), FALSE)}
_LONGEST_ID = 200
_FLOAT_ID = re.compile(r"\d+\.0")
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")


class OutcomeFile:
    def __init__(self, table: Table, renamed: Sequence[str]) -> None:
        """Each of `renamed` reads FIELD=COLUMN."""
        given = dict(text.partition("=")[::2] for text in renamed)
        if not given.keys() <= set(_FIELDS) or not all(given.values()):
            raise InvalidInput(f"--column takes FIELD=COLUMN, where FIELD is one of {', '.join(_FIELDS)}")
        self._table, self._ids = table, table.require(given.get("order_id", "order_id"))
        found = {kind: table.require(given[kind]) if kind in given else table.find(kind) for kind in _READ_AS}
        self._columns = {kind: name for kind, name in found.items() if name}
        if not self._columns:
            raise InvalidInput(
                f"the file has none of the columns {', '.join(_READ_AS)}; name one with --column"
            )

    def check(self) -> None:
        """Read it all, so that a fault on the last line stops the import before the first is stored."""
        for chunk in self._read():
            self._order_ids(chunk)
            self._values(chunk)

    def chunks(self) -> Iterator[Iterator[Fact]]:
        return map(self._facts, self._read())

    def warnings(self) -> list[str]:
        unused = [name for name in self._table.names if name not in (self._ids, *self._columns.values())]
        notes = [f"{note.noticed} {note.done}" for note in self._table.notes]
        return notes + [f"These columns were passed over: {', '.join(unused)}."] * bool(unused)

    def _read(self) -> Iterator[Chunk]:
        kinds: dict[str, ColumnKind] = {name: _READ_AS[kind] for kind, name in self._columns.items()}
        return self._table.chunks(kinds | {self._ids: "text"}, strict=list(kinds))

    def _facts(self, chunk: Chunk) -> Iterator[Fact]:
        ids = self._order_ids(chunk)
        for kind, values in self._values(chunk).items():
            for row in np.flatnonzero(~np.isnan(values)):
                value = bool(values[row]) if kind in _WORDS else round(values[row] * clock.SECOND)
                yield ids.labels[ids.codes[row]], kind, value

    def _order_ids(self, chunk: Chunk) -> Coded:
        ids = coded(chunk.columns[self._ids])
        unusable = ids.spread((len(label) > _LONGEST_ID or "\0" in label for label in ids.labels), True)
        _refuse(chunk, unusable, f"{self._ids} is blank, or is not text of at most {_LONGEST_ID} characters")
        rounded = ids.spread((bool(_ROUNDED_ID.fullmatch(label)) for label in ids.labels), False)
        _refuse(chunk, rounded, f"{self._ids} was rounded by a spreadsheet. Export the column as text")
        if all(map(_FLOAT_ID.fullmatch, ids.labels)):  # As pandas saves whole numbers that once had a blank.
            return Coded(ids.codes, tuple(label.removesuffix(".0") for label in ids.labels))
        return ids

    def _values(self, chunk: Chunk) -> dict[Kind, Floats]:
        """1 or 0, or seconds since the epoch. NaN where the cell is blank."""
        values = {}
        for kind, name in self._columns.items():
            if kind in _WORDS:
                values[kind] = _truths(chunk, name, *_WORDS[kind])
            else:
                values[kind] = chunk.times[name].instant
                _refuse(chunk, values[kind] < 0, f"{name} lies before 1970")
        return values


def _truths(chunk: Chunk, name: str, true: Sequence[str], false: Sequence[str]) -> Floats:
    words = dict.fromkeys(true, 1.0) | dict.fromkeys(false, 0.0) | dict.fromkeys(UNLABELLED, np.nan)
    cells = coded(chunk.columns[name])
    values = cells.spread((words.get(level_key(label), -1) for label in cells.labels), np.nan)
    _refuse(chunk, values < 0, f"{name} should be blank or one of {', '.join((*true, *false))}")
    return values


def _refuse(chunk: Chunk, rows: Bools, cause: str) -> None:
    if rows.any():
        raise InvalidInput(f"{chunk.place(int(rows.argmax()))}: {cause}")
