"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from app.read_options import ReadOptions
from app.training.findings import Finding
from app.training.tables.source import BLOCK_CELLS, Block, Source, unnamed


class Parquet(Source):
    def __init__(self, path: Path, options: ReadOptions, most_bytes: int | None) -> None:
        super().__init__(path, options, most_bytes)
        with self._undamaged():
            schema = self._scan().collect_schema()
            self._rows: int = self._scan().select(pl.len()).collect().item()
        self.check_width(len(schema))
        self.check_size(self._rows * len(schema))
        self.header = [name for name, dtype in schema.items() if _is_plain(dtype)]
        for name in (name for name in schema if name not in self.header):
            noticed = f"{name} holds lists, records, bytes or intervals."
            self.remark(Finding("columns skipped", noticed, "Left out.", (name,)))

    def blocks(self) -> Iterator[Block]:
        done, size = 0, 0.0
        with self._undamaged():
            for frame in self._scan().collect_batches(chunk_size=BLOCK_CELLS // max(8, len(self.header))):
                size += frame.estimated_size()
                self.check_size(size)
                lines = np.arange(done, done := done + frame.height) + 1
                if frame.height:
                    yield Block(
                        [_cells(unnamed(frame.get_column(name))) for name in self.header],
                        lines,
                        done / self._rows,
                    )

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.path.absolute(), glob=False, hive_partitioning=False)

    @contextmanager
    def _undamaged(self) -> Iterator[None]:
        try:
            yield
        except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
            raise self.fault("the Parquet file is cut short or damaged") from None


def _is_plain(dtype: pl.DataType) -> bool:
    return not (dtype.is_nested() or dtype in (pl.Binary, pl.Duration))


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer() or column.dtype == pl.Float64:
        return column
    if column.dtype == pl.Float32 or column.dtype.is_decimal():
        return column.cast(pl.String).cast(pl.Float64)  # By way of text, 0.1 stays 0.1.
    return column.cast(pl.String)
