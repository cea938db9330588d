"""The migrations give the tables that the code declares."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import Conflict
from app.storage.database import Database
from app.storage.schema import all_tables, migrate
from tests.servers import plainscore

_INDEXES = {
    True: "SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL",
    False: "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
}


def test_the_migrations_match_the_declared_tables(make_settings, database_url):
    with closing(Database.of(make_settings(database_url=database_url))) as database:
        migrate(database)
        with database.write() as connection:
            assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []
            # Alembic does not compare an index's condition, on which the query plans depend.
            migrated = set(connection.scalars(sa.text(_INDEXES[database.is_sqlite])))
            all_tables().drop_all(connection)
            all_tables().create_all(connection)
            assert set(connection.scalars(sa.text(_INDEXES[database.is_sqlite]))) == migrated


def test_commands_that_start_together_migrate_once(make_settings, database_url):
    settings = make_settings(database_url=database_url)
    with closing(Database.of(settings)) as database, database.read():
        pass
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda _: plainscore("keys", "list", env=settings.environment()), range(3))
        assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 3


def test_a_database_of_a_later_release_is_refused(make_settings):
    with closing(Database.of(make_settings())) as database:
        migrate(database)
        with database.write() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(Conflict, match="later release"):
            migrate(database)
