"""Finds the fraud decisions that share an identifier, for counters.

Counters keep no table of their own: they read the record, so they count orders from before their
model, and lose what is erased. An index on an identifier exists only while a model counts by it.
"""

from collections.abc import Iterable
from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core.counters import MOST_ATTEMPTS
from app.core.model import Model
from app.core.policy import CUSTOMER, Entry
from app.storage.database import placeholders, run

INDEX_PREFIX = "attempts_by_"
_LATEST = 2**63 - 1


def latest(connection: Connection, shared: Entry, since: int, before: int | None) -> list[tuple[int, str]]:
    """The time and request of the latest attempts that were recorded in a period, oldest first."""
    kind, value = shared
    marks = placeholders(connection.dialect.name)
    # `kind = 'fraud'` would tempt SQLite to walk the index of all decisions by time instead.
    query = (
        f"SELECT at, request FROM records WHERE {_identifier(connection, kind)} = {next(marks)} "
        f"AND at >= {next(marks)} AND at < {next(marks)} AND kind <> 'delivery' "
        f"ORDER BY at DESC LIMIT {MOST_ATTEMPTS}"
    )
    if connection.dialect.name == "postgresql" and kind != CUSTOMER:
        value = value.replace(r"\u0000", r"\u0001")
    return list(run(connection, query, (value, since, before or _LATEST)))[::-1]


def indexed(connection: Connection) -> set[str]:
    """The kinds of identifier that have an index. The customer always has."""
    # SQLAlchemy's inspector passes over SQLite's indexes on expressions.
    names = connection.exec_driver_sql(
        "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()"
        if connection.dialect.name == "postgresql"
        else "SELECT name FROM sqlite_master WHERE type = 'index'"
    ).scalars()
    return {CUSTOMER, *(name.removeprefix(INDEX_PREFIX) for name in names if name.startswith(INDEX_PREFIX))}


def index_for(connection: Connection, models: Iterable[object]) -> None:
    """Index what these models count by, and nothing else. The caller holds the administration lock."""
    wanted = {counter.by for model in models if isinstance(model, Model) for counter in model.counters}
    present = indexed(connection)
    for kind in sorted(wanted - present):
        value = _identifier(connection, kind)
        connection.exec_driver_sql(
            f"CREATE INDEX {INDEX_PREFIX}{kind} ON records ({value}, at) WHERE {value} IS NOT NULL"
        )
    for kind in sorted(present - wanted - {CUSTOMER}):
        _drop_unless_busy(connection, kind)


def _drop_unless_busy(connection: Connection, kind: str) -> None:
    """In PostgreSQL a drop waits for every reader, such as an export, and checkout would wait behind it.

    An index that is left standing goes at the next change of model.
    """
    with suppress(sa.exc.OperationalError), connection.begin_nested():
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET LOCAL lock_timeout = '500ms'")
        connection.exec_driver_sql(f"DROP INDEX {INDEX_PREFIX}{kind}")


def _identifier(connection: Connection, kind: str) -> str:
    """`kind` comes from a Counter, which admits only letters, digits and underscores."""
    if kind == CUSTOMER:
        return "customer_id"
    if connection.dialect.name == "postgresql":
        # PostgreSQL refuses to look into JSON that holds a NUL anywhere, as a feature's text may.
        return rf"(CAST(replace(request, '\u0000', '\u0001') AS json) -> 'identifiers' ->> '{kind}')"
    return f"json_extract(request, '$.identifiers.{kind}')"
