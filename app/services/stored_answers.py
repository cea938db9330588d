"""What was answered then: a record's reply worked out again, beside its inputs and its order's outcome."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from app.core import clock
from app.services.answering import Reply, recall
from app.services.promise_delivery import DELIVERY_QUESTION
from app.services.runtime import Runtime
from app.services.score_fraud import FRAUD_QUESTION
from app.storage import outcomes
from app.storage.outcomes import Outcome
from app.storage.records import Record, digest_of, public_id

QUESTIONS = {"fraud": FRAUD_QUESTION, "delivery": DELIVERY_QUESTION}

# Another processor's exp and log may differ from this one's in the last digits.
_TOLERANCE = 1e-9


def stored_answers(runtime: Runtime, found: Sequence[Record]) -> Iterator[Reply]:
    with runtime.database.read() as connection:
        known = outcomes.current(connection, [record.order_id for record in found if record.order_id])
    return (_stored_answer(runtime, record, known.get(record.order_id or "")) for record in found)


def recorded(record: Record) -> Reply:
    """The fields of the reply that the record itself holds. An erasure leaves these."""
    facts = orjson.loads(record.facts)
    if record.kind == "fraud":
        return {
            "policy_version": record.rule_version,
            "probability": record.score,
            "decision": record.decision,
            "flagged": record.decision != "approve",
            "threshold": facts["threshold"],
            "decided_by": facts["decided_by"],
        }
    return {
        "calibration_version": record.rule_version,
        "calendar_version": facts["calendar_version"],
        "estimate": record.score,
        "percentiles": facts["percentiles"],
        "promise": facts["promise"],
    }


def differences(record: Record, recomputed: Reply) -> list[str]:
    """The fields in which the record and its recomputed reply disagree."""
    return [name for name, value in recorded(record).items() if not _same(value, recomputed[name])]


def _same(stored: Any, recomputed: Any) -> bool:
    if isinstance(stored, float) and isinstance(recomputed, float):
        return math.isclose(stored, recomputed, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)
    if isinstance(stored, dict) and isinstance(recomputed, dict):
        return all(name in recomputed and _same(value, recomputed[name]) for name, value in stored.items())
    return bool(stored == recomputed)


def _stored_answer(runtime: Runtime, record: Record, outcome: Outcome | None) -> Reply:
    erased = record.request is None
    reply = _erased_reply(record) if erased else recall(runtime, QUESTIONS[record.kind], record)
    verified = None if erased else record.digest == digest_of(record) and not differences(record, reply)
    return {
        "id": public_id(record.id),
        "kind": record.kind,
        "recorded_at": clock.to_datetime(record.at),
        "order_id": record.order_id,
        "customer_id": record.customer_id,
        **reply,
        **recorded(record),
        "previous_id": public_id(record.previous_id) if record.previous_id else None,
        "request": orjson.loads(record.request or "null"),
        "derived": orjson.loads(record.derived or "null"),
        "outcome": _latest_word(outcome) if outcome else None,
        "erased": erased,
        "verified": verified,
    }


def _erased_reply(record: Record) -> Reply:
    return {
        QUESTIONS[record.kind].id_field: public_id(record.id),
        "model": {"name": record.kind, "version": record.model_version},
        "explanation": None,
        "warnings": [],
    }


def _latest_word(outcome: Outcome) -> dict[str, Any]:
    return {
        "fraud": outcome.fraud,
        "shipped_at": outcome.shipped_at and clock.to_datetime(outcome.shipped_at),
        "delivered_at": outcome.delivered_at and clock.to_datetime(outcome.delivered_at),
        "cancelled": outcome.cancelled,
        "override": outcome.override,
    }
