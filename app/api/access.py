"""Who is calling, and whether their role allows it."""

from functools import lru_cache
from typing import Annotated, Any

from fastapi import Depends, Request

from app.core.roles import PERMISSIONS, Caller, Permission
from app.errors import Forbidden, Unauthenticated
from app.services.runtime import Followed, Runtime
from app.storage import keys

KEYS = Followed(keys.POINTER, lambda connection, _: keys.callers(connection))

_PUBLIC = ("/", "/docs", "/openapi.json", "/console", "/favicon.ico")
_PUBLIC_FOLDERS = ("/health/", "/v2/health/", "/console/", "/docs/")


def is_public(path: str) -> bool:
    return path in _PUBLIC or path.startswith(_PUBLIC_FOLDERS)


def known_caller(runtime: Runtime, authorization: bytes) -> Caller | None:
    return runtime.current(KEYS).get(_key_hash(authorization))


@lru_cache(maxsize=64)
def _key_hash(authorization: bytes) -> bytes:
    scheme, _, key = authorization.partition(b" ")
    return keys.hash_of(key.strip()) if scheme.lower() == b"bearer" else b""


async def new_caller(runtime: Runtime, authorization: bytes) -> Caller:
    """For a key that this worker does not know: another may have made it a moment ago."""
    if not authorization:
        raise Unauthenticated("Send a key, in the header `Authorization: Bearer KEY`.")
    await runtime.catch_up()
    caller = known_caller(runtime, authorization)
    if caller is None:
        raise Unauthenticated("The key is not known, or has been revoked.")
    return caller


def require(caller: Caller, permission: Permission) -> None:
    if permission not in PERMISSIONS[caller.role]:
        raise Forbidden(f"The role {caller.role} lacks the permission `{permission}`.")


def allow(permission: Permission) -> Any:
    """A route's dependency: `dependencies=[allow("monitor")]`."""

    async def check(request: Request) -> None:
        require(request.scope["caller"], permission)

    return Depends(check)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.runtime
    return runtime


TheCaller = Annotated[Caller, Depends(_caller)]
TheRuntime = Annotated[Runtime, Depends(_runtime)]
