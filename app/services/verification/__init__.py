"""Verifies the record: its chains, against checkpoints too, and every answer from its inputs.

It checks what was stored when it began, in short transactions, so the service may be running.
"""

import struct
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from app.services.runtime import Runtime
from app.services.verification.answers import check_answer, check_event, check_policies, sound_models
from app.services.verification.findings import Findings
from app.services.verification.ledger import Ledger
from app.storage.checkpoints import Checkpoint, Link, last_ids
from app.storage.records import (
    EVENT_CHAIN,
    GENESIS,
    POSITION_BITS,
    Record,
    chains,
    fetch,
    hash_of,
    public_id,
    records,
)

_RECORDS_A_FETCH = 2_000


def verify(runtime: Runtime, checkpoints: Sequence[Checkpoint] = ()) -> Findings:
    findings = Findings()
    ledger = Ledger(findings)
    with runtime.database.read() as connection:
        ledger.catch_up(connection)
        ends = sorted(last_ids(connection))
        opened = {EVENT_CHAIN, *connection.scalars(sa.select(chains.c.number))}
        sound = sound_models(connection, ledger, findings)
        check_policies(connection, ledger, findings)
    if not ends:
        findings.fault("The database holds no record, not even of the service's first start.")
    unmet = {link.record_id: link for checkpoint in checkpoints for link in checkpoint.chains}
    for last_id in ends:
        findings.chains += 1
        if (chain := last_id >> POSITION_BITS) not in opened:
            findings.fault_in(last_id, "ends a chain that no writer opened")
        for record in _linked(runtime, last_id, ledger, findings):
            if (link := unmet.pop(record.id, None)) and record.hash != bytes.fromhex(link.hash):
                findings.fault_in(record.id, "is not as at the checkpoint: its chain has been rewritten")
            if chain == EVENT_CHAIN:
                check_event(record, findings)
            else:
                check_answer(runtime, record, ledger, sound, findings)
    for link in unmet.values():
        if not ledger.has_expired(link):
            findings.fault_in(link.record_id, f"was there at the checkpoint: {_loss(link, ends)}")
    return findings


def _linked(runtime: Runtime, last_id: int, ledger: Ledger, findings: Findings) -> Iterator[Record]:
    """One chain's records, each checked against the one before it."""
    chain = last_id >> POSITION_BITS
    previous_id, previous_hash = chain << POSITION_BITS, GENESIS
    for record in _chain(runtime, last_id, ledger):
        expired = ledger.expired.get(chain)
        if expired and previous_id < expired.record_id < record.id:
            previous_id, previous_hash = expired.record_id, bytes.fromhex(expired.hash)
        if record.id == previous_id + 1:
            if not _follows(record, previous_hash):
                findings.fault_in(record.id, "does not match its hash: it has been edited or moved")
        # Where expired records are still being deleted, the first that is left follows none.
        elif record.id > ledger.expired_through(chain):
            findings.fault(_gap(previous_id, record.id))
        previous_id, previous_hash = record.id, record.hash
        yield record


def _chain(runtime: Runtime, last_id: int, ledger: Ledger) -> Iterator[Record]:
    first_id = last_id >> POSITION_BITS << POSITION_BITS
    while True:
        with runtime.database.read() as connection:
            ledger.catch_up(connection)
            found = fetch(connection, records.c.id.between(first_id, last_id), most=_RECORDS_A_FETCH)
        yield from found
        if not found or found[-1].id == last_id:
            return
        first_id = found[-1].id + 1


def _follows(record: Record, previous_hash: bytes) -> bool:
    try:
        return record.hash == hash_of(record, previous_hash)
    except TypeError, struct.error:  # SQLite lets an edit put any type in any column.
        return False


def _gap(after_id: int, next_id: int) -> str:
    first, last = public_id(after_id + 1), public_id(next_id - 1)
    return (
        f"Record {first} has been removed."
        if first == last
        else f"Records {first} to {last} have been removed."
    )


def _loss(link: Link, ends: Sequence[int]) -> str:
    end = next((last_id for last_id in ends if last_id >> POSITION_BITS == link.chain), None)
    if end is None:
        return "its whole chain has been removed"
    return "its chain's end has been cut off" if end < link.record_id else "it has been removed"
