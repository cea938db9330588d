import json

from app.storage.records import records
from tests.recorded import all_pages, score
from tests.servers import in_thread, plainscore


def test_checkpoint_erase_export_and_verify_with_the_service_running_and_stopped(
    make_settings, database_url, tmp_path
):
    settings, checkpoint = make_settings(database_url=database_url), tmp_path / "checkpoint.json"

    def audit(*arguments):
        return plainscore("audit", *arguments, env=settings.environment())

    with in_thread(settings) as client:
        score(client, "A", "ann")
        last = score(client, "B", "bob")["decision_id"]
        checkpoint.write_text(audit("checkpoint").stdout)
        assert "Records: 1; orders: 1" in audit("erase", "ann").stdout
        assert "(command line)" in all_pages(client, "/audit/events", "events")[0]["actor"]
    assert json.loads(audit("export", "--format", "jsonl", "--customer-id", "bob").stdout)["id"] == last
    assert "recomputed: 1; erased: 1" in audit("verify", "--checkpoint", checkpoint).stdout

    with client.runtime.database.write() as connection:
        connection.execute(records.delete().where(records.c.order_id == "B"))
    client.runtime.close()
    failed = audit("verify", "--checkpoint", checkpoint)
    assert failed.returncode == 1
    assert failed.stdout == f"Record {last} was there at the checkpoint: its chain's end has been cut off.\n"


def test_a_database_that_no_service_has_used_does_not_verify(postgresql_url):
    assert "holds no record" in plainscore("audit", "verify", "--database-url", postgresql_url).stdout


def test_neither_an_empty_checkpoint_nor_a_mistyped_folder_verifies(tmp_path):
    (tmp_path / "empty.json").touch()
    assert (
        "is not a checkpoint" in plainscore("audit", "verify", "--checkpoint", tmp_path / "empty.json").stderr
    )
    assert "holds no database" in plainscore("audit", "verify", "--data-dir", tmp_path / "typo").stderr
