"""Each test changes a sound record as someone with access to the database could."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
import sqlalchemy as sa

from app.core import clock
from app.services.runtime import Runtime
from app.services.verification import verify
from app.storage import checkpoints, expiry, model_files, policies, registry
from app.storage.records import (
    COLUMNS,
    GENESIS,
    PERSONAL,
    POSITION_BITS,
    digest_of,
    fetch,
    hash_of,
    in_chain,
    public_id,
    records,
)
from tests import handmade
from tests.recorded import PASSED, ok, order, predict, score, score_all


def update(record_id, **values):
    return records.update().where(records.c.id == record_id).values(**values)


def rewrite(connection, record_id, **values):
    """An edit, with every hash from there on made to fit."""
    connection.execute(update(record_id, **values))
    previous = GENESIS
    for record in fetch(connection, in_chain(record_id >> POSITION_BITS)):
        record.digest = digest_of(record)
        previous = hash_of(record, previous)
        connection.execute(update(record.id, digest=record.digest, hash=previous))


def swap(connection, first, second):
    for source, target in ((first, -1), (second, first), (-1, second)):
        connection.execute(update(source, id=target))


def replace_model(connection):
    content = model_files.encode(handmade.fraud_model(shift=1))
    changed = registry.versions.update().values(content=content, checksum=registry.checksum(content))
    connection.execute(changed.where(registry.versions.c.name == "fraud"))


def forge_expiry(connection, last_id, days_ago):
    before = clock.to_datetime(clock.now() - days_ago * clock.DAY)
    link = checkpoints.link_of(connection, last_id).model_copy(update={"at": clock.to_datetime(0)})
    expiry.announce(connection, expiry.Expiry(before=before, through=[link]))
    connection.execute(records.delete().where(in_chain(link.chain)))


def tamperings(first, second, parcel, last):
    """Each change, and the words in which it must be reported."""
    delete, request = records.delete().where, records.c.request
    return [
        (update(second, decision="approve"), f"{public_id(second)} does not match its hash"),
        (update(second, at=records.c.at + 1), f"{public_id(second)} does not match its hash"),
        (update(second, request=sa.func.replace(request, "35000", "35001")), "inputs edited"),
        (update(second, customer_id="eve"), "inputs edited"),
        (update(second, order_id=None), "inputs edited"),
        (update(second, facts="{"), "cannot be recomputed"),
        (update(second, **dict.fromkeys(PERSONAL)), "no erasure accounts for it"),
        (update(1, facts='{"actor":"eve"}'), f"{public_id(1)} does not match its hash"),
        (update(1, customer_id="eve"), f"{public_id(1)} has had"),
        (delete(records.c.id == first), f"{public_id(first)} has been removed"),
        (delete(records.c.id.in_([second, parcel])), f"to {public_id(parcel)} have been removed"),
        (delete(records.c.id == last), "end has been cut off"),
        (delete(records.c.kind != "event"), "whole chain has been removed"),
        (lambda c: swap(c, first, second), "edited or moved"),
        (lambda c: rewrite(c, second, at=1), "chain has been rewritten"),
        (lambda c: rewrite(c, second, decision="approve"), "is not what its inputs give: decision"),
        (lambda c: rewrite(c, second, score=0.9), "is not what its inputs give: probability"),
        (
            lambda c: rewrite(c, parcel, facts=sa.func.replace(records.c.facts, '"p90":', '"p90":1')),
            "percentiles",
        ),
        (replace_model, "Version 1 of the fraud model is not the file"),
        (registry.versions.delete().where(registry.versions.c.name == "support"), "model has been removed"),
        (policies.versions.update().values(rules={}), "Version 2 of the policy"),
        (policies.list_entries.update().values(value="eve"), "is not what its inputs give: decision"),
        (lambda c: forge_expiry(c, last, days_ago=0), "no retention period could"),
        (lambda c: forge_expiry(c, last, days_ago=2), "whole chain has been removed"),
    ]


def test_every_kind_of_tampering_is_found(any_client, subtests):
    client, database = any_client, any_client.runtime.database
    first, second = score(client, "A", "ann", PASSED), score(client, "B", "bob")
    parcel = predict(client, "B")
    ok(client.put("/policy", json={"block": {"customer_id": ["cat"]}}))
    last = score(client, "C", "cat", PASSED)
    ids = [int(it.get("decision_id") or it["prediction_id"], 16) for it in (first, second, parcel, last)]
    checkpoint = checkpoints.Checkpoint.model_validate(ok(client.get("/audit/checkpoint")))
    tables = (records, registry.versions, policies.versions, policies.list_entries)
    with database.read() as connection:
        saved = {table: connection.execute(sa.select(table)).mappings().all() for table in tables}

    def faults():
        with closing(Runtime(client.settings)) as fresh:
            return verify(fresh, [checkpoint]).faults

    for tamper, words in tamperings(*ids):
        with subtests.test(words):
            with database.write() as connection:
                tamper(connection) if callable(tamper) else connection.execute(tamper)
            assert words in "\n".join(faults())
        with database.write() as connection:
            for table, rows in saved.items():
                connection.execute(table.delete())
                connection.execute(table.insert(), rows)
    assert faults() == []


@pytest.mark.parametrize("column", [name for name in COLUMNS if name != "id"])
def test_a_value_of_the_wrong_type_is_a_fault_and_no_crash(client, column):
    record_id = int(score(client, "A", "ann")["decision_id"], 16)
    score(client)
    with client.runtime.database.write() as connection:
        connection.exec_driver_sql(f"UPDATE records SET {column} = 'x' WHERE id = {record_id}")
    assert public_id(record_id) in verify(client.runtime).faults[0]


def test_a_busy_service_verifies_while_it_scores_and_erases(any_client):
    client, stop = any_client, Event()
    score_all(client, [order(f"o{n}", f"c{n % 50}") for n in range(2100)])

    def keep_busy():
        for n in range(50):
            score(client)
            ok(client.post("/audit/erasures", json={"customer_id": f"c{n}"}))
            if stop.is_set():
                return

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        rounds = [verify(client.runtime) for _ in range(4)]
        stop.set()
        busy.result()
    assert [found.faults for found in rounds] == [[]] * 4
    assert all(found.recomputed + found.erased >= 2100 for found in rounds)
