"""POST /route/support."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api.access import TheRuntime, allow
from app.api.answers import DIRECT, json_response
from app.api.gateway import DirectRoute
from app.services.deployed import ModelStamp
from app.services.route_support import SupportRequest, route

_PATH = "/route/support"
_BODY = {"required": True, "content": {"application/json": {"schema": SupportRequest.model_json_schema()}}}


class RunnerUp(BaseModel):
    label: str
    probability: float


class DecidingWord(BaseModel):
    word: str
    score: float


class SupportExplanation(BaseModel):
    words: list[DecidingWord] = Field(description="The words that did most for the label, at most ten.")
    other_words: float = Field(description="What all the other words add. With `words`, it sums to `score`.")


class SupportReply(BaseModel):
    model: ModelStamp
    label: str
    probability: float
    unsure: bool = Field(description="True if the message resembles no queue, or several alike.")
    runners_up: list[RunnerUp]
    score: float = Field(description="The label's log-probability, less the average over the queues.")
    explanation: SupportExplanation
    warnings: list[str]


router = APIRouter(tags=["support"])
DIRECT[_PATH] = DirectRoute("score", route)


@router.post(
    _PATH, response_model=SupportReply, dependencies=[allow("score")], openapi_extra={"requestBody": _BODY}
)
async def route_a_message(request: Request, runtime: TheRuntime) -> Response:
    """The queue for a message, and the words that decided it. The message is not stored."""
    return json_response(await route(runtime, await request.body()))
