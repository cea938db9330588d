import random
import subprocess

import sqlalchemy as sa

from app.services.verification import verify
from app.storage import erasures, remnants
from app.storage.checkpoints import Checkpoint
from app.storage.schema import all_tables
from tests.recorded import PASSED, all_pages, ids, ok, order, predict, report, score, score_all
from tests.servers import eventually, in_thread

MARK = "zq-marked"


def erase(client, **subject):
    return ok(client.post("/audit/erasures", json=subject))


def in_tables(client):
    with client.runtime.database.read() as connection:
        return repr([connection.execute(sa.select(table)).all() for table in all_tables().sorted_tables])


def in_files(client):
    """Read by another process, since closing a file here would drop the server's locks on it."""
    files = [path for path in client.settings.data_dir.rglob("*") if path.is_file()]
    return subprocess.run(["cat", *files], capture_output=True, check=True).stdout


def fill_in_marked_customer(client):
    ok(
        client.put(
            "/policy", json={"block": {"card": [f"{MARK}-card", "other"]}, "allow": {"customer_id": [MARK]}}
        )
    )
    sent = score(client, f"{MARK}-1", MARK, 31337.25, f"{MARK}-land", identifiers={"card": f"{MARK}-card"})
    score(client, f"{MARK}-1", country=f"{MARK}-land")
    predict(client, f"{MARK}-1")
    score(client, None, MARK, country=MARK * 100)
    report(client, f"{MARK}-1", override="decline", note=f"Rang {MARK}", shipped_at="2026-03-01")
    return sent


def test_nothing_of_the_customer_is_left_in_any_table_and_the_record_verifies(any_client):
    client = any_client
    sent = fill_in_marked_customer(client)
    bystander = score(client, "B", "bob", PASSED)
    checkpoint = Checkpoint.model_validate(ok(client.get("/audit/checkpoint")))

    assert erase(client, customer_id=MARK) == {
        "records": 4,
        "orders": 1,
        "list_entries": 2,
        "files_cleaned": True,
    }
    assert MARK not in in_tables(client)
    assert "31337" not in in_tables(client)
    found = verify(client.runtime, [checkpoint])
    assert (found.faults, found.erased, found.recomputed) == ([], 4, 1)
    assert ids(client, customer_id="bob") == [bystander["decision_id"]]
    assert ok(client.get("/policy"))["block"] == {"card": ["other"]}

    left = ok(client.get(f"/decisions/{sent['decision_id']}"))
    assert (left["erased"], left["decision"], left["explanation"]) == (True, "decline", None)
    for answer in all_pages(client)[1:]:
        assert "have been erased" in client.get(f"/decisions/{answer['id']}/page").text
    assert len(client.get("/decisions/export").text.splitlines()) == 6
    events = all_pages(client, "/audit/events", "events", action="customer.erased")
    assert {event["actor"].split()[0] for event in events} == {"admin"}
    assert erase(client, customer_id=MARK)["records"] == 0


def test_another_customers_use_of_the_same_order_id_stays(client):
    score(client, "A", "ann")
    kept = score(client, "A", "bob")["decision_id"]
    erase(client, customer_id="ann")
    assert ids(client, order_id="A") == [kept]


def test_a_guests_orders_are_erased_by_their_ids(client):
    score(client, f"{MARK}-1", country=MARK)
    report(client, f"{MARK}-2", fraud=True)
    assert erase(client, order_ids=[f"{MARK}-1", f"{MARK}-2"])["records"] == 1
    assert MARK not in in_tables(client)
    assert client.post("/audit/erasures", json={}).status_code == 422


def test_sqlites_files_hold_no_copy_even_where_pages_have_split(client):
    """Random ids make index pages split and rebalance, which leaves stale copies in them."""
    shuffled = random.Random(0)
    fill_in_marked_customer(client)
    for _ in range(20):
        keys = [(shuffled.getrandbits(64), MARK if shuffled.random() < 0.1 else "bob") for _ in range(500)]
        score_all(client, [order(f"{key:x}-{name}", name, country=name) for key, name in keys])
        ok(
            client.post(
                "/outcomes", json={"outcomes": [{"order_id": f"{k:x}-{n}", "fraud": True} for k, n in keys]}
            )
        )
    assert MARK.encode() in in_files(client)

    assert erase(client, customer_id=MARK)["files_cleaned"]
    score(client, "next", "bob")
    assert in_files(client).count(MARK.encode()) == 0
    assert b"31337.25" not in in_files(client)
    with client.runtime.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").all() == [("ok",)]
    assert verify(client.runtime).faults == []


def test_files_that_a_long_read_holds_are_cleaned_once_it_ends(client):
    fill_in_marked_customer(client)
    with client.runtime.database.read() as reading:
        erasures.uncleaned(reading)
        assert erase(client, customer_id=MARK)["files_cleaned"] is False
        score(client)
    eventually(lambda: MARK.encode() not in in_files(client), 30)


def test_postgresqls_data_files_hold_no_copy_after_the_rewrite_that_the_manual_gives(
    make_settings, postgresql_url
):
    search = """SELECT count(*) FROM pg_class WHERE relkind IN ('r', 'i', 't') AND NOT relisshared
        AND position(CAST(:mark AS bytea) IN pg_read_binary_file(pg_relation_filepath(oid))) > 0"""
    with in_thread(make_settings(database_url=postgresql_url)) as client:
        fill_in_marked_customer(client)
        # PostgreSQL keeps its old samples of a table that is left empty.
        predict(client, "B")
        report(client, "B", shipped_at="2026-03-01")
        with client.runtime.database.engine.connect().execution_options(
            isolation_level="AUTOCOMMIT"
        ) as admin:

            def files_that_hold_it():
                admin.exec_driver_sql("CHECKPOINT")
                return admin.scalar(sa.text(search), {"mark": MARK.encode()})

            admin.exec_driver_sql("ANALYZE")
            assert files_that_hold_it() > 0
            erase(client, customer_id=MARK)
            rewrite = f"VACUUM FULL {', '.join(remnants.PERSONAL_TABLES)}, pg_statistic"
            # It keeps what an older transaction might see, and other tests share this server.
            eventually(lambda: admin.exec_driver_sql(rewrite) and files_that_hold_it() == 0)
