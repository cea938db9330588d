"""Which queue does a message belong in? No decision about a customer is made, so nothing is recorded."""

import asyncio
from typing import Annotated

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.core.router import LONGEST_MESSAGE, Router
from app.services.deployed import SUPPORT, Deployed
from app.services.faults import refusal
from app.services.runtime import Runtime

MOST_RUNNERS_UP = 3
MOST_WORDS = 10
# A longer message is routed off the event loop, so that no order waits behind it.
_SHORT_MESSAGE = 2_000

Text = Annotated[str, Field(min_length=1, max_length=LONGEST_MESSAGE, pattern=r"\S")]


class SupportRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: Text = Field(examples=["I was charged twice for my order"])


async def route(runtime: Runtime, body: bytes) -> bytes:
    runtime.checkout.order_came()
    try:
        text = SupportRequest.model_validate_json(body).text
    except ValidationError as error:
        raise refusal(error.errors(include_input=False), {(): SupportRequest.model_fields}) from None
    deployed = runtime.current(SUPPORT)
    if len(text) <= _SHORT_MESSAGE:
        return _reply(deployed, text)
    return await asyncio.to_thread(_reply, deployed, text)


def _reply(deployed: Deployed[Router], text: str) -> bytes:
    routing, queues = deployed.model.route(text), deployed.model.queues
    best, *runners_up = (
        {"label": queues[index].label, "probability": routing.probabilities[index]}
        for index in routing.ranked[: 1 + MOST_RUNNERS_UP]
    )
    deciding = [(word, score) for word, score in routing.words[:MOST_WORDS] if score > 0]
    reply = {
        "model": deployed.stamp,
        **best,
        "unsure": routing.unsure,
        "runners_up": runners_up,
        "score": routing.score,
        "explanation": {
            "words": [{"word": word, "score": score} for word, score in deciding],
            "other_words": sum((score for _, score in routing.words[len(deciding) :]), 0.0),
        },
        "warnings": ["No queue fits this message well: let a person read it."] if routing.unsure else [],
    }
    return orjson.dumps(reply)
