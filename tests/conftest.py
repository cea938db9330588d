"""Fixtures for all tests. With CI=true, a test that would be skipped fails instead."""

import os
import secrets
from pathlib import Path

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from app.settings import Settings
from app.storage import model_files
from app.storage.database import parse_url
from tests import handmade
from tests.servers import ADMIN_KEY, in_thread

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

# A developer's own settings must not point a test at their data.
for _name in Settings.model_fields:
    os.environ.pop(f"PLAINSCORE_{_name.upper()}", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
    return report


def given_by(variable, what):
    return os.environ.get(variable) or pytest.skip(f"needs {what}: set {variable}")


@pytest.fixture(scope="session")
def data_sets():
    return Path(given_by("PLAINSCORE_TEST_DATA", "the folder of public data sets"))


@pytest.fixture
def postgresql_url():
    """The URL of a new, empty database."""
    server = parse_url(given_by("PLAINSCORE_TEST_POSTGRESQL", "a PostgreSQL server"))
    name = f"test_{secrets.token_hex(6)}"
    engine = sa.create_engine(server, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield server.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Runs a test on both databases. None stands for SQLite."""
    return request.getfixturevalue("postgresql_url") if request.param == "postgresql" else None


@pytest.fixture
def make_settings(tmp_path):
    """Settings of a new installation that serves `models`, and handmade ones in the other places."""

    def make(*models, **changes):
        folder = tmp_path / "models"
        folder.mkdir(exist_ok=True)
        for model in (handmade.fraud_model(), handmade.delivery_model(), *models):
            model_files.save(model, folder / f"{model.name}.joblib")
        return Settings(
            **{"data_dir": tmp_path / "data", "models_dir": folder, "admin_key": ADMIN_KEY} | changes
        )

    return make


@pytest.fixture
def client(make_settings):
    """The admin of a new service on SQLite."""
    with in_thread(make_settings()) as client:
        yield client


@pytest.fixture
def any_client(make_settings, database_url):
    """As `client`, on each database in turn."""
    with in_thread(make_settings(database_url=database_url)) as client:
        yield client
