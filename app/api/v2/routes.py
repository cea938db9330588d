"""The protocol's routes: health, metadata and inference."""

import asyncio
import re
from functools import partial
from importlib.metadata import version as installed_version
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from app.api.access import TheRuntime, allow
from app.api.bodies import Headers
from app.api.gateway import BULK, BulkRoute
from app.api.health import ready
from app.api.v2.inference import OUTPUTS, infer, input_metadata
from app.api.v2.messages import JSON_LENGTH, InferenceResponse, TensorMetadata
from app.errors import NotFound
from app.services.deployed import ACTIVE, Deployed
from app.services.runtime import Followed, Runtime
from app.storage import registry

# A larger request is worked off the event loop, so that no order waits behind it. Text is slower.
_SMALL_REQUEST = {"fraud": 300_000, "delivery": 300_000, "support": 2_000}

_INFER: dict[str, Any] = {
    "response_model": InferenceResponse,
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/InferenceRequest"}}},
        }
    },
}

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])
_scoring = [allow("score")]


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ModelReadiness(BaseModel):
    name: str
    ready: bool


@router.post("/models/{name}/infer", dependencies=_scoring, **_INFER)
async def infer_with_active(name: str, request: Request, runtime: TheRuntime) -> Response:
    """Scores, with no decision and so no record. One tensor for each feature, or one [N, F] for all."""
    return await _infer_active(name, runtime, dict(request.headers.raw), await request.body())


@router.post("/models/{name}/versions/{version}/infer", dependencies=_scoring, **_INFER)
async def infer_with_version(name: str, version: str, request: Request, runtime: TheRuntime) -> Response:
    deployed = await asyncio.to_thread(_version, runtime, name, version)
    return await _infer(deployed, runtime, dict(request.headers.raw), await request.body())


@router.get("/health/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready")
async def server_ready(runtime: TheRuntime) -> dict[str, bool]:
    await ready(runtime)
    return {"live": True, "ready": True}


@router.get("", dependencies=_scoring)
async def server_metadata() -> ServerMetadata:
    return ServerMetadata(
        name="plainscore", version=installed_version("plainscore"), extensions=["binary_tensor_data"]
    )


@router.get("/models/{name}", dependencies=_scoring)
def model_metadata(name: str, runtime: TheRuntime) -> ModelMetadata:
    return _metadata(runtime, _active(runtime, name))


@router.get("/models/{name}/versions/{version}", dependencies=_scoring)
def version_metadata(name: str, version: str, runtime: TheRuntime) -> ModelMetadata:
    return _metadata(runtime, _version(runtime, name, version))


@router.get("/models/{name}/ready", dependencies=_scoring)
async def model_ready(name: str, runtime: TheRuntime) -> ModelReadiness:
    return ModelReadiness(name=_active(runtime, name).model.name, ready=True)


@router.get("/models/{name}/versions/{version}/ready", dependencies=_scoring)
def version_ready(name: str, version: str, runtime: TheRuntime) -> ModelReadiness:
    return ModelReadiness(name=_version(runtime, name, version).model.name, ready=True)


def _followed(name: str) -> Followed[Deployed[Any]]:
    if name not in ACTIVE:
        raise NotFound(f"There is no such model; there are {', '.join(ACTIVE)}.")
    return ACTIVE[name]


def _active(runtime: Runtime, name: str) -> Deployed[Any]:
    return runtime.current(_followed(name))


def _version(runtime: Runtime, name: str, version: str) -> Deployed[Any]:
    if not re.fullmatch("[1-9][0-9]{0,8}", version):
        raise NotFound("There is no such version; versions are numbered from 1.")
    return runtime.version(_followed(name), int(version))


async def _infer_active(name: str, runtime: Runtime, headers: Headers, body: bytes) -> Response:
    return await _infer(_active(runtime, name), runtime, headers, body)


async def _infer(deployed: Deployed[Any], runtime: Runtime, headers: Headers, body: bytes) -> Response:
    runtime.checkout.order_came()
    work = partial(infer, runtime, deployed, body, headers.get(JSON_LENGTH.lower().encode()))
    return work() if len(body) <= _SMALL_REQUEST[deployed.model.name] else await asyncio.to_thread(work)


def _metadata(runtime: Runtime, deployed: Deployed[Any]) -> ModelMetadata:
    name = deployed.model.name
    with runtime.database.read() as connection:
        versions = [str(summary.version) for summary in registry.summaries(connection, name)]
    outputs = [TensorMetadata(name=output, datatype=datatype) for output, datatype in OUTPUTS[name].items()]
    inputs = input_metadata(deployed.model)
    return ModelMetadata(name=name, versions=versions, platform="plainscore", inputs=inputs, outputs=outputs)


for _name in ACTIVE:
    _path = f"/v2/models/{_name}/infer"
    BULK[_path] = BulkRoute(_path, "score", partial(_infer_active, _name))
