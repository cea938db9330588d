"""Brings a database to this release's schema."""

import importlib
import pkgutil

import sqlalchemy as sa

import app.storage
from app.storage.database import Database, lock_administration, metadata


def all_tables() -> sa.MetaData:
    """Each storage module declares its own tables."""
    for module in pkgutil.iter_modules(app.storage.__path__):
        importlib.import_module(f"app.storage.{module.name}")
    return metadata


def migrate(database: Database) -> None:
    with database.write() as connection:
        lock_administration(connection)
        all_tables().create_all(connection)
