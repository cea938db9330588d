import json
import subprocess
from pathlib import Path

import pytest

from tests.conftest import given_by


@pytest.mark.parametrize("package", ["tritonclient", "kserve"])
def test_the_real_client_works_as_it_comes(client, package):
    python = given_by("PLAINSCORE_TEST_CLIENTS_PYTHON", "a Python with requirements/clients.txt installed")
    script = Path(__file__).with_name("drive_clients.py")
    run = subprocess.run([python, script, package, client.url, client.key], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout.splitlines()[-1])

    orders = [
        {"amount": 35000, "new_account": True, "country": "NA"},
        {"amount": 10000, "new_account": False, "country": "DE"},
    ]
    fraud = [client.post("/score/fraud", json={"features": order}).json()["probability"] for order in orders]
    expected = {
        "fraud": pytest.approx(fraud),
        "delivery": pytest.approx([6.62739], abs=1e-5),
        "support": ["billing"],
    }
    assert seen["health"] == [True, True, True, False]
    assert seen["answers"] == [expected] * (3 if package == "tritonclient" else 2)
    assert "new_account: This input is required" in seen["error"]
