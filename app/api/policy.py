"""The policy and its versions, backtests, and the comparison with a shadow model."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from app.api.access import TheCaller, TheRuntime, allow
from app.api.policy_schemas import (
    BacktestRequest,
    PolicyChange,
    PolicyDocument,
    PolicyHistory,
    PolicySummary,
    Rollback,
)
from app.services import shadow
from app.services.backtest import Backtest, Proposal, backtest
from app.services.orders import instant_of
from app.services.policy import amended, change_policy, read_policy, roll_back_policy
from app.storage import policies
from app.storage.past_orders import Period

router = APIRouter(tags=["policy"])
_READ, _CHANGE = [allow("read_decisions")], [allow("set_policy")]


@router.get("/policy", dependencies=_READ)
def policy_in_force(runtime: TheRuntime) -> PolicyDocument:
    return PolicyDocument.of(read_policy(runtime))


@router.put("/policy", dependencies=_CHANGE)
def put_policy(change: PolicyChange, runtime: TheRuntime, caller: TheCaller) -> PolicyDocument:
    """Make a new version and put it in force. Every worker follows within a second."""
    return PolicyDocument.of(change_policy(runtime, change.changes(), change.version, caller.actor))


@router.get("/policy/versions", dependencies=_READ)
def policy_versions(
    runtime: TheRuntime,
    before: Annotated[int | None, Query(ge=1, lt=2**31, description="Only versions below this.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> PolicyHistory:
    """Newest first."""
    with runtime.database.read() as connection:
        return PolicyHistory(
            versions=list(map(PolicySummary.of, policies.history(connection, before, limit)))
        )


@router.get("/policy/versions/{version}", dependencies=_READ)
def policy_version(version: Annotated[int, Path(ge=1, lt=2**31 - 1)], runtime: TheRuntime) -> PolicyDocument:
    return PolicyDocument.of(read_policy(runtime, version))


@router.post("/policy/rollback", dependencies=_CHANGE)
def roll_policy_back(
    runtime: TheRuntime, caller: TheCaller, choice: Rollback | None = None
) -> PolicyDocument:
    """Put a copy of an earlier version in force, lists included. Repeat it to go further back."""
    return PolicyDocument.of(roll_back_policy(runtime, choice.version if choice else None, caller.actor))


@router.post("/policy/backtest", dependencies=_READ)
def run_backtest(runtime: TheRuntime, request: BacktestRequest | None = None) -> Backtest:
    """What a policy or a model would have done to recorded orders. Nothing is changed."""
    request, current = request or BacktestRequest(), read_policy(runtime).policy
    costs = request.costs.as_costs() if request.costs else None
    proposal = Proposal(amended(runtime, current, request.policy.changes()), request.model_version, costs)
    ends = {"since": request.since, "until": request.until}
    instants = {name: instant_of(text, runtime.settings.time_zone) for name, text in ends.items() if text}
    return backtest(runtime, Period("fraud", **instants), current, proposal)


@router.get("/models/fraud/shadow/comparison", dependencies=_READ)
def compare_fraud_shadow(runtime: TheRuntime) -> shadow.FraudComparison:
    """A backtest of the shadow model, on the orders recorded since it went into shadow."""
    return shadow.compare_fraud(runtime)


@router.get("/models/delivery/shadow/comparison", dependencies=_READ)
def compare_delivery_shadow(runtime: TheRuntime) -> shadow.DeliveryComparison:
    """The shadow's error beside that of the estimates given since it went into shadow."""
    return shadow.compare_delivery(runtime)
