"""`plainscore serve`."""

import gc
import os
import shlex
import socket
import sys
import tempfile
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

import orjson
import typer

from app.commands.flags import with_settings
from app.errors import InvalidInput
from app.logs import start_logging
from app.settings import Settings

if TYPE_CHECKING:
    from app.services.runtime import Runtime

commands = typer.Typer()

UVICORN_OPTIONS: dict[str, Any] = {
    "lifespan": "on",
    "http": "app.api.wire:ShortWay",
    "ws": "none",
    "log_config": None,
    "access_log": False,
    "proxy_headers": False,
    "server_header": False,
    # Longer than load balancers keep an idle connection, so that we never close one under a request.
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": 8,
}


@commands.command("serve")
@with_settings()
def serve_command(settings: Settings) -> None:
    """Serve the API and the console."""
    serve(settings)


def serve(settings: Settings) -> None:
    gc.set_threshold(1_000_000)  # Past all that is imported. A worker then sets its own.
    import uvicorn

    from app.services.runtime import Runtime
    from app.services.startup import prepare
    from app.services.traffic import FOLDER_VARIABLE

    start_logging(settings.log_level)
    _check_address(settings)
    with closing(Runtime(settings)) as runtime:
        prepare(settings, runtime.database)
        if sys.stdout.isatty() or settings.admin_key is None:
            print(_welcome(runtime), flush=True)
    os.environ.update(settings.environment())
    with ExitStack() as stack:
        if settings.workers > 1:
            os.environ[FOLDER_VARIABLE] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="plainscore-")
            )
        uvicorn.run(
            "app.main:create_worker",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            **UVICORN_OPTIONS,
        )


def _check_address(settings: Settings) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InvalidInput(f"Cannot listen on {settings.host}:{settings.port}: {cause}.") from None


def _welcome(runtime: Runtime) -> str:
    """A request that works when pasted. It reads the key from its file, so that no log holds the key."""
    from app.services.answering import in_force
    from app.services.score_fraud import FRAUD_QUESTION
    from app.services.startup import KEY_FILE

    settings = runtime.settings
    host = "127.0.0.1" if settings.host in ("0.0.0.0", "::") else settings.host
    address = f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
    key_file = (settings.data_dir / KEY_FILE).resolve()
    has_file = settings.admin_key is None and key_file.exists()
    key = f"$(cat {shlex.quote(str(key_file))})" if has_file else "$PLAINSCORE_ADMIN_KEY"
    order = orjson.dumps(in_force(runtime, FRAUD_QUESTION)[1].example()).decode()
    return (
        f"Plainscore serves {address}, with its console at /console and its API at /docs.\n"
        + (f"The admin key is in {key_file}. " if has_file else "")
        + f'Score an order:\n\ncurl {address}/score/fraud -H "Authorization: Bearer {key}" '
        f"-H 'Content-Type: application/json' -d {shlex.quote(order)}\n"
    )
