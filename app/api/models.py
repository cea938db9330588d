"""Model cards, and the versions of each model: list, activate, roll back, shadow."""

from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, ConfigDict, Field

from app.api.access import TheCaller, TheRuntime, allow
from app.api.answers import json_response
from app.core.provenance import MODEL_NAMES, ModelName
from app.services.cards import card_of
from app.services.deployed import ACTIVE, ModelStamp
from app.storage import pointers, registry

router = APIRouter(prefix="/models", tags=["models"])
_READ, _CHANGE = [allow("read_models")], [allow("train")]

Version = Annotated[int, Path(ge=1, lt=2**31)]
Shadowed = Literal["fraud", "delivery"]


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    version: int = Field(ge=1, lt=2**31)


@router.get("", dependencies=_READ)
async def active_models(runtime: TheRuntime) -> list[ModelStamp]:
    return [runtime.current(ACTIVE[name]).stamp for name in MODEL_NAMES]


@router.get("/{name}", dependencies=_READ, response_model=dict[str, Any])
def active_card(name: ModelName, runtime: TheRuntime) -> Response:
    """What the active version does, in sentences and tables, and what it saw in training."""
    return json_response(orjson.dumps(card_of(runtime, runtime.current(ACTIVE[name]))))


@router.get("/{name}/versions", dependencies=_READ)
def versions(name: ModelName, runtime: TheRuntime) -> list[registry.VersionSummary]:
    with runtime.database.read() as connection:
        return registry.summaries(connection, name)


@router.get("/{name}/versions/{version}", dependencies=_READ, response_model=dict[str, Any])
def card(name: ModelName, version: Version, runtime: TheRuntime) -> Response:
    return json_response(orjson.dumps(card_of(runtime, runtime.version(ACTIVE[name], version))))


@router.get("/{name}/versions/{version}/report", dependencies=_READ)
def training_report(name: ModelName, version: Version, runtime: TheRuntime) -> dict[str, Any]:
    report: dict[str, Any] = runtime.version(ACTIVE[name], version).model.provenance.report
    return report


@router.post("/{name}/activate", dependencies=_CHANGE)
def activate(name: ModelName, choice: Choice, runtime: TheRuntime, caller: TheCaller) -> ModelStamp:
    """Every worker follows within a second."""
    deployed = runtime.version(ACTIVE[name], choice.version)  # One that cannot be loaded never goes live.
    with runtime.changing() as connection:
        registry.activate(connection, name, choice.version, caller.actor)
    return deployed.stamp


@router.post("/{name}/rollback", dependencies=_CHANGE)
def roll_back(name: ModelName, runtime: TheRuntime, caller: TheCaller) -> ModelStamp:
    """Return to the version that was active before this one. Repeat it to go further back."""
    with runtime.changing() as connection:
        version = registry.roll_back(connection, name, caller.actor)
    return runtime.version(ACTIVE[name], version).stamp


@router.put("/{name}/shadow", dependencies=_CHANGE)
def start_shadow(name: Shadowed, choice: Choice, runtime: TheRuntime, caller: TheCaller) -> ModelStamp:
    """Run a version beside the active one. Requests may then carry its features too."""
    deployed = runtime.version(ACTIVE[name], choice.version)
    with runtime.changing() as connection:
        registry.set_shadow(connection, name, choice.version, caller.actor)
    return deployed.stamp


@router.delete("/{name}/shadow", status_code=204, dependencies=_CHANGE)
def stop_shadow(name: Shadowed, runtime: TheRuntime, caller: TheCaller) -> None:
    with runtime.changing() as connection:
        registry.set_shadow(connection, name, pointers.NONE, caller.actor)
