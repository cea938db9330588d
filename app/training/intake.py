"""Reads a table once: into memory if it is small, and otherwise onto disk with a sample beside it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from app.core.columns import Coded, Column, Floats, coded
from app.core.order_time import calendar_columns
from app.training import counters
from app.training.findings import Finding, Progress, counted
from app.training.roles import Roles
from app.training.rows import Rows
from app.training.screening import names
from app.training.screening.identifiers import blank_card_numbers
from app.training.screening.screens import screen_identifiers, screen_times
from app.training.spool import Spool
from app.training.tables import Chunk, ColumnKind, Table, join

# Terms are chosen on a sample of at most this many rows; fewer, if the table is wide.
SAMPLE_ROWS = 200_000
_SAMPLE_CELLS = 10_000_000
_ROWS_TO_SCREEN = 100_000
_MOST_LABELS = 1_000


@dataclass(frozen=True, eq=False)
class Intake:
    sample: Rows
    # Every row, where the sample is not the whole table.
    spool: Spool[Rows] | None
    count: int
    kinds: dict[str, ColumnKind]
    file_names: tuple[str, ...]
    # The values of a target that is a label.
    labels: tuple[str, ...]
    findings: tuple[Finding, ...]


def take_in(table: Table, roles: Roles, progress: Progress) -> Intake:
    kinds, findings, chunks = _choose_columns(table, roles)
    reader = _RowReader(roles, counters.derive(roles.counters, table, roles.time))
    sample_size = min(SAMPLE_ROWS, _SAMPLE_CELLS // (len(kinds) + 1))
    held: list[Rows] = []
    spool: Spool[Rows] | None = None
    for chunk in chunks:
        held.append(reader.read(chunk, kinds))
        if reader.count > sample_size:
            spool = spool or Spool()
            while held:
                spool.append(held.pop(0))
        progress("Reading", table.share_read)
    sample = Rows.join(held) if spool is None else _draw(spool, sample_size / reader.count)
    if spool is not None:  # A column may show what it holds only late in a large table.
        findings += screen_identifiers({name: sample.columns[name] for name in kinds}, roles)
        kinds = without(kinds, findings)
    findings += [*table.notes, *reader.findings()]
    return Intake(
        sample, spool, reader.count, kinds, tuple(reader.files), tuple(reader.labels), tuple(findings)
    )


def _choose_columns(
    table: Table, roles: Roles
) -> tuple[dict[str, ColumnKind], list[Finding], Iterator[Chunk]]:
    """Identifiers are found on the first rows, so that they are neither parsed further nor put on disk."""
    findings = screen_times(roles)
    kinds = without(roles.candidates, findings)
    strict = [roles.weight] if roles.weight else []
    chunks = iter(table.chunks(kinds | roles.own_kinds, strict))
    head: list[Chunk] = []
    while sum(map(len, head)) < _ROWS_TO_SCREEN and (chunk := next(chunks, None)) is not None:
        head.append(chunk)
    columns = join(head).columns
    identifiers = screen_identifiers({name: columns[name] for name in kinds}, roles)
    kinds = without(kinds, identifiers)
    numbered = [name for name, kind in kinds.items() if kind == "number" and names.is_key(name)]
    for name in numbered:
        kinds[name] = "category"
        noticed = f"{name} holds numbers that name things, and so have no order."
        findings.append(Finding("category", noticed, "It was read as a category.", (name,)))
    if numbered or (identifiers and sum(map(len, head)) >= _ROWS_TO_SCREEN):
        return kinds, findings + identifiers, iter(table.chunks(kinds | roles.own_kinds, strict))
    return kinds, findings + identifiers, chain(head, chunks)


def without(kinds: Mapping[str, ColumnKind], findings: list[Finding]) -> dict[str, ColumnKind]:
    named = {name for finding in findings for name in finding.columns}
    return {name: kind for name, kind in kinds.items() if name not in named}


class _RowReader:
    """Turns the table's chunks, in order, into rows with their calendar features and counters."""

    def __init__(self, roles: Roles, counts: dict[str, Floats]) -> None:
        self._roles, self._counts = roles, counts
        self._card_numbers: Counter[str] = Counter()
        self.count = 0
        self.files: dict[str, int] = {}
        self.labels: dict[str, None] = {}

    def read(self, chunk: Chunk, kinds: Mapping[str, ColumnKind]) -> Rows:
        roles, start = self._roles, self.count
        self.count += len(chunk)
        columns = {
            name: chunk.times[name].instant if kind == "time" else self._safe(name, chunk.columns[name])
            for name, kind in {**kinds, **roles.own_kinds}.items()
        }
        if roles.calendar:
            columns |= calendar_columns(chunk.times[roles.calendar].local)
        columns |= {name: counts[start : self.count] for name, counts in self._counts.items()}
        if roles.own_kinds[roles.target] == "category" and len(self.labels) < _MOST_LABELS:
            self.labels |= dict.fromkeys(coded(columns[roles.target]).labels)
        return Rows.of(chunk, columns, start, self.files, roles.calendar)

    def _safe(self, name: str, column: Column) -> Column:
        if isinstance(column, Coded):
            column, blanked = blank_card_numbers(column)
            self._card_numbers[name] += blanked
        return column

    def findings(self) -> list[Finding]:
        done = "Those cells were read as blank, and are not stored."
        return [
            Finding("card numbers", f"{name} holds a card number in {counted(count, 'row')}.", done, (name,))
            for name, count in (+self._card_numbers).items()
        ]


def _draw(spool: Spool[Rows], share: float) -> Rows:
    random = np.random.default_rng(0)
    return Rows.join([rows[random.random(len(rows)) < share] for rows in spool])
