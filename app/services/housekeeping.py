"""Work that a worker repeats in the background."""

import asyncio
import logging
from collections.abc import Callable

from app.errors import Unavailable
from app.logs import log, log_failure


async def repeat(name: str, seconds: float, step: Callable[[], object], in_thread: bool = True) -> None:
    """Run `step` until cancelled. A failure is logged when it begins and when it ends, not at each try."""
    failing = False
    while True:
        await asyncio.sleep(seconds)
        try:
            if in_thread:
                await asyncio.to_thread(step)
            else:
                step()
        except Unavailable as error:
            if not failing:
                log("background step failed", logging.WARNING, step=name, cause=str(error))
            failing = True
        except Exception as error:
            if not failing:
                log_failure("background step failed", error, step=name)
            failing = True
        else:
            if failing:
                log("background step recovered", step=name)
            failing = False
