"""Builds the web application."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version

from app.api import delivery, fraud, health, problems, support
from app.api.access import KEYS
from app.api.answers import DIRECT
from app.api.gateway import Gateway
from app.logs import log, start_logging
from app.services.deployed import ACTIVE, SHADOW
from app.services.erasure import clean_files_if_due
from app.services.housekeeping import repeat
from app.services.policy import POLICY
from app.services.promise_delivery import CALIBRATION
from app.services.recalibrate import refresh_if_due
from app.services.retention import delete_expired
from app.services.runtime import Runtime
from app.services.shop_calendar import CALENDAR
from app.services.startup import prepare
from app.services.training_jobs import TrainingJobs
from app.settings import Settings

FOLLOW_SECONDS = 0.25


def create_app(settings: Settings | None = None) -> Gateway:
    app = Gateway(
        title="Plainscore",
        summary="Fraud scores and delivery promises, with explanations that add up exactly.",
        version=version("plainscore"),
        lifespan=_lifespan,
        redoc_url=None,
        # Spans and their logs would carry query strings and exceptions' messages, which can name a customer.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.runtime, app.direct = Runtime(settings or Settings()), DIRECT
    for area in (fraud, delivery, support, health):
        app.include_router(area.router)
    problems.install(app)
    return app


def create_worker() -> Gateway:
    """The application of a process that does nothing but serve it."""
    app = create_app()
    start_logging(app.runtime.settings.log_level)
    gc.freeze()  # What is loaded by now lives for ever, so no collection need look at it again.
    gc.set_threshold(20_000)  # Requests in flight hold more objects than the default, and make no cycles.
    sys.setswitchinterval(0.0005)  # So long, at most, does checkout wait for a thread that exports.
    return app


async def _add_back_office(app: Gateway) -> None:
    (await asyncio.to_thread(import_module, "app.api.back_office")).install(app)


@asynccontextmanager
async def _lifespan(app: Gateway) -> AsyncIterator[None]:
    runtime = app.runtime
    prepare(runtime.settings, runtime.database)
    runtime.refresh(KEYS, POLICY, CALIBRATION, CALENDAR, *ACTIVE.values(), *SHADOW.values())
    jobs = app.state.training = TrainingJobs(runtime)
    chores = [
        repeat("follow changes", FOLLOW_SECONDS, runtime.refresh),
        repeat("watch the writer", FOLLOW_SECONDS, runtime.writer.give_up_if_stalled, in_thread=False),
        repeat("share request counts", FOLLOW_SECONDS, runtime.traffic.save, in_thread=False),
        repeat("copy the log back", 0.1, runtime.database.copy_log_back),
        repeat("recalibrate", 1, lambda: refresh_if_due(runtime)),
        repeat("delete expired records", 2, lambda: delete_expired(runtime)),
        repeat("clean files after an erasure", 5, lambda: clean_files_if_due(runtime)),
        repeat("sweep training jobs", 2, jobs.sweep),
    ]
    tasks = [asyncio.create_task(chore) for chore in chores]
    app.all_routes = asyncio.create_task(_add_back_office(app))
    log("ready")
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await jobs.stop()
        runtime.traffic.save()
        runtime.close()
        log("stopped")
