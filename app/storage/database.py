"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, repeat
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from app.errors import InvalidInput, Unavailable
from app.settings import Settings

metadata = sa.MetaData()

# As a primary key, SQLite's INTEGER is the row's own address, and as wide as PostgreSQL's BIGINT.
Int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

DATABASE_FILE = "plainscore.db"
WAIT_SECONDS = 5

_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # A commit is on the disk before it returns.
    "secure_delete = ON",  # Erased values are overwritten, not left in free pages.
    "wal_autocheckpoint = 8000",  # Seldom within a commit: see `copy_log_back`.
)

# PostgreSQL's lock table is finite, so names share this many locks.
_LOCK_COUNT = 1024


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.path = Path(url.database or "") if self.is_sqlite else None
        self.engine = _sqlite_engine(url) if self.is_sqlite else _postgresql_engine(url)
        self._kept: Connection | None = None
        self._keeping = threading.Lock()

    @classmethod
    def of(cls, settings: Settings) -> Database:
        if settings.database_url is not None:
            return cls(parse_url(settings.database_url.get_secret_value()))
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = settings.data_dir.resolve() / DATABASE_FILE
        if not path.exists():  # Opening it otherwise would drop the locks that this process holds on it.
            path.touch(mode=0o600)
        return cls(sa.URL.create("sqlite", database=str(path)))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees the database as it stood at one moment."""
        with self._explaining(), self.engine.begin() as connection:
            run(connection, "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is durable when the block ends. To read and then write, take a `lock`."""
        with self._explaining(), self.engine.begin() as connection:
            if self.is_sqlite:
                run(connection, "BEGIN IMMEDIATE")
            yield connection

    def write_often[T](self, work: Callable[[Connection], T]) -> T:
        """`work` in a `write`. In SQLite these share one connection, whose cache of pages then stays valid.

        Checkout waits for this, so there it is spared the context managers.
        """
        if not self.is_sqlite:
            with self.write() as connection:
                return work(connection)
        with self._keeping:
            kept, self._kept = self._kept, None
            try:
                kept = kept or self.engine.connect()
                driver: Any = kept.connection.dbapi_connection
                driver.execute("BEGIN IMMEDIATE")
                result = work(kept)
                driver.execute("COMMIT")
            except BaseException:
                with self._explaining():
                    if kept:
                        kept.close()
                    raise
            self._kept = kept
            return result

    def copy_log_back(self) -> None:
        """SQLite's checkpoint, done beside the writers, so that a commit finds little left to copy."""
        if self.is_sqlite:
            with self._explaining(), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except sa.exc.TimeoutError as error:
            raise Unavailable("The database is busy.") from error
        except (sa.exc.DBAPIError, driver.Error) as error:
            fault = getattr(error, "orig", error)
            if isinstance(fault, driver.OperationalError | driver.InterfaceError | driver.InternalError):
                raise Unavailable(f"The database cannot be used: {self._cause(fault)}.") from error
            if isinstance(fault, driver.DataError):
                raise InvalidInput("A value is out of range, or holds a NUL character.") from error
            raise

    def _cause(self, fault: Exception) -> str:
        """SQLite's messages are general. PostgreSQL's name hosts and users, which callers need not see."""
        if self.is_sqlite:
            return str(fault)
        return type(fault).__name__ if getattr(fault, "sqlstate", None) else "the connection failed"

    def close(self) -> None:
        if self._kept:
            self._kept.close()
            self._kept = None
        self.engine.dispose()


def index_where(name: str, condition: sa.ColumnElement[bool], *columns: sa.ColumnElement[Any]) -> None:
    """Declares a partial index. `schema.all_tables` repeats it for PostgreSQL, whose dialect loads slowly."""
    sa.Index(name, *columns, sqlite_where=condition)


def run(connection: Connection, statement: str, values: Sequence[object] = ()) -> Iterable[Any]:
    """A statement straight to the driver, for those that checkout waits for. See `placeholders`."""
    driver: Any = connection.connection.dbapi_connection
    if connection.dialect.name == "postgresql":
        # Its usual cursor would parse a statement of many values in Python, each time.
        driver = connection.dialect.loaded_dbapi.RawCursor(driver)
    rows: Iterable[Any] = driver.execute(statement, values)
    return rows


def placeholders(dialect: str) -> Iterator[str]:
    """What stands for each value in turn, in a statement that is `run`."""
    return map("${}".format, count(1)) if dialect == "postgresql" else repeat("?")


def lock(connection: Connection, names: Iterable[str]) -> None:
    """Hold these names until the transaction ends. Call it once a transaction, so that none deadlock.

    A write transaction in SQLite already holds the whole database.
    """
    if connection.dialect.name == "postgresql":
        numbers = sorted({zlib.crc32(name.encode()) % _LOCK_COUNT for name in names})
        statement = "SELECT pg_advisory_xact_lock(1, number) FROM unnest($1::int[]) AS number"
        run(connection, statement, (numbers,))


def lock_administration(connection: Connection) -> None:
    """One lock for all rare changes: migrations, models, keys, policy and their events."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(0, 0)")


def parse_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except sa.exc.ArgumentError, ValueError:
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InvalidInput("The database URL must look like postgresql://user:password@host/database.")
    return url.set(drivername="postgresql+psycopg")


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # The driver would begin transactions late and by its own rules, so it is told to begin none.
    arguments = {"timeout": WAIT_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=arguments, hide_parameters=True, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    arguments = {"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": 2_000 * WAIT_SECONDS}
    return sa.create_engine(
        url, connect_args=arguments, hide_parameters=True, pool_pre_ping=True, pool_timeout=WAIT_SECONDS
    )
