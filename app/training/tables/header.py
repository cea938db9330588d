"""Finds the header among a file's first rows, and makes usable names of it."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import median_low

from app.training.findings import Finding
from app.training.tables.source import Source

# Rows that are looked at, to find the header and the separator.
OPENING_ROWS = 60

Row = Sequence[str]

_VALUE = re.compile(r"[-+(]?[$€£₹¥]?\s*\d[\d\s.,:/T+Z-]*[%)]?")
_TITLE = Finding("rows skipped", "text above the header.", "Skipped. Set --header-line to choose the header.")
_RENAMED = "columns renamed"


def name_key(name: str) -> str:
    """What makes two spellings one column: "Order ID", "order_id" and "orderId"."""
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name)).casefold()


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def find_header(source: Source, rows: Sequence[Row], lines: Sequence[int]) -> int:
    """The index of the header in `rows`, which start on `lines`."""
    filled = [index for index, row in enumerate(rows) if extent(row)]
    if not filled:
        raise source.fault("the file is empty")
    if source.options.header_line:
        found = next((index for index in filled if lines[index] == source.options.header_line), None)
        if found is None:
            raise source.fault("there is no header here", source.options.header_line)
        return found
    found = _likeliest(rows, filled)
    if len(_values_in(rows[found])) == sum(bool(cell.strip()) for cell in rows[found]):
        raise source.fault("the first row holds values. Add column names, or set --header-line", lines[found])
    source.note(_TITLE, [lines[index] for index in filled if index < found])
    return found


def _likeliest(rows: Sequence[Row], filled: list[int]) -> int:
    """The first row that is as wide as the data. A title is narrower, or stands apart."""
    data = [rows[index] for index in filled[len(filled) // 2 :]]
    width = max(median_low(map(extent, data)), min(2, median_low(map(len, data))))
    wide = [index for index in filled if extent(rows[index]) >= width and _is_mostly_filled(rows[index])]
    if not wide:
        return filled[0]
    first, above = wide[0], rows[wide[0] - 1] if wide[0] else ()
    if _values_in(rows[first]) and not _values_in(above) and extent(above) > max(1, width / 2):
        return first - 1  # A header that is shorter than its rows.
    # Above a table of two or three columns, "Exported,2026-01-04" is as wide as the header.
    after_gap = next((index for index in wide[1:] if index - 1 not in filled), None)
    if width <= 3 and after_gap and after_gap + 1 in wide and not _values_in(rows[after_gap]):
        shapes_above = [_values_in(row) for row in rows[:after_gap]]
        if all(
            _values_in(row) not in shapes_above for row in rows[after_gap + 1 : after_gap + 4] if extent(row)
        ):
            return after_gap
    return first


def _values_in(row: Row) -> list[int]:
    """The positions of the cells that hold a number or a date."""
    return [position for position, cell in enumerate(row) if _VALUE.fullmatch(cell.strip())]


def _is_mostly_filled(row: Row) -> bool:
    return 2 * sum(bool(cell.strip()) for cell in row) >= extent(row)


def column_names(source: Source) -> list[str]:
    """A name for each cell of the header: spaces tidied, blanks and repeats numbered."""
    written = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in source.header]
    reserved = set(written)
    names: dict[str, None] = {}
    for position, cell in enumerate(written, 1):
        name = stem = cell or f"column_{position}"
        copy = 1
        while name in names or (name != cell and name in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        if cell and name != cell:
            source.remark(
                Finding(_RENAMED, f"two columns are named {cell}.", f"The later is {name}.", (name,))
            )
        names[name] = None
    return list(names)
