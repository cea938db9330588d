"""CSV and its kin.

Polars parses each block that is regular. A block with ragged rows, blank lines or stray quotes goes
to the standard library, which reads those as spreadsheets do and can say on which line a fault lies.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from app.read_options import ReadOptions
from app.training.findings import Finding
from app.training.tables.header import OPENING_ROWS, extent, find_header
from app.training.tables.source import LONGEST_ROW, Block, Source, Text, open_text

# On a tie the earlier wins: "1,5;2,5" is likelier two numbers than three cells.
_SEPARATORS = "\t;|,"
# Below this the table is taken to have one column, of text that happens to hold separators.
_REGULAR_SHARE = 0.35
# A cell takes a character at least, so only the padding of short rows can bring a block to this.
_MOST_CELLS = 2 * LONGEST_ROW
_DECLARED = re.compile(r'"?sep=(.)"?\n')
_REMARK = Finding("rows skipped", "a line of text with no separator.", "Skipped.")
_SHORT = Finding("short rows", "fewer cells than the header has.", "The last cells were read as blank.")


class Delimited(Source):
    laid_out = True
    separator: str

    def __init__(self, path: Path, options: ReadOptions, most_bytes: int | None) -> None:
        super().__init__(path, options, most_bytes)
        csv.field_size_limit(LONGEST_ROW)
        with open_text(self) as text:
            opening = list(islice(iter(text.line, ""), OPENING_ROWS + (options.header_line or 0)))
        if any("\0" in line for line in opening[:1]):
            raise self.fault("this is not CSV, JSON Lines, Parquet or xlsx; for UTF-16 text, set --encoding")
        if declared := _DECLARED.fullmatch(opening[0] if opening else ""):
            opening[0] = "\n"
        self.separator = options.separator or (declared[1] if declared else _likeliest_separator(opening))
        reader = csv.reader(opening, delimiter=self.separator, skipinitialspace=True)
        rows, ends = [], [0]
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
        found = find_header(self, rows, [end + 1 for end in ends])
        self.header, self._header_end = rows[found], ends[found + 1]
        self.check_width(len(self.header))

    def blocks(self) -> Iterator[Block]:
        with open_text(self) as text:
            for _ in range(self._header_end):
                text.line()
            line = self._header_end + 1
            while lines := text.lines():
                block, count = self._regular(lines, line, text) or self._irregular(lines, line, text)
                line += count
                if len(block.lines):
                    yield block

    def _regular(self, lines: str, first: int, text: Text) -> tuple[Block, int] | None:
        """The block and the number of lines that it took, or None if Polars might misread it."""
        separator, width = self.separator, len(self.header)
        quoted, count = '"' in lines, lines.count("\n", 0, -1) + 1
        if count * width > _MOST_CELLS:
            return None
        if quoted and (lines.count('"') % 2 or f'{separator} "' in lines):
            return None
        # A header of our own fixes the width, and keeps Polars from taking the first bytes for a zip's.
        names = [f"c{position}" for position in range(width)]
        content = f"{separator.join(names)}\n{lines}".encode()
        try:
            frame = pl.read_csv(content, separator=separator, infer_schema=False)
        except pl.exceptions.PolarsError:
            return None
        cells = frame.get_columns()
        if cells[-1].has_nulls() and (width == 1 or lines.count(separator) < (width - 1) * frame.height):
            return None
        spans = np.ones(frame.height, np.int64)
        if quoted and count > frame.height:
            for column in cells:
                spans += column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
        return Block(cells, first + np.cumsum(spans) - spans, text.share), int(spans.sum())

    def _irregular(self, lines: str, first: int, text: Text) -> tuple[Block, int]:
        """Reads on past the end of `lines` if a quoted cell does."""
        own, width = io.StringIO(lines).readlines(), len(self.header)
        # The closing quote stops a cell that was left open, so that the reader's count shows it.
        ending = iter(['"'])
        reader = csv.reader(
            chain(own, iter(text.line, ""), ending), delimiter=self.separator, skipinitialspace=True
        )
        rows, starts, short, remarks, named = [], [], [], [], extent(self.header)
        while reader.line_num < len(own):
            line = first + reader.line_num
            try:
                row = next(reader)
            except csv.Error:
                raise self.fault("a quote opens here and is never closed", line) from None
            if len(row) > width and extent(row) > width:
                raise self.fault(
                    f"the row has {extent(row)} cells and the header has {width}. "
                    f"Put quotes round a cell that holds {self.separator!r}",
                    line,
                )
            if len(row) == 1 and width > 2 and extent(row) and not row[0].strip()[0].isdigit():
                remarks.append(line)
            elif len(row) > 1 or extent(row) or (width == 1 and own[line - first].strip()):
                short += [line] * (len(row) < named and extent(row) > 0)
                rows.append(row if len(row) == width else (row + [""] * width)[:width])
                starts.append(line)
            if len(rows) * width > _MOST_CELLS:
                raise self.fault("most rows have far fewer cells than the header", short[0])
        if next(ending, None) is None:
            raise self.fault("a quote opens here and is never closed", line)
        self.note(_SHORT, short)
        self.note(_REMARK, remarks)
        return Block.of_rows(rows, starts, text.share), reader.line_num


def _likeliest_separator(opening: list[str]) -> str:
    """The one that cuts the largest share of rows into the same number of cells, more than one."""

    def regularity(separator: str) -> float:
        widths = Counter(
            map(len, filter(None, csv.reader(opening, delimiter=separator, skipinitialspace=True)))
        )
        return max((rows / widths.total() for width, rows in widths.items() if width > 1), default=0)

    best = max(_SEPARATORS, key=regularity)
    return best if regularity(best) > _REGULAR_SHARE or best in "".join(opening[:1]) else ","
