"""Excel workbooks. A sheet holds about a million rows at most, and is read whole."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from app.errors import TooLarge
from app.read_options import ReadOptions
from app.training.findings import Finding
from app.training.tables.header import OPENING_ROWS, find_header
from app.training.tables.source import BLOCK_CELLS, Block, Source

MOST_CELLS = 50_000_000

_CELL_REFERENCE = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*>')


class Workbook(Source):
    laid_out = True

    def __init__(self, path: Path, options: ReadOptions, most_bytes: int | None) -> None:
        super().__init__(path, options, most_bytes)
        try:
            self._check_parts()
            with path.open("rb") as file:
                sheet = self._choose_sheet(CalamineWorkbook.from_filelike(file))
        except CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError:
            raise self.fault("this is a damaged workbook, or a zip file of something else") from None
        self.check_width(sheet.width)
        rows = (list(map(_text, row)) for row in sheet.iter_rows()) if sheet.height else iter(())
        opening = list(islice(rows, OPENING_ROWS + (options.header_line or 0)))
        found = find_header(self, opening, range(1, len(opening) + 1))
        self.header = opening[found]
        self._blocks: list[Block] = []
        line, batch = found + 2, opening[found + 1 :]
        while batch := batch + list(islice(rows, BLOCK_CELLS // len(self.header))):
            lines = range(line, line := line + len(batch))
            self._blocks.append(Block.of_rows(batch, lines, min(1, line / (sheet.total_height + 1))))
            batch = []

    def blocks(self) -> Iterator[Block]:
        return iter(self._blocks)

    def _check_parts(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            self.check_size(sum(part.file_size for part in archive.infolist()))
            for name in archive.namelist():
                if "worksheets/" in name and _spanned_cells(archive, name) > MOST_CELLS:
                    raise TooLarge(f"{self.path.name} spans more than {MOST_CELLS:,} cells: save it as CSV")

    def _choose_sheet(self, book: CalamineWorkbook) -> CalamineSheet:
        """The sheet that was asked for, or else the largest, since a cover or notes often come first."""
        if self.options.sheet is not None:
            if self.options.sheet not in book.sheet_names:
                raise self.fault(
                    f"no sheet is named {self.options.sheet}; it has {', '.join(book.sheet_names)}"
                )
            return book.get_sheet_by_name(self.options.sheet, load_merged_cells=False)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown or book.sheet_names)
        largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        if len(shown) > 1:
            done = f"Read the largest, {largest.name}. Set --sheet to read another."
            self.remark(Finding("sheets skipped", f"the workbook has {len(shown)} sheets.", done))
        return largest


def _spanned_cells(archive: zipfile.ZipFile, name: str) -> int:
    """Calamine lays out the whole rectangle, so one cell in a far corner could take all memory."""
    width = height = 0
    with archive.open(name) as part:
        tail = b""
        while piece := part.read(2**22):
            found = _CELL_REFERENCE.findall(tail + piece)
            for letters in {letters for letters, _ in found}:
                width = max(
                    width, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
                )
            height = max(height, max((int(row) for _, row in found), default=0))
            tail = piece[-200:]
    return width * height


def _text(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        # Excel's own precision. The last zero keeps 1.234 from looking like a thousand and more.
        return re.sub(r"\.\d{3}$", r"\g<0>0", f"{cell:.15g}")
    return str(cell)
