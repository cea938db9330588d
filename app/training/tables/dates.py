"""Dates and times as people write them. Every spelling is turned into ISO 8601, which is then parsed."""

from typing import Literal

import numpy as np
import polars as pl

from app.training.tables.chunk import Times

DateOrder = Literal["dmy", "mdy", "ymd"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_ZONE = r"(?<zone>(?:z|utc|gmt)?\s*(?:(?<sign>[-+])(?<hours>\d\d?):?(?<minutes>\d\d)?)?)"
_SPELT = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
    rf"(?<a>\d{{4}}|\d\d?|{_MONTH})(?:st|nd|rd|th)?[-/. ]+"
    rf"(?<b>\d\d?|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?<c>\d{{4}}|\d\d?)"
    r"(?:(?:t|,?\s+(?:at\s+)?)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?<fraction>[.,]\d+)?)?"
    rf"\s*(?:(?<half>[ap])\.?m\.?)?\s*{_ZONE})?$"
)
_AFTER_SECONDS = rf"(?i)^(?<fraction>[.,]\d+)?\s*{_ZONE}$"
_MICROS = 1_000_000
_EXCEL_DAY_OF_EPOCH = 25_569

_A, _B, _C = pl.col("a"), pl.col("b"), pl.col("c")


def _parts(cells: pl.Series) -> pl.DataFrame:
    tidy = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return tidy.str.extract_groups(_SPELT).struct.unnest()


def resembles_date(cells: pl.Series) -> pl.Series:
    """A quick first test, which versions such as 1.2.10 do not pass."""
    numeric = r"\d{4}[-/.]\d\d?[-/.]\d|\d[-/]\d\d?[-/]\d\d|\d\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
    return cells.str.normalize("NFKC").str.contains(rf"(?i){numeric}|{_MONTH}[-/., ]+\d")


def is_date(cells: pl.Series) -> pl.Series:
    """Under some order of day, month and year."""
    orders: tuple[DateOrder, ...] = ("dmy", "mdy")
    day_first, month_first = (parse_iso(to_iso(cells, order))["clock"].is_not_null() for order in orders)
    return day_first | month_first


def _short_dates(cells: pl.Series) -> list[pl.Series]:
    """The three numbers of each date that does not begin with a full year. Null for the name of a month."""
    parts = _parts(cells.filter(~cells.str.contains(r"^\s*\d{4}")).unique())
    return [parts[name].cast(pl.Int32, strict=False) for name in "abc"]


def needs_order(cells: pl.Series) -> bool:
    first, second, _ = _short_dates(cells)
    return (first != second).any()


def evident_orders(cells: pl.Series) -> set[DateOrder]:
    first, second, third = _short_dates(cells)
    # Days vary more than years do, so these may be 26-03-14 for 14 March.
    if (third <= 31).all() and third.n_unique() > 2 * first.n_unique():
        return set()
    shown: dict[DateOrder, pl.Series] = {
        "dmy": (first > 12) & (second <= 12),
        "mdy": (second > 12) & (first <= 12),
    }
    return {order for order, cases in shown.items() if cases.any()}


def parse_iso(cells: pl.Series) -> pl.DataFrame:
    """`clock` in microseconds and `offset` in seconds. Both are null where a cell is not ISO 8601."""
    stamps = cells.str.slice(0, 19)
    if cells.str.len_bytes().max() == len("2026-01-04"):
        clock = stamps.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
    else:
        stamps = stamps.str.replace(" ", "T", literal=True)
        clock = stamps.str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="us", strict=False, cache=False)
    tails = pl.DataFrame({"clock": clock, "tail": cells.str.slice(19)})
    fraction = pl.col("fraction").str.replace(",", ".").cast(pl.Float64).fill_null(0) * _MICROS
    hours, minutes = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hours", "minutes"))
    offset = (hours * 3600 + minutes * 60) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    meanings = (
        tails.select(pl.col("tail").unique())
        .with_columns(parts=pl.col("tail").str.extract_groups(_AFTER_SECONDS))
        .unnest("parts")
        .filter(pl.col("zone").is_not_null(), hours < 24, minutes < 60)
        .select(
            "tail", micros=fraction.round().cast(pl.Int64), offset=pl.when(pl.col("zone") != "").then(offset)
        )
    )
    # "03-04-26" parses as the year 3, and is left for the other spellings.
    sound = pl.when(pl.col("clock").dt.year() >= 1000).then(pl.col("clock").cast(pl.Int64))
    joined = tails.join(meanings, on="tail", how="left", maintain_order="left")
    return joined.select(clock=sound + pl.col("micros"), offset="offset")


