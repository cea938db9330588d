"""Brings a database to this release's schema."""

import importlib
import pkgutil
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Connection

import app.storage
from app.errors import Conflict
from app.storage.database import Database, lock_administration, metadata

_MIGRATIONS = Path(__file__).with_name("migrations")


def all_tables() -> sa.MetaData:
    """Each storage module declares its own tables."""
    for module in pkgutil.iter_modules(app.storage.__path__):
        importlib.import_module(f"app.storage.{module.name}")
    for index in (index for table in metadata.tables.values() for index in table.indexes):
        index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]
    return metadata


def migrate(database: Database, only_if_empty: bool = False) -> None:
    """In one transaction and under a lock, so that replicas that start together migrate once.

    The schemas so far differ only in indexes, so with `only_if_empty` an earlier one is used as it is.
    """
    # A migration's file is named for its revision. Alembic is slow to import, and most starts need none.
    revisions = sorted(path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/*.py"))
    with database.read() as connection:
        found = _revision(connection)
    if found == revisions[-1] or (only_if_empty and found in revisions):
        return
    if found not in (None, *revisions):
        raise Conflict(f"The database has schema {found}, which is of a later release: upgrade Plainscore.")
    from alembic import command
    from alembic.config import Config

    with database.write() as connection:
        lock_administration(connection)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision
