"""Consistent copies of a SQLite database that may be in use: to a file, or to PostgreSQL."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Connection

from app.errors import Conflict
from app.storage import registry
from app.storage.database import Database, lock_administration
from app.storage.records import records
from app.storage.schema import all_tables, migrate

_ROWS_A_FETCH = 1_000


def back_up(source: Database, path: Path) -> None:
    """The file appears whole or not at all, readable by its owner alone."""
    if path.exists():
        raise Conflict(f"{path} exists already.")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as folder:
        unfinished = Path(folder) / path.name
        unfinished.touch(mode=0o600)
        with (
            closing(sqlite3.connect(source.path or "")) as live,
            closing(sqlite3.connect(unfinished)) as copy,
        ):
            live.backup(copy)  # All pages in one step, which is one read transaction.
        with unfinished.open("r+b") as file:
            os.fsync(file.fileno())
        unfinished.rename(path)


def copy_to_postgresql(source: Database, target: Database) -> int:
    """In one transaction, into a database that no service has used. Returns the number of records."""
    migrate(target)
    with source.read() as reading, target.write() as writing:
        lock_administration(writing)
        tables = all_tables().sorted_tables
        if any(writing.execute(sa.select(1).select_from(table).limit(1)).first() for table in tables):
            raise Conflict("The PostgreSQL database is in use already: copy into a new, empty one.")
        counts = {table: _copy_table(table, reading, writing) for table in tables}
        registry.index_for_counters(writing)
        return counts[records]


def _copy_table(table: sa.Table, reading: Connection, writing: Connection) -> int:
    name = writing.dialect.identifier_preparer.format_table(table)
    columns = ", ".join(writing.dialect.identifier_preparer.quote(column.name) for column in table.c)
    # JSON travels as the text that SQLite holds.
    values = [sa.type_coerce(c, sa.Text) if isinstance(c.type, sa.JSON) else c for c in table.c]
    rows = reading.execute(sa.select(*values).execution_options(yield_per=_ROWS_A_FETCH))
    with writing.connection.cursor() as cursor:  # type: ignore[attr-defined]
        with cursor.copy(f"COPY {name} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        count: int = cursor.rowcount
    if (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(name, serial.name)
        writing.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    writing.exec_driver_sql(f"ANALYZE {name}")
    return count
