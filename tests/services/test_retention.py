from contextlib import closing

from app.core import clock
from app.services import retention
from app.services.runtime import Runtime
from app.services.verification import verify
from app.storage import checkpoints, expiry
from app.storage.outcomes import order_outcomes
from app.storage.records import records
from tests.recorded import all_pages, ids, ok, order, record_at, report, score
from tests.servers import eventually, in_thread


def aged(client, *days):
    return record_at(
        client.runtime, [(clock.now() - age * clock.DAY, order(f"o{age}", "ann")) for age in days]
    )


def checkpoint_of(client):
    return checkpoints.Checkpoint.model_validate(ok(client.get("/audit/checkpoint")))


def keep_only(client, days):
    with closing(Runtime(client.settings.model_copy(update={"retention_days": days}))) as runtime:
        retention.delete_expired(runtime)


def test_by_default_nothing_is_deleted(client):
    old = aged(client, 9000)
    retention.delete_expired(client.runtime)
    assert ids(client) == old


def test_old_answers_and_outcomes_go_and_the_rest_verifies(any_client):
    client = any_client
    aged(client, 90, 80)
    *_, kept = aged(client, 50, 40, 20)
    newest = score(client, "new")["decision_id"]
    report(client, "o40", fraud=True)
    with client.runtime.database.write() as connection:
        connection.execute(order_outcomes.update().values(updated_at=clock.now() - 35 * clock.DAY))
    report(client, "new", fraud=False)
    checkpoint = checkpoint_of(client)

    keep_only(client, 30)
    keep_only(client, 30)
    assert ids(client) == [newest, kept]
    assert [client.get("/outcomes", params={"order_id": it}).status_code for it in ("o40", "new")] == [
        404,
        200,
    ]
    assert len(all_pages(client, "/audit/events", "events", action="records.expired")) == 1
    assert verify(client.runtime, [checkpoint]).faults == []

    with client.runtime.database.write() as connection:
        connection.execute(records.update().where(records.c.id == int(kept, 16)).values(at=records.c.at + 1))
    assert "does not match its hash" in verify(client.runtime).faults[0]


def test_an_expiry_that_was_interrupted_verifies_and_is_finished(client):
    first, *_, kept = aged(client, 90, 80, 70, 1)
    with client.runtime.database.write() as connection:
        expiry.announce(connection, expiry.plan(connection, clock.now() - 30 * clock.DAY))
        expiry.delete(connection, [int(first, 16)])
    assert verify(client.runtime).faults == []
    keep_only(client, 30)
    assert ids(client) == [kept]


def test_a_running_service_applies_the_setting(make_settings):
    with in_thread(make_settings(retention_days=30)) as client:
        _, kept = aged(client, 31, 29)
        eventually(lambda: ids(client) == [kept], 30)
