"""The console's static files. They hold no data, so they need no key; the API that they call does."""

from functools import cache
from hashlib import sha256

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from app.console import STATIC

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser itself then refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
_FILES = StaticFiles(directory=STATIC)

router = APIRouter(prefix="/console", include_in_schema=False)


@cache
def _edition() -> str:
    """Changes with any file. It is part of each file's address, so a browser need never ask twice."""
    contents = (path.read_bytes() for path in sorted(STATIC.rglob("*")) if path.is_file())
    return sha256(b"".join(contents)).hexdigest()[:12]


@router.get("")
@router.get("/")
def console_page() -> Response:
    page = (STATIC / "index.html").read_text(encoding="utf-8").replace("EDITION", _edition())
    return HTMLResponse(page, headers=_HEADERS | {"Cache-Control": "no-cache"})


@router.get("/{edition}/{name:path}")
async def console_file(request: Request, edition: str, name: str) -> Response:
    response = await _FILES.get_response(name, request.scope)
    # During an upgrade, a replica may be asked for another release's file.
    keep = "max-age=31536000, immutable" if edition == _edition() else "no-store"
    response.headers.update(_HEADERS | {"Cache-Control": keep})
    return response
