"""Removes the copies of deleted values that a database leaves behind in its files."""

import subprocess
import sys

import sqlalchemy as sa

from app.errors import Unavailable
from app.storage import sqlite_wipe
from app.storage.database import Database

PERSONAL_TABLES = ("records", "outcomes", "order_outcomes", "parcels", "list_entries")


def remove(database: Database) -> None:
    if database.is_sqlite:
        # In another process: closing the file in this one would drop all the locks that SQLite holds on it.
        command = [sys.executable, "-I", sqlite_wipe.__file__, str(database.path)]
        wipe = subprocess.run(command, capture_output=True, text=True, check=False)
        if wipe.returncode:
            raise Unavailable(f"The database's files could not be cleaned: {wipe.stderr.strip()}.")
        return
    # This frees dead rows and index entries for reuse, and draws the planner's samples of each column again.
    vacuum = f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF, ANALYZE) {', '.join(PERSONAL_TABLES)}"
    try:
        with database.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(vacuum)
    except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
        raise Unavailable("The database could not be vacuumed.") from error
