"""Reads a table of outcomes: a payment provider's chargebacks, or a carrier's deliveries."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from app.core import clock
from app.core.columns import Bools, Floats, coded, level_key
from app.errors import InvalidInput
from app.training.tables import Chunk, ColumnKind, Table

Kind = Literal["fraud", "shipped_at", "delivered_at", "cancelled"]
Fact = tuple[str, Kind, bool | int]

_READ_AS: dict[Kind, ColumnKind] = {
    "fraud": "category",
    "shipped_at": "time",
    "delivered_at": "time",
    "cancelled": "category",
}
_FIELDS = ("order_id", *_READ_AS)
_PLAIN = {
    "1": 1.0,
    "true": 1.0,
    "yes": 1.0,
    "0": 0.0,
    "false": 0.0,
    "no": 0.0,
    "": np.nan,
    "na": np.nan,
    "n/a": np.nan,
}
_WORDS = {
    "fraud": _PLAIN | {"fraud": 1.0, "chargeback": 1.0, "cleared": 0.0},
    "cancelled": _PLAIN | {"cancelled": 1.0},
}
_LONGEST_ID = 200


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
        ids = coded(chunk.columns[self._ids])
        for kind, values in self._values(chunk).items():
            for row in np.flatnonzero(~np.isnan(values)):
                value = bool(values[row]) if kind in _WORDS else round(values[row] * clock.SECOND)
                yield ids.labels[ids.codes[row]], kind, value

    def _values(self, chunk: Chunk) -> dict[Kind, Floats]:
        """1 or 0, or seconds since the epoch. NaN where the cell is blank."""
        ids = coded(chunk.columns[self._ids])
        unusable = ids.spread((len(label) > _LONGEST_ID or "\0" in label for label in ids.labels), True)
        _refuse(chunk, unusable, f"{self._ids} is blank, or is not text of at most {_LONGEST_ID} characters")
        values = {}
        for kind, name in self._columns.items():
            if kind in _WORDS:
                words, cells = _WORDS[kind], coded(chunk.columns[name])
                values[kind] = cells.spread(
                    (words.get(level_key(label), -1) for label in cells.labels), np.nan
                )
                _refuse(
                    chunk,
                    values[kind] < 0,
                    f"{name} should be blank or one of {', '.join(_meaningful(words))}",
                )
            else:
                values[kind] = chunk.times[name].instant
                _refuse(chunk, values[kind] < 0, f"{name} lies before 1970")
        return values


def _meaningful(words: dict[str, float]) -> list[str]:
    return [word for word, value in words.items() if not np.isnan(value)]


def _refuse(chunk: Chunk, rows: Bools, cause: str) -> None:
    if rows.any():
        raise InvalidInput(f"{chunk.place(int(rows.argmax()))}: {cause}")
