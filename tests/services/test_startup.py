"""What a start does with the models folder."""

from contextlib import closing

import joblib
import pytest

from app.errors import ModelFileError
from app.services.startup import prepare
from app.settings import SHIPPED_MODELS
from app.storage import model_files
from app.storage.database import Database
from tests import handmade
from tests.servers import in_thread


def active(settings):
    with in_thread(settings) as client:
        stamp = client.get("/models").json()[0]
        return stamp["version"], stamp["demo"]


def test_a_file_that_is_new_becomes_active_once(make_settings):
    assert active(make_settings()) == active(make_settings()) == (1, False)
    settings = make_settings(handmade.fraud_model(shift=1))
    with in_thread(settings) as client:
        assert client.post("/models/fraud/rollback").json()["version"] == 1
    assert active(settings) == (1, False)


def test_a_demo_model_only_fills_an_empty_place(make_settings):
    assert active(make_settings(models_dir=SHIPPED_MODELS)) == (1, True)
    assert active(make_settings()) == (2, False)
    assert active(make_settings(handmade.fraud_model(shift=1, demo=True))) == (2, False)


DAMAGE = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:500]),
    "empty": lambda path: path.write_bytes(b""),
    "format version 99": lambda path: joblib.dump(joblib.load(path) | {"format_version": 99}, path),
    "holds a delivery model": lambda path: model_files.save(handmade.delivery_model(), path),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_file_is_refused_with_its_cause_and_the_active_model_stays(make_settings, caplog, cause):
    settings = make_settings()
    DAMAGE[cause](settings.models_dir / "fraud.joblib")
    with closing(Database.of(settings)) as database, pytest.raises(ModelFileError, match=cause):
        prepare(settings, database)

    assert active(make_settings()) == (1, False)
    DAMAGE[cause](settings.models_dir / "fraud.joblib")
    assert active(settings) == (1, False)
    assert any(cause in str(getattr(record, "fields", "")) for record in caplog.records)
