"""Runs a training job: wait its turn, train in another process, store the version, perhaps activate it."""

import asyncio
import logging
import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.errors import Conflict, PlainscoreError, Unavailable
from app.logs import log, log_failure
from app.services import job_process
from app.services.activation import Activate, Ruling, rule
from app.services.deployed import ACTIVE
from app.services.job_process import ACTIVE_MODEL, DATA, NEW_MODEL, Orders
from app.services.runtime import Runtime
from app.storage import jobs, model_files, pointers, registry
from app.storage.database import lock_administration
from app.storage.jobs import Job

_RENEW_SECONDS = 0.5
_STOPPED = "The service stopped before the job was done. Send it again."
# A folder that no job claims may be an upload that is still arriving.
_UNCLAIMED_SECONDS = 3600


@dataclass
class _Run:
    job_id: str
    folder: Path
    orders: Orders
    activate: Activate
    actor: str
    step: str = "Waiting"
    share: float = 0.0

    @property
    def model(self) -> str:
        return str(self.orders.options["model"])

    def note(self, step: str, share: float) -> None:
        self.step, self.share = step, share


class TrainingJobs:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._root = runtime.settings.data_dir.resolve() / "jobs"
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._one_preview = asyncio.Lock()

    async def new_folder(self) -> Path:
        """A place for a job's files, which go in its `DATA` folder. Its name is the job's id."""
        await self._write(jobs.check_room)
        folder = self._root / secrets.token_hex(8)
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / DATA).mkdir(parents=True)
        return folder

    async def start(self, folder: Path, orders: Orders, activate: Activate, actor: str) -> str:
        run = _Run(folder.name, folder, orders, activate, actor)
        await self._write(
            lambda connection: jobs.enqueue(connection, run.job_id, run.model, actor, orders.options)
        )
        self._tasks[run.job_id] = asyncio.create_task(self._see_through(run))
        return run.job_id

    async def preview(self, folder: Path, options: dict[str, Any]) -> Any:
        async with self._one_preview:
            orders = Orders(task="preview", options=options)
            return await job_process.run(self._runtime.settings, folder, orders, lambda *_: None)

    async def finished(self, job_id: str) -> None:
        if task := self._tasks.get(job_id):
            await asyncio.wait([task])

    def get(self, job_id: str) -> Job:
        with self._runtime.database.read() as connection:
            job = jobs.get(connection, job_id)
        if job.version is None:
            return job
        self._runtime.refresh()  # Whoever hears that a version is active gets it from this worker.
        return replace(
            job, report=self._runtime.version(ACTIVE[job.model], job.version).model.provenance.report
        )

    async def stop(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def sweep(self) -> None:
        """Fail the jobs of workers that have died, and delete the files that they left."""
        with self._runtime.database.read() as connection:
            abandoned = [job_id for job_id in jobs.abandoned_ids(connection) if job_id not in self._tasks]
            claimed = jobs.open_ids(connection)
        for job_id in abandoned:
            with self._runtime.database.write() as connection:
                jobs.fail(connection, job_id, _STOPPED)
        for folder in self._root.glob("*"):
            with suppress(FileNotFoundError):
                stale = (
                    folder.name not in claimed and time.time() - folder.stat().st_mtime > _UNCLAIMED_SECONDS
                )
                if stale or folder.name in abandoned:
                    shutil.rmtree(folder)

    async def _see_through(self, run: _Run) -> None:
        renewing = asyncio.create_task(self._renew(run))
        try:
            await self._train(run)
        except asyncio.CancelledError:
            await self._fail(run, _STOPPED)
        except PlainscoreError as error:
            await self._fail(run, str(error))
        except Exception as error:
            log_failure("training failed", error, job_id=run.job_id)
            await self._fail(run, f"The job failed inside the service ({type(error).__name__}).")
        finally:
            renewing.cancel()
            shutil.rmtree(run.folder, ignore_errors=True)
            del self._tasks[run.job_id]

    async def _train(self, run: _Run) -> None:
        while not await self._write(lambda connection: jobs.take_turn(connection, run.job_id)):
            await asyncio.sleep(_RENEW_SECONDS)
        run.note("Starting", 0.0)
        rival = await self._write(lambda connection: _copy_active_model(connection, run))
        found = await job_process.run(self._runtime.settings, run.folder, run.orders, run.note)
        comparison = Ruling(**found) if found else Ruling(False, "No comparison was possible.")
        await asyncio.to_thread(self._keep, run, rival, comparison)

    def _keep(self, run: _Run, rival: int, comparison: Ruling) -> None:
        content = (run.folder / NEW_MODEL).read_bytes()
        candidate = model_files.decode(content, "The new model")
        with self._runtime.database.write() as connection:
            lock_administration(connection)
            active = pointers.read(connection, registry.active_pointer(run.model))
            if active != rival:
                comparison = Ruling(
                    False, "Another version was activated during the job, so it was not compared."
                )
            version = registry.add(connection, candidate, content, run.actor)
            ruling = rule(
                run.activate, candidate, version, registry.load(connection, run.model, active), comparison
            )
            if ruling.activate:
                registry.activate(connection, run.model, version, run.actor)
            result = {"version": version, "activated": ruling.activate, "why": ruling.why}
            if not jobs.update(
                connection, run.job_id, status="succeeded", step="Done", progress=1.0, **result
            ):
                raise Conflict("The job was given up for dead.")
        log("model trained", job_id=run.job_id, model=run.model, version=version, activated=ruling.activate)

    async def _renew(self, run: _Run) -> None:
        def renew(connection: Connection) -> bool:
            return jobs.update(connection, run.job_id, step=run.step, progress=run.share)

        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            with suppress(Unavailable):
                if not await self._write(renew):
                    self._tasks[run.job_id].cancel()
                    return

    async def _fail(self, run: _Run, cause: str) -> None:
        log("training job failed", logging.WARNING, job_id=run.job_id, model=run.model)
        with suppress(Unavailable):  # A later sweep then fails it.
            await self._write(lambda connection: jobs.fail(connection, run.job_id, cause))

    async def _write[T](self, change: Callable[[Connection], T]) -> T:
        def write() -> T:
            with self._runtime.database.write() as connection:
                return change(connection)

        return await asyncio.to_thread(write)


def _copy_active_model(connection: Connection, run: _Run) -> int:
    version = pointers.read(connection, registry.active_pointer(run.model))
    (run.folder / ACTIVE_MODEL).write_bytes(registry.content_of(connection, run.model, version))
    return version
