"""The serving side of a job's process: starts it, hears its messages, and ends it.

The process is given a folder that holds its orders, and answers in lines of JSON.
"""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import orjson
from pydantic import BaseModel

from app.errors import InvalidInput
from app.settings import Settings

ORDERS = "orders.json"
ACTIVE_MODEL = "active.joblib"
NEW_MODEL = "new.joblib"
DATA = "data"

_LONGEST_MESSAGE = 64 * 2**20


class Orders(BaseModel):
    task: Literal["train", "train_from_record", "preview"]
    options: dict[str, Any]


async def run(
    settings: Settings, folder: Path, orders: Orders, progress: Callable[[str, float], None]
) -> Any:
    """The process's result. Raises InvalidInput with the cause if it fails."""
    (folder / ORDERS).write_text(orders.model_dump_json())
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "app.commands.job", str(folder)),
        stdin=asyncio.subprocess.PIPE,  # The process ends when this pipe closes, so it cannot outlive us.
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | settings.environment() | {"TMPDIR": str(folder)},
        limit=_LONGEST_MESSAGE,
    )
    assert process.stdout
    try:
        _demote(process.pid)
        async with asyncio.timeout(settings.job_seconds):
            async for line in process.stdout:
                message = orjson.loads(line)
                if "error" in message:
                    raise InvalidInput(message["error"])
                if "result" in message:
                    return message["result"]
                progress(message["step"], message["share"])
        raise InvalidInput("The training process was killed, perhaps for lack of memory.")
    except TimeoutError:
        limit = f"{settings.job_seconds:g} s (PLAINSCORE_JOB_SECONDS)"
        raise InvalidInput(f"The job ran out of time: the limit is {limit}.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def _demote(pid: int) -> None:
    """Even the nicest process takes a core from checkout several times a second, so Linux is told more."""
    with suppress(OSError):  # It may have died already, and some sandboxes refuse the second call.
        os.setpriority(os.PRIO_PROCESS, pid, 19)
        if sys.platform == "linux":
            os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
