"""One or many files, read as a single table, a chunk at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from app.core.columns import numbers
from app.errors import InvalidInput
from app.read_options import ReadOptions
from app.training.findings import Finding
from app.training.tables.chunk import Chunk, ColumnKind, join
from app.training.tables.formats import find_files, open_source
from app.training.tables.kinds import infer_kind, is_partly_numbers
from app.training.tables.layout import data_blocks
from app.training.tables.numerals import LONG_CODE, holds_codes
from app.training.tables.sheet import Sheet
from app.training.tables.source import Block
from app.training.tables.words import is_missing

# Kinds are inferred from this many rows, or fewer of a wide table. A blank column is followed further.
SURVEYED_ROWS = 50_000
_SURVEYED_CELLS = 2_000_000


def open_table(
    paths: Iterable[Path], options: ReadOptions | None = None, most_bytes: int | None = None
) -> Table:
    """`paths` may hold folders and patterns. `most_bytes` limits what each file unpacks to."""
    options = options or ReadOptions()
    return Table([Sheet(open_source(path, options, most_bytes)) for path in find_files(paths)])


class Table:
    def __init__(self, sheets: list[Sheet]) -> None:
        self._sheets = sheets
        self._kinds: dict[str, ColumnKind] = {}
        # How far the latest pass has come, from 0 to 1.
        self.share_read = 0.0
        # A row of blank cells is layout, unless the caller knows it to be an order with nothing filled in.
        self.keep_empty_rows = False
        self._note_later_columns()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The first file's columns, but for those with neither a name nor cells."""
        first = self._sheets[0]
        return tuple(
            name for name in first.names if not (first.is_unnamed(name) and self._is_blank_at_first(name))
        )

    @property
    def notes(self) -> list[Finding]:
        """What was skipped or could not be read, in the rows read so far."""
        return [note for sheet in self._sheets for note in sheet.source.notes]

    def find(self, name: str) -> str | None:
        """The column's name in the file, whatever the letter case, spaces and underscores of `name`."""
        return self._sheets[0].find(name)

    def require(self, name: str) -> str:
        return self._sheets[0].require(name)

    def kind(self, name: str) -> ColumnKind:
        if (name := self.require(name)) not in self._kinds:
            opening = self._opening_cells(name)
            self._kinds[name] = infer_kind(opening) or self._late_kinds.get(name, "category")
            if self._kinds[name] in ("category", "text") and is_partly_numbers(opening):
                noticed = f"{name} mixes numbers with words or units."
                done = "Read as words. To learn from its size, leave only numbers and blanks in it."
                self._sheets[0].source.remark(Finding("mixed column", noticed, done, (name,)))
        return self._kinds[name]

    def sample(self, count: int) -> list[dict[str, str | None]]:
        """The first rows, as written."""
        sheet, block = self._opening[0]
        columns = [
            sheet.cells(block, name).head(count).cast(pl.String).replace("", None) for name in self.names
        ]
        return [dict(zip(self.names, row, strict=True)) for row in zip(*columns, strict=True)]

    def chunks(self, kinds: Mapping[str, ColumnKind], strict: Collection[str] = ()) -> Iterator[Chunk]:
        """The named columns, each as the kind asked for. A `strict` column may hold no stray cell."""
        for sheet in self._sheets:
            for name in kinds:
                sheet.require(name)
        before, total = {}, 0
        for sheet in self._sheets:
            before[sheet], total = total, total + sheet.source.size
        for index, (sheet, block) in enumerate(self._blocks()):
            chunk = sheet.convert(block, kinds, strict)
            if self._kinds and index >= len(self._opening):
                self._refuse_late_codes(sheet, block, chunk, kinds)
            self.share_read = (before[sheet] + block.share * sheet.source.size) / total
            yield chunk

    def read(self, kinds: Mapping[str, ColumnKind], strict: Collection[str] = ()) -> Chunk:
        """Every row at once."""
        return join(list(self.chunks(kinds, strict)))

    def _note_later_columns(self) -> None:
        seen: set[str] = set()
        for sheet in self._sheets[1:]:
            unknown = (name for name in sheet.names if name not in seen and not self.find(name))
            if new := [name for name in unknown if not sheet.is_unnamed(name)]:
                seen.update(new)
                noticed = f"the first file does not have {', '.join(new)}."
                sheet.source.remark(Finding("columns skipped", noticed, "Left out.", tuple(new)))

    def _blocks(self) -> Iterator[tuple[Sheet, Block]]:
        empty = True
        for sheet in self._sheets:
            for block in data_blocks(sheet.source, keep_empty_rows=self.keep_empty_rows):
                empty = False
                yield sheet, block
        if empty:
            raise InvalidInput(f"{self._sheets[0].source.path.name} has a header but no rows")

    @cached_property
    def _opening(self) -> list[tuple[Sheet, Block]]:
        opening, rows = [], 0
        for sheet, block in self._blocks():
            opening.append((sheet, block))
            rows += len(block.lines)
            if rows >= SURVEYED_ROWS or rows * len(block.cells) >= _SURVEYED_CELLS:
                break
        return opening

    def _opening_cells(self, name: str) -> pl.Series:
        parts = [sheet.cells(block, name) for sheet, block in self._opening if sheet.find(name)]
        if len({part.dtype for part in parts}) != 1:
            parts = [pl.Series(dtype=pl.String), *(part.cast(pl.String) for part in parts)]
        return pl.concat(parts)

    def _is_blank_at_first(self, name: str) -> bool:
        return is_missing(self._opening_cells(name).cast(pl.String)).all()

    @cached_property
    def _late_kinds(self) -> dict[str, ColumnKind]:
        """Columns that are blank at first, such as one that a shop began to fill last month."""
        blank = list(filter(self._is_blank_at_first, self.names))
        kinds: dict[str, ColumnKind] = {}
        for sheet, block in self._blocks():
            kinds |= {name: kind for name in blank if (kind := infer_kind(sheet.cells(block, name)))}
            if not (blank := [name for name in blank if name not in kinds]):
                break
        return kinds

    def _refuse_late_codes(
        self, sheet: Sheet, block: Block, chunk: Chunk, kinds: Mapping[str, ColumnKind]
    ) -> None:
        """Postcodes that gain a leading zero late in the file were wrongly inferred to be quantities."""
        for name, kind in kinds.items():
            if kind == "number" == self._kinds.get(self.require(name)):
                cells, values = sheet.cells(block, name).cast(pl.String), numbers(chunk.columns[name])
                padded = cells.str.starts_with("0").fill_null(False).to_numpy() & (values >= 1)
                suspects = np.flatnonzero(padded | (values >= LONG_CODE))
                if len(suspects) and holds_codes(cells):
                    raise sheet.source.fault(
                        f"{name} held numbers so far, but here is a code with leading zeros or many digits. "
                        "List the column in --categorical or --ignore",
                        block.lines[suspects[0]],
                    )
