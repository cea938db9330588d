"""This release opens what the first one wrote. The frozen replies hold no wording, which may change."""

import gzip
import json
import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from app.services.verification import verify
from app.settings import Settings
from tests.recorded import ok
from tests.servers import ADMIN_KEY, Client, in_thread, plainscore

FROZEN = Path(__file__).parent / "fixtures" / "format-1"
CHECKPOINT = FROZEN / "checkpoint.json"
VERIFIED = "The record verifies. Answers recomputed: 74; erased: 2;"


def frozen(name):
    return json.loads((FROZEN / f"{name}.json").read_text())


def assert_holds(found, expected, where):
    """A later release may add fields, and another processor may change a number's last digits."""
    if isinstance(expected, dict):
        assert isinstance(found, dict) and expected.keys() <= found.keys(), where
        for name, value in expected.items():
            assert_holds(found[name], value, f"{where}.{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, value in enumerate(expected):
            assert_holds(found[index], value, f"{where}[{index}]")
    else:
        assert found == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected), (
            where
        )


@pytest.fixture
def data_dir(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "plainscore.db").write_bytes(gzip.decompress((FROZEN / "plainscore.db.gz").read_bytes()))
    return folder


@pytest.fixture(params=[0, math.inf, -math.inf], ids=["as here", "a bit higher", "a bit lower"])
def any_processor(request, monkeypatch):
    """Runs a test again with an exp and a log that are off in the last bit."""

    def nudged(exact):
        return lambda *numbers: math.nextafter(exact(*numbers), request.param)

    if request.param:
        monkeypatch.setattr(math, "exp", nudged(math.exp))
        monkeypatch.setattr(math, "log", nudged(math.log))


def test_the_record_verifies_against_its_checkpoint(data_dir):
    run = plainscore("audit", "verify", "--data-dir", data_dir, "--checkpoint", CHECKPOINT)
    assert run.stdout.startswith(VERIFIED), run.stdout + run.stderr


def test_only_the_service_migrates_so_a_backup_still_suits_the_earlier_release(data_dir, tmp_path):
    def schema(folder):
        with closing(sqlite3.connect(folder / "plainscore.db")) as database:
            return database.execute("SELECT version_num FROM alembic_version").fetchone()[0]

    backup = tmp_path / "backup"
    assert plainscore("database", "backup", backup, "--data-dir", data_dir).returncode == 0
    assert plainscore("audit", "verify", "--data-dir", backup).returncode == 0
    assert (schema(data_dir), schema(backup)) == ("0001", "0001")
    with in_thread(Settings(data_dir=data_dir)):
        assert schema(data_dir) > "0001"


def test_the_record_verifies_once_copied_to_postgresql(data_dir, postgresql_url):
    target = {"PLAINSCORE_DATABASE_URL": postgresql_url}
    copied = plainscore("database", "copy", "--data-dir", data_dir, env=target)
    assert copied.returncode == 0, copied.stderr
    run = plainscore("audit", "verify", "--checkpoint", CHECKPOINT, env=target)
    assert run.stdout.startswith(VERIFIED), run.stdout + run.stderr


@pytest.mark.filterwarnings("error:Pydantic serializer warnings")
def test_the_stored_answers_come_back(data_dir, any_processor):
    with in_thread(Settings(data_dir=data_dir, time_zone="Asia/Kolkata")) as served:
        with Client(served.url, frozen("keys")["roles"]["admin"]) as admin:
            for path, reply in frozen("replies").items():
                assert_holds(ok(admin.get(path)), reply, path)
        assert verify(served.runtime).faults == []


def test_the_keys_work_and_the_record_goes_on(data_dir):
    keys, order = frozen("keys"), frozen("predictions")[1]["request"] | {"order_id": "C-1"}
    with in_thread(Settings(data_dir=data_dir)) as served:
        for role, key in keys["roles"].items():
            with Client(served.url, key) as client:
                assert ok(client.get("/keys/me"))["role"] == role
        with Client(served.url, keys["revoked"]) as client:
            assert client.get("/keys/me").status_code == 401
        with Client(served.url, keys["roles"]["checkout"]) as checkout:
            reply = ok(checkout.post("/score/fraud", json=order))
        assert verify(served.runtime).faults == []
    values = {part["feature"]: part["value"] for part in reply["explanation"]["contributions"]}
    assert (reply["model"]["version"], reply["decided_by"], values["cards_7d"]) == (3, "cost", 5)


def test_the_model_files_predict_as_they_did(tmp_path, any_processor):
    models = shutil.copytree(FROZEN, tmp_path / "models")
    with in_thread(Settings(data_dir=tmp_path / "data", models_dir=models, admin_key=ADMIN_KEY)) as client:
        for case in frozen("predictions"):
            assert_holds(ok(client.post(case["path"], json=case["request"])), case["reply"], case["path"])
