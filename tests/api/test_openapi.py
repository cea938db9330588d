"""The OpenAPI document follows the active models, its examples work, and nothing in it gives a 500."""

import subprocess
import sys

from app.settings import Settings
from tests.servers import ADMIN_KEY, in_thread


def test_the_schema_comes_from_the_active_model(client):
    features = client.get("/openapi.json").json()["components"]["schemas"]["FraudFeatures"]
    assert list(features["properties"]) == ["amount", "new_account", "country"]
    assert features["required"] == ["amount", "new_account"]


def test_the_examples_work_on_the_shipped_models(tmp_path):
    with in_thread(Settings(data_dir=tmp_path, admin_key=ADMIN_KEY)) as client:
        document = client.get("/openapi.json").json()
        for path, name in [("/score/fraud", "FraudRequest"), ("/predict/delivery", "DeliveryRequest")]:
            (example,) = document["components"]["schemas"][name]["examples"]
            assert client.post(path, json=example).json()["warnings"] == []
        example = document["paths"]["/train"]["post"]["requestBody"]["content"]["application/json"]["example"]
        assert client.post("/train?wait=true", json=example).json()["status"] == "succeeded"


def test_schemathesis_finds_no_server_error(any_client, tmp_path):
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    command += [f"{any_client.url}/openapi.json", "--header", f"Authorization: Bearer {ADMIN_KEY}"]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "fuzzing"]
    # Each request that is accepted there starts a process. Bad ones are tested by hand.
    command += ["--max-examples", "15", "--seed", "1", "--exclude-path-regex", "^/train(/preview)?$"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-8000:]
