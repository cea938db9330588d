"""Errors as RFC 9457 problem documents. Under /v2 they take that protocol's own form."""

from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.errors import FieldFault, InvalidInput, PlainscoreError
from app.logs import log_failure
from app.services.faults import refusal

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldFault] = []


def problem(error: Exception) -> dict[str, Any]:
    if isinstance(error, RequestValidationError):
        error = refusal([{**found, "loc": found["loc"][1:]} for found in error.errors()])
    if isinstance(error, PlainscoreError):
        status, detail = error.status, str(error)
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
    elif isinstance(error, ClientDisconnect):
        status, detail = 400, "The connection closed before the body had arrived."
    else:
        status, detail = 500, "The request failed inside the service; its log says where."
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return (
        document | {"errors": error.faults} if isinstance(error, InvalidInput) and error.faults else document
    )


def respond(error: Exception, path: str) -> Response:
    # FastAPI wraps whatever is raised while it reads a body, a refusal of ours included.
    if isinstance(error, HTTPException) and isinstance(error.__cause__, PlainscoreError):
        error = error.__cause__
    document = problem(error)
    status = document["status"]
    if status == 500:
        log_failure("request failed", error)
    headers = getattr(error, "headers", None) or _HEADERS.get(status)
    if path == "/v2" or path.startswith("/v2/"):
        # The protocol knows 400 for a bad request, and no 422.
        body = orjson.dumps({"error": document["detail"]})
        return Response(body, 400 if status == 422 else status, headers, "application/json")
    return Response(orjson.dumps(document), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        return respond(error, request.scope["path"])

    for kind in (PlainscoreError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, handle)
