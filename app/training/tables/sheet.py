"""One file's rows, as typed columns. Each file has its own decimal mark and order of dates."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

import polars as pl

from app.core.columns import Column, Ints
from app.core.phrases import nearest_name
from app.training.findings import Finding
from app.training.tables import dates, numerals
from app.training.tables.chunk import Chunk, ColumnKind, Times, merge_spellings
from app.training.tables.header import column_names, name_key
from app.training.tables.kinds import tolerable
from app.training.tables.layout import data_blocks
from app.training.tables.source import Block, Source
from app.training.tables.words import is_missing, parse_booleans, parse_words

# Rows from which the file's other columns are asked for the decimal mark.
_MARK_ROWS = 200
_EXPECTED = {"number": "a number", "boolean": "true or false", "time": "a date"}
_EXAMPLES = {
    "number": "1250.5, with no unit",
    "boolean": "true, yes or 1",
    "time": "2026-03-14 09:05, with no zone or one such as -08:00",
}


class Sheet:
    def __init__(self, source: Source) -> None:
        self.source, self._options = source, source.options
        self._positions = {name: position for position, name in enumerate(column_names(source))}
        self._by_key = {name_key(name): name for name in reversed(self._positions)}
        self._marks: dict[str, numerals.Mark] = {}
        self._mark_of_file: numerals.Mark | None = None
        self._orders: dict[str, dates.DateOrder] = {}
        self._read_before: set[tuple[str, ColumnKind]] = set()

    @property
    def names(self) -> list[str]:
        return list(self._positions)

    def is_unnamed(self, name: str) -> bool:
        return not self.source.header[self._positions[name]].strip()

    def find(self, name: str) -> str | None:
        return name if name in self._positions else self._by_key.get(name_key(name))

    def require(self, name: str) -> str:
        if (found := self.find(name)) is not None:
            return found
        nearest = nearest_name(name, self._positions)
        listed = ", ".join(self.names[:12]) + (", ..." if len(self._positions) > 12 else "")
        hint = f"the nearest is {nearest}" if nearest else f"it has {listed}"
        raise self.source.fault(f"there is no column {name}; {hint}")

    def cells(self, block: Block, name: str) -> pl.Series:
        return block.cells[self._positions[self.require(name)]]

    def convert(self, block: Block, kinds: Mapping[str, ColumnKind], strict: Collection[str]) -> Chunk:
        if self.source.laid_out:  # JSON has its own numbers, always with a point.
            self._mark_of_file = self._mark_of_file or _shared_mark(block)
        columns: dict[str, Column] = {}
        times: dict[str, Times] = {}
        for name, kind in kinds.items():
            cells = self.cells(block, name)
            if kind in ("category", "text"):
                words = parse_words(cells, as_levels=kind == "category")
                columns[name] = merge_spellings(words) if kind == "category" else words
                continue
            if kind == "time":
                parsed = self._times(name, cells)
                values, times[name] = parsed["clock"], dates.in_zone(parsed, self._options.time_zone)
            else:
                values = parse_booleans(cells) if kind == "boolean" else self._numbers(name, cells, block)
                columns[name] = values.to_numpy(writable=True)
            if values.count():
                self._read_before.add((name, kind))
            if values.null_count() > cells.null_count():
                self._account_for_strays(name, kind, cells, values, block.lines, name in strict)
        categories = frozenset(name for name, kind in kinds.items() if kind == "category")
        return Chunk(columns, times, block.lines, self.source.path.name, categories)

    def _account_for_strays(
        self, name: str, kind: ColumnKind, cells: pl.Series, values: pl.Series, lines: Ints, strict: bool
    ) -> None:
        """A few cells that cannot be read are noted as missing. More mean that the kind is wrong."""
        unread = (values.is_null() & cells.is_not_null()).arg_true()
        rows = unread.filter(~is_missing(cells.gather(unread).cast(pl.String)))
        if rows.is_empty():
            return
        strays = lines[rows.to_numpy()]
        # "Not yet delivered" among dates, and infinities among numbers, mean "none", however many there are.
        written = cells.gather(rows).cast(pl.String)
        doubtful = (written.str.contains(r"\d") if kind == "time" else ~numerals.is_infinite(written)).sum()
        # Inference saw only a sample, so reading allows twice its share.
        rare = tolerable(int(doubtful), 2 * (values.count() + len(rows)))
        ever_fitted = (name, kind) in self._read_before
        if strict or not rare or not ever_fitted:
            more = f" here and in {len(rows) - 1:,} later cells" if len(rows) > 1 else ""
            advice = f"Write it as in {_EXAMPLES[kind]}"
            if ever_fitted and not strict and kind != "time":
                advice += ", or list the column in --categorical or --ignore"
            raise self.source.fault(f"{name} is not {_EXPECTED[kind]}{more}. {advice}", strays[0])
        self.source.note(
            Finding("stray cells", f"{name} is not {_EXPECTED[kind]}.", "Read as missing.", (name,)), strays
        )

    def _numbers(self, name: str, cells: pl.Series, block: Block) -> pl.Series:
        if cells.dtype != pl.String:
            return numerals.within_bounds(cells.cast(pl.Float64))
        if self._takes_plain_numbers(name):
            values = cells.cast(pl.Float64, strict=False)
            if values.null_count() == cells.null_count():
                return numerals.within_bounds(values)
        return numerals.within_bounds(numerals.parse_numbers(cells, self._mark(name, cells, block)))

    def _takes_plain_numbers(self, name: str) -> bool:
        """Whether 1.250 surely means one and a quarter. Semicolons go with decimal commas."""
        mark = self._options.decimal or self._marks.get(name) or self._mark_of_file
        return mark == "point" or (mark is None and self.source.separator != ";")

    def _mark(self, name: str, cells: pl.Series, block: Block) -> numerals.Mark:
        """As the option says, or the column, or the file's other columns."""
        if known := self._options.decimal or self._marks.get(name):
            return known
        mark = numerals.evident_mark(cells.head(_MARK_ROWS)) or numerals.evident_mark(cells)
        if mark is None:
            marked = cells.str.contains("[.,]").arg_true()
            doubtful = marked.filter(numerals.reads_two_ways(cells.gather(marked)))
            if doubtful.is_empty():
                return "point"
            later = filter(None, map(numerals.evident_mark, self._column(name)))
            mark = self._mark_of_file or next(later, None)
            separator = self.source.separator or ","
            if mark is None and (separator == ";" or (separator != "," and "," in cells[doubtful[0]])):
                raise self.source.fault(
                    f"no cell of {name} settles whether 1,250 or 1.250 means a thousand and more. "
                    "Set --decimal to point or comma",
                    block.lines[doubtful[0]],
                )
        return self._marks.setdefault(name, mark or "point")

    def _times(self, name: str, cells: pl.Series) -> pl.DataFrame:
        if cells.dtype != pl.String:
            return dates.parse_counts(cells.cast(pl.Float64))
        parsed = dates.parse_iso(cells)
        if parsed["clock"].count() == cells.count():
            return parsed
        counts = cells.str.strip_chars().cast(pl.Float64, strict=False)
        if 2 * counts.count() > (~is_missing(cells)).sum():
            return dates.parse_counts(counts)
        others = parsed["clock"].is_null().arg_true()
        spelt = cells.gather(others)
        mended = dates.parse_iso(dates.to_iso(spelt, self._order(name, spelt)))
        return pl.DataFrame([column.scatter(others, mended[column.name]) for column in parsed])

    def _order(self, name: str, cells: pl.Series) -> dates.DateOrder:
        """As the option says, or any cell of the column, however late in the file."""
        if known := self._options.date_order or self._orders.get(name):
            return known
        if not dates.needs_order(cells):
            return "dmy"
        orders = next(filter(None, map(dates.evident_orders, chain([cells], self._column(name)))), set())
        if not orders and cells.str.contains(r"^\s*\d\d?\.\d\d?\.\d{4}").any():
            orders = {"dmy"}  # No country writes the month first with points between.
        if len(orders) > 1:
            raise self.source.fault(f"{name} has the day first in some cells and the month first in others")
        if not orders:
            raise self.source.fault(
                f"no cell of {name} settles the order of day, month and year. "
                "Set --date-order to dmy, mdy or ymd"
            )
        return self._orders.setdefault(name, orders.pop())

    def _column(self, name: str) -> Iterator[pl.Series]:
        return (self.cells(block, name) for block in data_blocks(self.source))


def _shared_mark(block: Block) -> numerals.Mark | None:
    """The decimal mark, if every column that shows one shows the same."""
    heads = (cells.head(_MARK_ROWS) for cells in block.cells if cells.dtype == pl.String)
    marks = set(map(numerals.evident_mark, heads)) - {None}
    return marks.pop() if len(marks) == 1 else None
