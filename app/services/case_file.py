"""All that explains one stored answer, with the model and the policy as they were then."""

from dataclasses import dataclass
from typing import Any

from app.core.counterfactual import Change, nearest_changes
from app.errors import NotFound
from app.services.answering import Reply
from app.services.cards import card_of
from app.services.deployed import ACTIVE
from app.services.policy import POLICY
from app.services.runtime import Runtime
from app.services.stored_answers import stored_answers
from app.storage import outcomes, search
from app.storage.outcomes import PastReport
from app.storage.policies import PolicyVersion
from app.storage.records import Record, parse_id
from app.storage.search import Search

MOST_RELATED = 100


@dataclass(frozen=True)
class CaseFile:
    answer: Reply
    model_card: dict[str, Any]
    # Without its lists, which name other people. None for a delivery prediction.
    policy: PolicyVersion | None
    nearest_changes: list[Change]
    # The same order's other answers, newest first, and all that was reported of it, oldest first.
    related: list[Reply]
    history: list[PastReport]


def case_file(runtime: Runtime, public_id: str) -> CaseFile:
    record, others, history = _read(runtime, public_id)
    answer, *related = stored_answers(runtime, [record, *others])
    deployed = runtime.version(ACTIVE[record.kind], record.model_version)
    if record.kind == "delivery":
        return CaseFile(answer, card_of(runtime, deployed), None, [], related, history)
    about, policy = runtime.version(POLICY, record.rule_version)
    changes = []
    # No feature changes what a list decided, even if its entry has since been erased.
    if (order := answer["request"]) and answer["flagged"] and answer["decided_by"] != "block_list":
        row = order["features"] | (answer["derived"] or {})
        changes = nearest_changes(deployed.model, policy, row, order_value=order.get("order_value"))
    return CaseFile(answer, card_of(runtime, deployed, policy.review_at), about, changes, related, history)


def _read(runtime: Runtime, public_id: str) -> tuple[Record, list[Record], list[PastReport]]:
    record_id = parse_id(public_id)
    with runtime.database.read() as connection:
        record = search.by_id(connection, record_id) if record_id else None
        if record is None or record.kind == "event":
            raise NotFound("No decision or prediction has that id.")
        if record.order_id is None:
            return record, [], []
        same_order = search.find(connection, Search(order_id=record.order_id), MOST_RELATED + 1).records
        others = [other for other in same_order if other.id != record.id][:MOST_RELATED]
        return record, others, outcomes.reports_of(connection, record.order_id)
