"""Create, list and revoke keys."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.api.access import TheCaller, TheRuntime, allow
from app.core.roles import PERMISSIONS, Permission, Role
from app.storage import keys

router = APIRouter(prefix="/keys", tags=["keys"])
_ADMIN = [allow("manage_keys")]


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,100}$", description="Who or what will hold it.")]
    role: Role


class Me(BaseModel):
    id: str
    name: str
    role: Role
    permissions: list[Permission]


@router.get("/me")
async def who_am_i(caller: TheCaller) -> Me:
    return Me(
        id=caller.key_id, name=caller.name, role=caller.role, permissions=sorted(PERMISSIONS[caller.role])
    )


@router.get("", dependencies=_ADMIN)
def list_keys(runtime: TheRuntime) -> list[keys.KeySummary]:
    with runtime.database.read() as connection:
        return keys.summaries(connection)


@router.post("", status_code=201, dependencies=_ADMIN)
def create_key(asked: KeyRequest, runtime: TheRuntime, caller: TheCaller) -> keys.NewKey:
    """The key itself is shown this once."""
    with runtime.changing() as connection:
        return keys.create(connection, asked.name, asked.role, caller.actor)


@router.delete("/{key_id}", status_code=204, dependencies=_ADMIN)
def revoke_key(key_id: str, runtime: TheRuntime, caller: TheCaller) -> None:
    with runtime.changing() as connection:
        keys.revoke(connection, key_id, caller.actor)
