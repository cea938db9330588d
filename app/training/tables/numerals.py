"""Numbers as people write them: 1,25,000, 1.250,5, ₹35,000, (12.50), 40% and 1 250."""

from typing import Literal

import polars as pl

from app.core.columns import LARGEST_NUMBER

Mark = Literal["point", "comma"]

_CURRENCY = r"(?:(?:US|[ACR]|AU|CA|NZ|HK)?\p{Sc}|Rs\.?|kr\.?|zł|USD|EUR|GBP|INR|BRL|CHF|CAD|AUD|JPY|CNY)"
_DECORATION = rf"^(?<sign>[-+(]?)\s*{_CURRENCY}\s*|\s*(?:{_CURRENCY}|/-)(?<close>\)?)$"
_GROUPED = r"[1-9]\d{{0,2}}(?:[{0} '’]\d{{2,3}})*[{0} '’]\d{{3}}"
_WRITTEN: dict[Mark, str] = {
    "point": rf"^[-+]?(?:(?:{_GROUPED.format(',')}|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$",
    "comma": rf"^[-+]?(?:(?:{_GROUPED.format('.')}|\d+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?$",
}
_GROUP_MARKS: dict[Mark, str] = {"point": "[, '’]", "comma": "[. '’]"}
_TWO_WAYS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}(?:e-2)?$"
# These signs go with a decimal point, so ₹35,000 is thirty-five thousand.
_POINT_CURRENCY = r"^[-(]?(?:[₹£$¥]|Rs)\D{0,2}\d+,\d{3}(?:\)|/-)?$"
# Whole numbers from here up are more likely identifiers than quantities.
LONG_CODE = 10**13


def bare(cells: pl.Series) -> pl.Series:
    """Without currency signs, and with a plain minus in front. As in a spreadsheet, 40% is 0.4."""
    return (
        cells.str.normalize("NFKC")
        .str.strip_chars()
        .str.replace_all("[−–]", "-")
        .str.replace_all(_DECORATION, "${sign}${close}")
        .str.replace(r"\s*%(\)?)$", "e-2${1}")
        .str.replace(r"^\((.*)\)$|^(\d.*)-$", "-${1}${2}")
    )


def is_number(cells: pl.Series) -> pl.Series:
    """Under either decimal mark."""
    return bare(cells).str.contains("|".join(_WRITTEN.values()))


def is_infinite(cells: pl.Series) -> pl.Series:
    """As a program writes a division by zero."""
    return cells.str.contains(r"(?i)^\s*[-+]?inf(?:inity)?\s*$")


def holds_codes(cells: pl.Series) -> bool:
    """Whether digits are labels: postcodes with leading zeros, or identifiers too long to be quantities."""
    digits = cells.str.contains(r"^\d+$")
    long = digits & (cells.str.len_bytes() >= len(str(LONG_CODE)))
    padded = (digits & cells.str.contains("^0.")).any() and not cells.str.contains(r"\d[.,]\d").any()
    return padded or 2 * long.sum() > cells.count()


def evident_mark(cells: pl.Series) -> Mark | None:
    """The decimal mark of most cells that can be read in one way only."""
    marked = cells.filter(cells.str.contains("[.,]"))
    if marked.is_empty():
        return None
    numerals = bare(marked)
    point, comma = (numerals.str.contains(pattern) for pattern in _WRITTEN.values())
    lead = int(point.sum()) - int(comma.sum()) + int(marked.str.contains(_POINT_CURRENCY).sum())
    return None if lead == 0 else "point" if lead > 0 else "comma"


def reads_two_ways(cells: pl.Series) -> pl.Series:
    return bare(cells).str.contains(_TWO_WAYS)


def parse_numbers(cells: pl.Series, mark: Mark) -> pl.Series:
    """Null where a cell is not a number."""
    if mark == "point":
        values = cells.cast(pl.Float64, strict=False)
        others = (values.is_null() & cells.is_not_null()).arg_true()
        return values.scatter(others, _parse_written(cells.gather(others), mark)) if len(others) else values
    if not cells.str.contains(r"[^\d,-]").any():
        return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return _parse_written(cells, mark)


def _parse_written(cells: pl.Series, mark: Mark) -> pl.Series:
    numerals = bare(cells)
    plain = numerals.str.replace_all(_GROUP_MARKS[mark], "").str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False).set(~numerals.str.contains(_WRITTEN[mark]), None)


def within_bounds(values: pl.Series) -> pl.Series:
    """Infinities and NaN become null. Polars orders NaN above every number."""
    beyond = values.abs() > LARGEST_NUMBER
    return values.set(beyond, None) if beyond.any() else values
