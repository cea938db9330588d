"""Cells that are words: levels, free text, booleans, and the many ways to say "missing"."""

import numpy as np
import polars as pl

from app.core.columns import Coded

# What databases and spreadsheets write for "no value". No category has these as levels.
_NULLS = ("", "NULL", "null", r"\N", "NaN", "nan", "#N/A")
# These are missing among numbers, booleans and dates only: NA is also Namibia.
_MISSING = (
    r"(?i)^(?:|n/?a|n\.a\.?|<na>|[-+]?nan|nat|null|nil|none|missing|unknown|\\n|[-–—?.]+"
    r"|#(?:n/a|div/0!|value!|ref!|name\?|num!|null!)|0000-00-00.*)$"
)
TRUE = ("true", "t", "yes", "y", "1")
FALSE = ("false", "f", "no", "n", "0")
_TRUTH = dict.fromkeys((*TRUE, "1.0"), 1.0) | dict.fromkeys((*FALSE, "0.0"), 0.0)


def is_missing(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.contains(_MISSING).fill_null(True)


def parse_words(cells: pl.Series, *, as_levels: bool) -> Coded:
    """Labels are in order of first appearance."""
    if cells.dtype.is_float():  # pandas saves whole numbers as floats if any is missing.
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    cells = cells.cast(pl.String).str.strip_chars()
    labels = cells.drop_nulls().unique(maintain_order=True)
    labels = labels.filter(~labels.is_in(_NULLS if as_levels else [""]))
    codes = cells.cast(pl.Enum(labels), strict=False).to_physical().cast(pl.Int32).fill_null(-1)
    return Coded(codes.to_numpy(writable=True), tuple(labels.to_list()))


def parse_booleans(cells: pl.Series) -> pl.Series:
    """Null where a cell is neither true nor false."""
    words = parse_words(cells, as_levels=False)
    truths = words.spread((_TRUTH.get(label.casefold(), np.nan) for label in words.labels), np.nan)
    return pl.Series(truths, nan_to_null=True)