def to_iso(cells: pl.Series, order: DateOrder) -> pl.Series:
    """`order` applies only where neither a month's name nor a year in front settles it."""
    year_first = (_A.str.contains(r"^\d{4}")) | ((_C.str.len_chars() <= 2) & (order == "ymd"))
    month_first = _A.str.contains("^[a-z]") | (_B.str.contains(r"^\d") & (order == "mdy"))
    year = pl.when(year_first).then(_A).otherwise(_C).cast(pl.Int32, strict=False)
    month = pl.when(~year_first & month_first).then(_A).otherwise(_B).str.slice(0, 3)
    day = pl.when(year_first).then(_C).when(month_first).then(_B).otherwise(_A)
    hour, half = pl.col("hour").cast(pl.Int32).fill_null(0), pl.col("half")
    hour = pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    iso = pl.format(
        "{}-{}-{}T{}:{}:{}{}{}",
        year + pl.when(year < 69).then(2000).when(year < 100).then(1900).otherwise(0),  # As POSIX has it.
        month.replace({name: str(number) for number, name in enumerate(_MONTHS, 1)}).str.zfill(2),
        day.str.zfill(2),
        hour.cast(pl.String).str.zfill(2),
        *(pl.col(name).fill_null("00") for name in ("minute", "second")),
        *(pl.col(name).fill_null("") for name in ("fraction", "zone")),
    )
    distinct = cells.drop_nulls().unique()
    return cells.replace_strict(distinct, _parts(distinct).select(iso).to_series(), default=None)


def parse_counts(counts: pl.Series) -> pl.DataFrame:
    """Numbers that stand for times: Excel's days, 20260104, or Unix seconds or milliseconds."""
    count = pl.col("count")
    digits = count.cast(pl.Int64, strict=False).cast(pl.String).str.to_date("%Y%m%d", strict=False)
    clock = (
        pl.when(count.is_between(20_000, 80_000))
        .then(((count - _EXCEL_DAY_OF_EPOCH) * 86_400).round() * _MICROS)
        .when(count.is_between(19_000_101, 21_001_231))
        .then(digits.cast(pl.Datetime("us")).cast(pl.Int64))
        .when(count.is_between(1e8, 1e10))
        .then(count * _MICROS)
        .when(count.is_between(1e11, 1e13))
        .then(count * 1000)
    )
    return counts.to_frame("count").select(
        clock=clock.cast(pl.Int64), offset=pl.when(count >= 1e8).then(pl.lit(0, pl.Int64))
    )


def in_zone(parsed: pl.DataFrame, zone: str | None) -> Times:
    """With a zone, every wall clock is that zone's. Else each keeps its offset, and a bare one is UTC."""
    local = parsed["clock"].cast(pl.Datetime("us"))
    instant = parsed["clock"] - parsed["offset"].fill_null(0) * _MICROS
    if zone:
        # As zoneinfo does: a repeated hour is its first pass, and a skipped one keeps the earlier offset.
        def placed(clock: pl.Series) -> pl.Series:
            return clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").cast(pl.Int64)

        bare = placed(local).fill_null(placed(local.dt.offset_by("-1h")) + 3600 * _MICROS)
        given = parsed["offset"].is_not_null()
        shifted = instant.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone).dt.replace_time_zone(None)
        local, instant = shifted.zip_with(given, local), instant.zip_with(given, bare)
    return Times(local.to_numpy(), instant.to_numpy().astype(np.float64) / _MICROS)
