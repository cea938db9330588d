"""A first look at a file, for choosing a target before training."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.core.columns import Coded, Column
from app.read_options import ReadOptions
from app.training.screening.identifiers import card_numbers, identifier, without_card_numbers
from app.training.tables import ColumnKind, open_table

_SAMPLES = 5
_LONGEST_SAMPLE = 80


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    kind: ColumnKind
    missing_share: float
    distinct: int
    samples: tuple[str, ...]
    # Why training would pass over the column, where that shows without knowing the target.
    note: str | None


@dataclass(frozen=True)
class Preview:
    # How many rows were looked at, and whether those were all.
    rows: int
    complete: bool
    columns: tuple[ColumnPreview, ...]


def preview(
    paths: Sequence[Path], options: ReadOptions | None = None, most_bytes: int | None = None
) -> Preview:
    table = open_table(paths, options, most_bytes)
    kinds = {name: table.kind(name) for name in table.names}
    # Times are read as text, so that an ambiguous date stops only a run that needs it.
    chunks = table.chunks({name: "text" if kind == "time" else kind for name, kind in kinds.items()})
    first, rows = next(chunks), table.sample(200)
    columns = tuple(
        _column(name, kind, first.columns[name], [row[name] for row in rows]) for name, kind in kinds.items()
    )
    return Preview(len(first), next(chunks, None) is None, columns)


def _column(name: str, kind: ColumnKind, column: Column, cells: list[str | None]) -> ColumnPreview:
    filled = column.codes[column.codes >= 0] if isinstance(column, Coded) else column[~np.isnan(column)]
    cards = card_numbers(name, column)
    found = cards or (None if kind == "time" else identifier(name, column, is_alone=False))
    shown = dict.fromkeys(
        without_card_numbers(cell)[:_LONGEST_SAMPLE] for cell in cells if cell and not cards
    )
    samples = tuple(filter(None, shown))[:_SAMPLES]
    missing_share = 1 - len(filled) / len(column)
    return ColumnPreview(
        name, kind, missing_share, len(np.unique(filled)), samples, found.noticed if found else None
    )
