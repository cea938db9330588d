"""`plainscore serve`, as a process."""

import json
import shlex
import socket
import stat
import subprocess
import sys

import httpx
import pytest

from tests.servers import as_process, eventually, plainscore


def test_the_first_start_makes_a_private_key_and_prints_a_request_that_works(make_settings):
    settings = make_settings(admin_key=None)
    with as_process(settings) as served:
        key_file = settings.data_dir / "admin.key"
        for private in (key_file, settings.data_dir / "plainscore.db"):
            assert stat.S_IMODE(private.stat().st_mode) == 0o600
        key = key_file.read_text().strip()
        assert key not in served.log()
        pasted = next(line for line in served.log().splitlines() if line.startswith("curl"))
        _, url, _, authorization, *_, body = shlex.split(pasted.replace(f"$(cat {key_file})", key))
        headers = dict([authorization.split(": ")])
        assert httpx.post(url, headers=headers, content=body, trust_env=False).json()["decision_id"]


def test_a_request_under_way_is_answered_before_the_service_stops(make_settings):
    with as_process(make_settings()) as served:
        served.client.get("/decisions?customer_id=marker-123")

        def slowly():
            yield b'{"customer_id": "marker-123", '
            assert served.client.is_ready()
            served.process.terminate()
            eventually(lambda: not served.client.is_ready())
            yield b'"features": {"amount": 31415, "new_account": true}}'

        assert served.client.post("/score/fraud", content=slowly()).status_code == 200
        served.process.wait()
        assert json.loads(served.log().splitlines()[-1])["event"] == "stopped"
        assert all(json.loads(line) for line in served.log().splitlines())
        assert "marker-123" not in served.log()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--time-zone", "Mars/Olympus"], "--time-zone"),
        (["--models-dir", "nowhere"], "nowhere does not exist"),
        (["--database-url", "mysql://user:secret@127.0.0.1/shop"], "postgresql://"),
        ([], "already in use"),
    ],
)
def test_a_failure_to_start_is_one_line(tmp_path, flags, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = plainscore("serve", "--port", 0 if flags else taken.getsockname()[1], *flags, cwd=tmp_path)
    assert run.returncode == 1
    assert cause in run.stderr and run.stderr.count("\n") == 1 and "secret" not in run.stderr


def test_a_serving_process_loads_no_training_library():
    heavy = {"app.training", "sklearn", "scipy", "polars"}
    check = f"import sys, app.main, app.api.back_office; print(*{heavy} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", check], capture_output=True, check=True).stdout.strip() == b""
    )
