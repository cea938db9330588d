"""A model version's card, with its decision boundary drawn at the policy's threshold."""

from dataclasses import asdict
from functools import lru_cache
from typing import Any

from app.core.card import describe
from app.services.deployed import Deployed
from app.services.policy import POLICY
from app.services.runtime import Runtime


def card_of(runtime: Runtime, deployed: Deployed[Any], threshold: float | None = None) -> dict[str, Any]:
    """`threshold` defaults to the one at which today's policy reviews."""
    return _card(deployed, runtime.current(POLICY).policy.review_at if threshold is None else threshold)


@lru_cache(maxsize=32)
def _card(deployed: Deployed[Any], threshold: float) -> dict[str, Any]:
    return {**deployed.stamp, **asdict(describe(deployed.model, threshold))}
