import subprocess
import sys

from tests.servers import ADMIN_KEY, Client, eventually, free_port, plainscore


def test_the_demo_serves_a_lively_shop_from_its_own_folder_alone(tmp_path, monkeypatch):
    real, folder, port = tmp_path / "real", tmp_path / "demo", free_port()
    monkeypatch.setenv("PLAINSCORE_ADMIN_KEY", ADMIN_KEY)
    with monkeypatch.context() as patch:
        patch.setenv("PLAINSCORE_DATA_DIR", str(real))
        # Were this used, the demo could not start.
        patch.setenv("PLAINSCORE_DATABASE_URL", f"postgresql:///none?host={real}")
        demo = subprocess.Popen(
            [sys.executable, "-m", "app", "demo", "--data-dir", folder, "--port", str(port)]
        )
    try:
        with Client(f"http://127.0.0.1:{port}") as client:
            eventually(lambda: demo.poll() is not None or client.is_ready())
            assert len(client.get("/review-queue").json()["decisions"]) > 5
            assert client.get("/promises/overdue").json()["count"] > 5
            assert client.get("/promises").json()["calibration"]["source"] == "outcomes"
            assert client.get("/monitoring/fraud/accuracy").json()["auc"] > 0.8
            assert "payment_method" in client.get("/monitoring/fraud/drift").json()["alarms"]
            assert client.get("/models/fraud/shadow/comparison").json()["orders"] >= 50
    finally:
        demo.terminate()
        demo.wait()
    assert not real.exists()
    assert plainscore("audit", "verify", "--data-dir", folder).returncode == 0
    assert "filled already" in plainscore("demo", "--data-dir", folder, "--no-serve").stderr


def test_a_folder_that_is_not_the_demos_is_left_alone(tmp_path):
    (tmp_path / "plainscore.db").write_text("mine")
    run = plainscore("demo", "--data-dir", tmp_path, "--no-serve")
    assert run.returncode == 1
    assert "not the demo's" in run.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
