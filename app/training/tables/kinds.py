"""Infers a column's kind from its first cells."""

import polars as pl

from app.training.tables.chunk import ColumnKind
from app.training.tables.dates import is_date, resembles_date
from app.training.tables.numerals import holds_codes, is_infinite, is_number
from app.training.tables.words import is_missing, parse_booleans

# A column keeps its kind though this share of its cells, or just one, cannot be read as that kind.
STRAY_SHARE = 0.05
# Cells that are tried against every spelling of a number or date.
_TRIED = 1_000
_LONGEST_LEVEL = 60
_FEW_LEVELS = 12
_NOT_LEVELS = ("None", "NULL", "null")


def tolerable(strays: int, filled: int) -> bool:
    return strays <= max(1, STRAY_SHARE * filled)


def infer_kind(cells: pl.Series) -> ColumnKind | None:
    """None if every cell is missing."""
    if cells.dtype.is_float():
        return "number" if cells.is_not_nan().any() else None
    cells = cells.drop_nulls().cast(pl.String).str.strip_chars()
    if not cells.cast(pl.Float64, strict=False).is_finite().fill_null(False).all():
        if _has_worded_levels(cells):
            return "category"
        cells = cells.filter(~is_missing(cells))
    if cells.is_empty():
        return None
    tried = cells.gather_every(1 + len(cells) // _TRIED)
    if _mostly(is_number(tried) | is_infinite(tried)):
        return _kind_of_words(cells) if holds_codes(cells) else "number"
    # One letter alone, such as F or N, is more likely a level.
    if _are_booleans(cells) and (cells.n_unique() > 1 or len(cells[0]) > 1):
        return "boolean"
    dated = tried.filter(resembles_date(tried))
    # Words such as "Not yet delivered" often stand in a column of dates, and may be most of it.
    among = tried.str.contains(r"\d").sum() if dated.n_unique() > _FEW_LEVELS else len(tried)
    if 2 * len(dated) > among and _mostly(is_date(dated)):
        return "time"
    return _kind_of_words(cells)


def is_partly_numbers(cells: pl.Series) -> bool:
    """Whether a column of words may have been meant as quantities, as with "12 kg" or "see invoice"."""
    tried = cells.cast(pl.String).drop_nulls().unique(maintain_order=True).head(_TRIED)
    quantities = is_number(tried.str.replace(r"\s*[a-zA-Z]{1,7}$", ""))
    return quantities.sum() > max(20, len(tried) / 2) and not holds_codes(tried)


def _has_worded_levels(cells: pl.Series) -> bool:
    """As in "1, 2, more than 2" or "yes, no, unknown": a request will send those words too."""
    if cells.n_unique() > _FEW_LEVELS or resembles_date(cells.unique()).any():
        return False
    worded = cells.filter(cells.str.contains(r"(?i)^(?:[^#]*[a-z]{4}|\d+\+$)") & ~cells.is_in(_NOT_LEVELS))
    others = worded.filter(parse_booleans(worded).is_null() & ~is_infinite(worded))
    return len(others) > others.n_unique()


def _are_booleans(cells: pl.Series) -> bool:
    """One stray among many, such as a footer's, is borne. More are a third level."""
    return parse_booleans(cells).null_count() <= min(1, STRAY_SHARE * len(cells))


def _mostly(fits: pl.Series) -> bool:
    count = int(fits.sum())
    return 2 * count > len(fits) and tolerable(len(fits) - count, len(fits))


def _kind_of_words(cells: pl.Series) -> ColumnKind:
    """Identifiers and prose are text."""
    hardly_repeats = cells.n_unique() > max(20, 0.9 * len(cells))
    return (
        "text" if hardly_repeats or cells.str.len_chars().sum() > _LONGEST_LEVEL * len(cells) else "category"
    )
