"""The one reader of users' files: CSV, JSON Lines (both also gzipped), Parquet and xlsx.

A format turns a file into blocks of cells (`source`), a `Sheet` gives those cells their kinds, and a
`Table` strings the sheets of several files together.
"""

from app.read_options import ReadOptions
from app.training.tables.chunk import Chunk, ColumnKind, Times, join
from app.training.tables.table import Table, open_table

__all__ = ["Chunk", "ColumnKind", "ReadOptions", "Table", "Times", "join", "open_table"]
