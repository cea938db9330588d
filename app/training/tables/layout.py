"""Takes out the rows of a laid-out file that are not data: empty rows, repeated headers and totals."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from app.core.columns import Ints
from app.training.findings import Finding
from app.training.tables.numerals import is_number
from app.training.tables.source import Block, Source

_TOTAL = r"(?i)^\s*(?:grand |sub-?)?(?:totals?|sum|average)\s*(?:\(.*\))?:?\s*$"
_CLOSING_ROWS = 6


def data_blocks(source: Source, *, keep_empty_rows: bool = False) -> Iterator[Block]:
    for block in source.blocks():
        if source.laid_out:
            if not keep_empty_rows:
                block = _skip(source, block, _rows_of(block, [""] * len(block.cells)), "an empty row.")
            block = _skip(source, block, _rows_of(block, source.header), "the header again.")
            block = _skip(source, block, _closing_totals(block), "a row of totals.")
        if len(block.lines):
            yield block


def _skip(source: Source, block: Block, rows: Ints, noticed: str) -> Block:
    source.note(Finding("rows skipped", noticed, "Skipped."), block.lines[rows])
    return block.without(rows) if len(rows) else block


def _rows_of(block: Block, wanted: list[str]) -> Ints:
    """Rows whose cells are `wanted`. The first column rules nearly all of them out."""
    rows: Ints | None = None
    for cells, text in zip(block.cells, wanted, strict=True):
        candidates = cells if rows is None else cells.gather(rows)
        same = (
            (candidates.fill_null("").str.strip_chars(" \t\xa0\ufeff") == text.strip()).arg_true().to_numpy()
        )
        rows = same if rows is None else rows[same]
        if not len(rows):
            break
    assert rows is not None
    return rows


def _closing_totals(block: Block) -> Ints:
    """The first total among the file's last rows, and all after it, if those are totals or remarks too."""
    count = len(block.lines)
    last, closing = range(max(1, count - _CLOSING_ROWS) if block.share == 1 else count, count), count
    for row in reversed(last):
        filled = [cells for cells in block.cells if (cells[row] or "").strip()]
        texts = pl.Series([cells[row] for cells in filled], dtype=pl.String)
        figures = is_number(texts)
        if filled and len(block.cells) > 1 and texts.head(1).str.contains(_TOTAL)[0] and figures[1:].all():
            # Where earlier rows say "Total" too, it is a level, such as the name of a brand.
            if not filled[0].head(last[0]).str.contains(_TOTAL).any():
                closing = row
        elif figures.any() or len(filled) == len(block.cells):
            break
    return np.arange(closing, count)
