"""The console's static files. They hold no data, so they need no key; the API that they call does."""

from fastapi import APIRouter, Request, Response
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
    # Asked for again by ETag, so that no page mixes the scripts of two releases.
    "Cache-Control": "no-cache",
}
_FILES = StaticFiles(directory=STATIC)

router = APIRouter(prefix="/console", include_in_schema=False)


@router.get("")
@router.get("/{name:path}")
async def console_file(request: Request, name: str = "") -> Response:
    response = await _FILES.get_response(name or "index.html", request.scope)
    response.headers.update(_HEADERS)
    return response
