"""Health checks, for load balancers and orchestrators."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from app.api.access import TheRuntime

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["live", "ready"]


@router.get("/health/live")
async def live() -> Health:
    """The process answers."""
    return Health(status="live")


@router.get("/health/ready")
async def ready(runtime: TheRuntime) -> Health:
    """An order could be scored and recorded now. It is proved by a write to the database."""
    await runtime.writer.prove_writable()
    return Health(status="ready")
