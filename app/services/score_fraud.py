"""Is this order fraud? The model gives the probability, and the policy the decision."""

from typing import Annotated

import orjson
from msgspec import Struct
from pydantic import Field

from app.core.columns import Row
from app.core.explanation import Explanation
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


class _Scored(Struct):
    """An order that has been decided. Its reply is made later, while the record goes to the disk."""

    deployed: Deployed[Model]
    versioned: Versioned
    order: Order
    row: Row
    explanation: Explanation
    probability: float
    verdict: Verdict

    def reply(self) -> Reply:
        deployed, row, parts = self.deployed, self.row, self.explanation.parts
        model, explainer, ranked = deployed.model, deployed.explainer, self.explanation.ranked()
        decision, threshold, decided_by = self.verdict
        names, warnings = explainer.names, explainer.warnings(row)
        if model.counters:
            warnings += missing_identifiers(model, self.order)
        if self.versioned.policy.costs is not None and decided_by == "threshold":
            warnings.append(_NO_VALUE)
        return {
            "model": deployed.stamp,
            "policy_version": self.versioned.about.version,
            "probability": self.probability,
            "log_odds": self.explanation.total,
            "decision": decision,
            "flagged": decision != "approve",
            "threshold": threshold,
            "decided_by": decided_by,
            "explanation": {
                "baseline_log_odds": model.baseline,
                "contributions": [
                    {
                        "feature": (name := names[place]),
                        "value": row[name],
                        "log_odds": (part := parts[place]),
                        "odds_multiplier": multiplier(part),
                    }
                    for place in ranked
                ],
                "reasons": explainer.reasons(row, self.explanation, ranked),
            },
            "warnings": warnings,
        }


def decide(
    runtime: Runtime, deployed: Deployed[Model], order: Order, at: int, explanation: Explanation | None = None
) -> Entry:
    model, zone, in_force = deployed.model, runtime.settings.time_zone, runtime.current(POLICY)
    calendar = calendar_features(order, model, at, zone)
    record = record_of(order, at, "fraud", deployed.version, in_force.about.version)
    if not model.counters:
        return Entry(
            record, _settle(record, _score(deployed, in_force, order, calendar, explanation), calendar).reply
        )

    def count_and_settle(group: Group, entry: Entry) -> None:
        """Within the transaction that stores the order, so that no other can slip in between."""
        if deployed not in group.shared:
            group.shared[deployed] = Tally(group.connection, model, zone, group.fresh)
        derived = calendar | group.shared[deployed].counts(order, at)
        entry.reply = _settle(record, _score(deployed, in_force, order, derived), derived).reply

    return Entry(record, b"", count_and_settle, locks_of(model, order))


def recompute(runtime: Runtime, record: Record) -> Reply:
    deployed, then = (
        runtime.version(FRAUD, record.model_version),
        runtime.version(POLICY, record.rule_version),
    )
    scored = _score(deployed, then, orjson.loads(record.request or ""), orjson.loads(record.derived or "{}"))
    facts = orjson.loads(record.facts)
    recorded = Verdict._make((record.decision, facts["threshold"], facts["decided_by"]))
    if then.policy.may_have_listed(recorded):
        scored.verdict = recorded
    return scored.reply()


def _settle(record: Record, scored: _Scored, derived: Row) -> _Scored:
    """Gives the record all that cannot be worked out again."""
    decision, threshold, decided_by = scored.verdict
    set_answer(
        record, scored.probability, decision, {"threshold": threshold, "decided_by": decided_by}, derived
    )
    return scored


def _score(
    deployed: Deployed[Model],
    versioned: Versioned,
    order: Order,
    derived: Row,
    explanation: Explanation | None = None,
) -> _Scored:
    explainer = deployed.explainer
    row = explainer.row(order["features"], derived)
    explanation = explanation or explainer.explain(row)
    probability = answer("logit", explanation.total)
    verdict = versioned.policy.decide(
        probability, row, order.get("customer_id"), order.get("identifiers"), order.get("order_value")
    )
    return _Scored(deployed, versioned, order, row, explanation, probability, verdict)


_ORDER_VALUE = Annotated[Number, Field(ge=0, description="What the order is worth, for a policy of costs.")]
FRAUD_QUESTION = Question("fraud", "decision_id", {"order_value": _ORDER_VALUE}, decide, recompute)
