"""Group commit: one thread writes whatever has queued up, while each request waits for its commit."""

import asyncio
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

import sqlalchemy as sa

from app.errors import Unavailable
from app.storage.chain import Chain, Entry
from app.storage.database import WAIT_SECONDS, Database, lock_administration, metadata

MOST_WAITING = 5_000
STALLED_SECONDS = WAIT_SECONDS + 1
_PROOF_SECONDS = 0.2
# A commit of this many entries waits for no more.
_ENOUGH = 64
# For fewer than this, an extra turn of the event loop costs more than it can save.
_SEVERAL = 8
# Of the event loop, from a request's arrival to its entry.
_TURNS_TO_DECIDE = 3

# Readiness is proved by a write that needs at least as much room as a decision's.
_PROBE_BYTES = 32 * 1024
probes = sa.Table("probes", metadata, sa.Column("filler", sa.LargeBinary, nullable=False))

Waiter = asyncio.Future[None]


class RecordWriter:
    """Every method but `_run` and `_commit` belongs to the event loop's thread."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._chain = Chain(database)
        self._loop = asyncio.get_running_loop()
        self._entries: list[Entry] = []
        self._waiting: list[Waiter] = []
        self._committing: list[Waiter] | None = None
        # The requests that were served or waiting when the last commit ended.
        self._together = 1
        self._began = 0.0
        self._proved = 0.0
        self._handed_over: SimpleQueue[list[Entry] | None] = SimpleQueue()
        self._thread = Thread(target=self._run, name="record-writer", daemon=True)
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self._together >= _SEVERAL

    def write(self, entries: Sequence[Entry]) -> Waiter:
        """Done when the entries are on the disk. Raises Unavailable if they cannot be stored."""
        if len(self._entries) >= MOST_WAITING:
            raise Unavailable("Too many decisions are waiting to be stored.")
        waiter: Waiter = self._loop.create_future()
        self._entries += entries
        self._waiting.append(waiter)
        if len(self._waiting) == 1 and self._committing is None:
            if self._together == 1:  # The last request had no company, so this one waits for none.
                self._hand_over()
                if len(entries) < _SEVERAL:
                    _make_replies(entries)
            else:
                self._gather(0)
        return waiter

    async def prove_writable(self) -> None:
        if time.monotonic() - self._proved > _PROOF_SECONDS:
            await self.write(())

    def give_up_if_stalled(self) -> None:
        """A database that hangs must not hang checkout. A late commit is found by the caller's retry."""
        if self._committing is not None and time.monotonic() - self._began > STALLED_SECONDS:
            _release([*self._committing, *self._waiting], Unavailable("The database does not answer."))
            self._entries, self._waiting = [], []

    def close(self) -> None:
        self._handed_over.put(None)
        self._thread.join(STALLED_SECONDS)

    def _gather(self, seen: int, patience: int = 0) -> None:
        """Requests that have already arrived get their turn first, and share the commit.

        With `patience`, a few entries wait that many turns for the callers who were just answered.
        """
        if seen < len(self._waiting) and len(self._entries) < _ENOUGH:
            self._loop.call_soon(self._gather, len(self._waiting), patience)
        elif patience and len(self._entries) < _SEVERAL:
            self._loop.call_soon(self._gather, seen, patience - 1)
        else:
            self._hand_over()

    def _hand_over(self) -> None:
        self._handed_over.put(self._entries)
        self._committing, self._entries, self._waiting = self._waiting, [], []
        self._began = time.monotonic()

    def _committed(self, error: Exception | None) -> None:
        served, self._committing = self._committing or [], None
        _release(served, error)
        self._together = len(served) + len(self._waiting)
        self._proved = 0.0 if error else time.monotonic()
        if self._waiting:
            self._loop.call_soon(self._gather, 0, _TURNS_TO_DECIDE if self.is_busy else 0)

    def _run(self) -> None:
        while (entries := self._handed_over.get()) is not None:
            try:
                self._commit(entries)
            except Exception as error:
                self._loop.call_soon_threadsafe(self._committed, error)
            else:
                self._loop.call_soon_threadsafe(self._committed, None)

    def _commit(self, entries: list[Entry]) -> None:
        if len(entries) >= _SEVERAL:
            self._chain.append(entries, lambda: self._loop.call_soon_threadsafe(_make_replies, entries))
        elif entries:
            self._chain.append(entries)
        else:
            with self._database.write() as connection:
                lock_administration(connection)
                connection.execute(probes.delete())
                connection.execute(probes.insert().values(filler=os.urandom(_PROBE_BYTES)))


def _make_replies(entries: Sequence[Entry]) -> None:
    """Work for the event loop while the disk syncs. A failure is met again by its own request."""
    # On a shared core the writer needs one turn to reach the disk, and the kernel's own worker another.
    os.sched_yield()
    os.sched_yield()
    with suppress(Exception):
        for entry in entries:
            if not entry.first:
                entry.reply_json()


def _release(waiters: list[Waiter], error: Exception | None) -> None:
    for waiter in waiters:
        if waiter.done():
            continue
        if error is None:
            waiter.set_result(None)
        else:
            waiter.set_exception(error)
