"""Takes out the rows of a laid-out file that are not data: empty rows, repeated headers and a total."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from app.core.columns import Ints
from app.training.findings import Finding
from app.training.tables.numerals import is_number
from app.training.tables.source import Block, Source

_TOTAL = r"(?i)^\s*(?:grand |sub-?)?(?:totals?|sum)\s*:?\s*$"


def data_blocks(source: Source, *, keep_empty_rows: bool = False) -> Iterator[Block]:
    for block in source.blocks():
        if source.laid_out:
            if not keep_empty_rows:
                block = _skip(source, block, _rows_of(block, [""] * len(block.cells)), "an empty row.")
            block = _skip(source, block, _rows_of(block, source.header), "the header again.")
            block = _skip(source, block, _total_row(block), "a row of totals.")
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


def _total_row(block: Block) -> Ints:
    """The file's last row, if it is the only one to begin with "Total" and the rest of it is numbers."""
    if block.share == 1 and len(block.lines) > 1:
        filled = [cells for cells in block.cells if (cells[-1] or "").strip()]
        if len(filled) > 1 and filled[0].tail(1).str.contains(_TOTAL)[0]:
            figures = pl.Series([cells[-1] for cells in filled[1:]])
            if filled[0].str.contains(_TOTAL).sum() == 1 and is_number(figures).all():
                return np.array([len(block.lines) - 1])
    return np.array([], np.intp)
