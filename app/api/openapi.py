"""The OpenAPI document. Request schemas and their examples come from the models that are active now."""

from typing import Any

from fastapi.openapi.utils import get_openapi

from app.api.access import is_public
from app.api.answers import QUESTIONS
from app.api.gateway import Gateway
from app.api.problems import MEDIA_TYPE, Problem
from app.api.training import TrainRequest
from app.api.v2.messages import InferenceRequest
from app.services.answering import in_force

_REFERENCE = "#/components/schemas/{model}"


def describe_routes(app: Gateway) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
    components = document.setdefault("components", {})
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    schemas = components.setdefault("schemas", {})
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    for model in (Problem, TrainRequest, InferenceRequest):
        _add(schemas, model.__name__, model.model_json_schema(ref_template=_REFERENCE))
    problem = {MEDIA_TYPE: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}}
    protocol_error = {
        "application/json": {"schema": {"type": "object", "properties": {"error": {"type": "string"}}}}
    }
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if is_public(path) else [{"key": []}]
            operation["responses"].pop("422", None)
            content = protocol_error if path.startswith("/v2") else problem
            operation["responses"]["default"] = {
                "description": "The cause of a refusal or failure.",
                "content": content,
            }
    return document


def with_active_models(app: Gateway, routes: dict[str, Any]) -> dict[str, Any]:
    schemas = dict(routes["components"]["schemas"])
    for kind, question in QUESTIONS.items():
        _, order = in_force(app.runtime, question)
        schema = order.adapter.json_schema(ref_template=_REFERENCE) | {"examples": [order.example()]}
        _add(schemas, f"{kind.capitalize()}Request", schema)
    return routes | {"components": routes["components"] | {"schemas": schemas}}


def _add(schemas: dict[str, Any], name: str, schema: dict[str, Any]) -> None:
    schemas.update(schema.pop("$defs", {}))
    schemas[name] = schema
