from concurrent.futures import ThreadPoolExecutor
from threading import Event

import sqlalchemy as sa

from app.storage import attempts
from app.storage.schema import all_tables
from tests.counting_model import counting_model
from tests.recorded import all_pages, ids, ok, predict, report, score
from tests.servers import in_thread, plainscore


def test_a_backup_of_a_busy_service_is_restored_by_serving_it(client, make_settings, tmp_path):
    before, stop, checkpoint = score(client, "A", "ann"), Event(), tmp_path / "checkpoint.json"
    checkpoint.write_text(client.get("/audit/checkpoint").text)
    command = ("database", "backup", tmp_path / "monday", "--data-dir", client.settings.data_dir)

    def keep_scoring():
        while not stop.is_set():
            score(client)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_scoring)
        backed_up = plainscore(*command)
        stop.set()
        busy.result()
    assert backed_up.returncode == 0, backed_up.stderr
    (file,) = (tmp_path / "monday").iterdir()
    assert file.stat().st_mode & 0o077 == 0
    assert "exists already" in plainscore(*command).stderr
    assert (
        plainscore("audit", "verify", "--data-dir", file.parent, "--checkpoint", checkpoint).returncode == 0
    )

    with in_thread(make_settings(data_dir=file.parent)) as restored:
        kept = ids(restored, limit=500)
        assert kept == ids(client, limit=500)[-len(kept) :]
        assert score(restored, "A", "ann") == before


def test_a_copy_on_postgresql_holds_everything_verifies_and_carries_on(
    make_settings, postgresql_url, tmp_path
):
    settings, checkpoint = make_settings(counting_model()), tmp_path / "checkpoint.json"

    def everything(client):
        with client.runtime.database.read() as connection:
            tables = [
                table
                for table in all_tables().sorted_tables
                if table.name not in ("probes", "calibration_looks")
            ]
            rows = {table.name: sorted(map(repr, connection.execute(sa.select(table)))) for table in tables}
            return rows, attempts.indexed(connection), all_pages(client)

    with in_thread(settings) as client:
        ok(client.put("/policy", json={"block": {"card": ["fp1"]}}))
        sent = score(client, "A", "ann", country="tab\t\\N \0 é", identifiers={"card": "fp1", "device": "d"})
        predict(client, "A")
        report(client, "A", shipped_at="2026-03-01", fraud=True)
        score(client, "B", "bob")
        ok(client.post("/audit/erasures", json={"customer_id": "bob"}))
        checkpoint.write_text(client.get("/audit/checkpoint").text)
        original = everything(client)

    command = ("database", "copy", "--data-dir", settings.data_dir, "--database-url", postgresql_url)
    copied = plainscore(*command)
    assert copied.returncode == 0, copied.stderr
    assert "in use already" in plainscore(*command).stderr
    assert (
        plainscore("audit", "verify", "--database-url", postgresql_url, "--checkpoint", checkpoint).returncode
        == 0
    )

    with in_thread(make_settings(counting_model(), database_url=postgresql_url)) as moved:
        assert everything(moved) == original
        assert ok(moved.post("/score/fraud", json=original[2][-1]["request"])) == sent
        assert report(moved, "A", fraud=False)["corrected"] == 1
