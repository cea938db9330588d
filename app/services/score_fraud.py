"""Is this order fraud? The model gives the probability, and the policy the decision."""

from typing import Annotated

import orjson
from pydantic import Field

from app.core.columns import Row
from app.core.links import answer, multiplier
from app.core.model import Model
from app.core.policy import Verdict
from app.services.answering import Question, Reply
from app.services.counting import Tally, locks_of, missing_identifiers
from app.services.deployed import FRAUD, Deployed
from app.services.orders import Number, Order, calendar_features
from app.services.policy import POLICY, Versioned
from app.services.runtime import Runtime
from app.storage.chain import Entry, Group
from app.storage.records import Record, record_of, set_answer

_NO_VALUE = "The policy decides by cost, but the request has no order_value, so its thresholds decided."


def decide(runtime: Runtime, deployed: Deployed[Model], order: Order, at: int) -> Entry:
    model, zone, in_force = deployed.model, runtime.settings.time_zone, runtime.current(POLICY)
    calendar = calendar_features(order, model, at, zone)
    record = record_of(order, at, "fraud", deployed.version, in_force.about.version)
    if not model.counters:
        return Entry(record, _settle(record, deployed, in_force, order, calendar))

    def count_and_settle(group: Group, entry: Entry) -> None:
        """Within the transaction that stores the order, so that no other can slip in between."""
        if deployed not in group.shared:
            group.shared[deployed] = Tally(group.connection, model, zone, group.fresh)
        counts = group.shared[deployed].counts(order, at)
        entry.reply = _settle(record, deployed, in_force, order, calendar | counts)

    return Entry(record, b"", count_and_settle, locks_of(model, order))


def recompute(runtime: Runtime, record: Record) -> Reply:
    deployed, then = (
        runtime.version(FRAUD, record.model_version),
        runtime.version(POLICY, record.rule_version),
    )
    order, derived = orjson.loads(record.request or ""), orjson.loads(record.derived or "{}")
    facts = orjson.loads(record.facts)
    recorded = Verdict._make((record.decision, facts["threshold"], facts["decided_by"]))
    return _reply(deployed, then, order, derived, recorded if then.policy.may_have_listed(recorded) else None)


def _settle(
    record: Record, deployed: Deployed[Model], in_force: Versioned, order: Order, derived: Row
) -> bytes:
    """The reply, of which the record is given all that cannot be worked out again."""
    reply = _reply(deployed, in_force, order, derived)
    facts = {"threshold": reply["threshold"], "decided_by": reply["decided_by"]}
    set_answer(record, reply["probability"], reply["decision"], facts, derived)
    return orjson.dumps(reply)


def _reply(
    deployed: Deployed[Model],
    versioned: Versioned,
    order: Order,
    derived: Row,
    verdict: Verdict | None = None,
) -> Reply:
    explainer, policy = deployed.explainer, versioned.policy
    row = {**explainer.blank, **order["features"], **derived}
    explanation = explainer.explain(row)
    log_odds, parts = explanation.total, explanation.parts
    probability = answer("logit", log_odds)
    decision, threshold, decided_by = verdict or policy.decide(
        probability, row, order.get("customer_id"), order.get("identifiers"), order.get("order_value")
    )
    warnings = explainer.warnings(row)
    if deployed.model.counters:
        warnings += missing_identifiers(deployed.model, order)
    if policy.costs is not None and decided_by == "threshold":
        warnings.append(_NO_VALUE)
    return {
        "model": deployed.stamp,
        "policy_version": versioned.about.version,
        "probability": probability,
        "log_odds": log_odds,
        "decision": decision,
        "flagged": decision != "approve",
        "threshold": threshold,
        "decided_by": decided_by,
        "explanation": {
            "baseline_log_odds": deployed.model.baseline,
            "contributions": [
                {
                    "feature": name,
                    "value": row[name],
                    "log_odds": (part := parts[name]),
                    "odds_multiplier": multiplier(part),
                }
                for name in explanation.ranked
            ],
            "reasons": explainer.reasons(row, explanation),
        },
        "warnings": warnings,
    }


_ORDER_VALUE = Annotated[Number, Field(ge=0, description="What the order is worth, for a policy of costs.")]
FRAUD_QUESTION = Question("fraud", "decision_id", {"order_value": _ORDER_VALUE}, decide, recompute)
