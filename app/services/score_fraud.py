"""Is this order fraud? The model gives the probability, and the policy the decision."""

from typing import Annotated

import orjson
from pydantic import Field

from app.core.columns import Row
from app.core.links import answer, multiplier
from app.core.model import Model
from app.core.policy import Policy
from app.services.answering import Question, Reply
from app.services.deployed import FRAUD, Deployed
from app.services.orders import Number, Order, calendar_features
from app.services.runtime import Followed, Runtime
from app.storage import policies
from app.storage.chain import Entry
from app.storage.records import Record

POLICY: Followed[tuple[int, Policy]] = Followed(
    policies.POINTER, lambda c, v: (v or 1, policies.load(c, v or 1))
)


def decide(runtime: Runtime, deployed: Deployed[Model], order: Order, at: int) -> Entry:
    policy_version, policy = runtime.current(POLICY)
    derived = calendar_features(order, deployed.model, at, runtime.settings.time_zone)
    reply = _reply(deployed, policy_version, policy, order, derived)
    record = Record(
        id=0,
        at=at,
        kind="fraud",
        model_version=deployed.version,
        rule_version=policy_version,
        score=reply["probability"],
        decision=reply["decision"],
        facts=orjson.dumps({"threshold": reply["threshold"], "decided_by": reply["decided_by"]}).decode(),
        order_id=order.get("order_id"),
        customer_id=order.get("customer_id"),
        request=orjson.dumps(order).decode(),
        derived=orjson.dumps(derived).decode() if derived else None,
    )
    return Entry(record, reply)


def recompute(runtime: Runtime, record: Record) -> Reply:
    deployed = runtime.version(FRAUD, record.model_version)
    policy_version, policy = runtime.version(POLICY, record.rule_version)
    order, derived = orjson.loads(record.request or ""), orjson.loads(record.derived or "{}")
    return _reply(deployed, policy_version, policy, order, derived)


def _reply(
    deployed: Deployed[Model], policy_version: int, policy: Policy, order: Order, derived: Row
) -> Reply:
    explainer = deployed.explainer
    row = {**explainer.blank, **order["features"], **derived}
    explanation = explainer.explain(row)
    log_odds, parts = explanation.total, explanation.parts
    probability = answer("logit", log_odds)
    verdict = policy.decide(
        probability, row, order.get("customer_id"), order.get("identifiers"), order.get("order_value")
    )
    return {
        "decision_id": None,
        "model": deployed.stamp,
        "policy_version": policy_version,
        "probability": probability,
        "log_odds": log_odds,
        "decision": verdict.decision,
        "flagged": verdict.decision != "approve",
        "threshold": verdict.threshold,
        "decided_by": verdict.decided_by,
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
        "warnings": explainer.warnings(row),
    }


_ORDER_VALUE = Annotated[Number, Field(ge=0, description="What the order is worth, for a policy of costs.")]
FRAUD_QUESTION = Question("fraud", "decision_id", {"order_value": _ORDER_VALUE}, decide, recompute)
