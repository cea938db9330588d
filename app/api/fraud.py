"""POST /score/fraud, its batch, and its try."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.answers import add_routes
from app.core.policy import DecidedBy, Decision
from app.services.deployed import ModelStamp
from app.services.score_fraud import FRAUD_QUESTION


class FraudContribution(BaseModel):
    feature: str
    value: float | bool | str | None
    log_odds: float
    odds_multiplier: float


class FraudExplanation(BaseModel):
    baseline_log_odds: float = Field(description="The log-odds of the average training row.")
    contributions: list[FraudContribution] = Field(description="With the baseline, these sum to `log_odds`.")
    reasons: list[str] = Field(description="At most four sentences, for features that raised the risk.")


class FraudReply(BaseModel):
    decision_id: str | None = Field(description="Null for a try.")
    previous_id: str | None = Field(None, description="The same order's earlier decision, if it has one.")
    model: ModelStamp
    policy_version: int
    probability: float
    log_odds: float
    decision: Decision
    flagged: bool = Field(description="True unless the decision is `approve`.")
    threshold: float = Field(description="The probability at which this decision applies to this order.")
    decided_by: DecidedBy
    explanation: FraudExplanation
    warnings: list[str]


router = APIRouter(tags=["fraud"])
add_routes(router, "/score/fraud", FRAUD_QUESTION, FraudReply, "Score an order for fraud")
