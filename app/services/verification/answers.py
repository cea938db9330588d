"""Checks that each stored answer is the one that its inputs, model and policy give."""

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from app.errors import Unavailable
from app.services.runtime import Runtime
from app.services.stored_answers import QUESTIONS, differences
from app.services.verification.findings import Findings
from app.services.verification.ledger import Ledger
from app.storage import policies, registry
from app.storage.records import PERSONAL, Record, digest_of

ModelVersion = tuple[str, int]


def sound_models(connection: Connection, ledger: Ledger, findings: Findings) -> set[ModelVersion]:
    """The versions whose bytes are those that were added. No other is loaded, as loading could run code."""
    sound = set()
    rows = connection.execute(
        sa.select(*registry.versions.c["name", "version", "content"]).execution_options(yield_per=1)
    )
    stored = {(name, version): registry.checksum(content) for name, version, content in rows}
    for name, version in sorted(stored.keys() | ledger.checksums.keys()):
        if (name, version) not in stored:
            findings.fault(f"Version {version} of the {name} model has been removed.")
        elif stored[name, version] != ledger.checksums.get((name, version)):
            findings.fault(f"Version {version} of the {name} model is not the file that was added.")
        else:
            sound.add((name, version))
    findings.models = len(stored)
    return sound


def check_policies(connection: Connection, ledger: Ledger, findings: Findings) -> None:
    stored = {row.version: row.rules for row in connection.execute(sa.select(policies.versions))}
    for version in sorted(stored.keys() | ledger.policies.keys()):
        if stored.get(version) != ledger.policies.get(version):
            findings.fault(f"Version {version} of the policy is not the one that was set.")


def check_event(event: Record, findings: Findings) -> None:
    findings.events += 1
    if not _is_blank(event):
        findings.fault_in(event.id, "has had identifiers or inputs added")


def check_answer(
    runtime: Runtime, record: Record, ledger: Ledger, sound: set[ModelVersion], findings: Findings
) -> None:
    if record.id in ledger.erased and _is_blank(record):
        findings.erased += 1
    elif record.request is None:
        findings.fault_in(record.id, "has been blanked, and no erasure accounts for it")
    elif not _has_its_own_inputs(record):
        findings.fault_in(record.id, "has had its identifiers or inputs edited")
    elif (record.kind, record.model_version) not in sound:
        findings.fault_in(record.id, "cannot be recomputed without its model")
    else:
        _recompute(runtime, record, findings)


def _is_blank(record: Record) -> bool:
    return all(getattr(record, name) is None for name in PERSONAL)


def _has_its_own_inputs(record: Record) -> bool:
    try:
        request = orjson.loads(record.request or "")
        named = request.get("order_id"), request.get("customer_id")
        return record.digest == digest_of(record) and named == (record.order_id, record.customer_id)
    except ValueError, TypeError, AttributeError:
        return False


def _recompute(runtime: Runtime, record: Record, findings: Findings) -> None:
    findings.recomputed += 1
    try:
        fields = differences(record, QUESTIONS[record.kind].recompute(runtime, record))
    except Unavailable:
        raise
    except Exception as error:  # An edited record can hold anything. The error's text might repeat it.
        findings.fault_in(record.id, f"cannot be recomputed ({type(error).__name__})")
        return
    if fields:
        findings.fault_in(record.id, f"is not what its inputs give: {', '.join(fields)}")
