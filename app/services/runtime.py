"""What one process holds in memory, and how it follows changes that any process makes."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import Connection

from app.services.checkout_pace import CheckoutPace
from app.services.traffic import Traffic
from app.settings import Settings
from app.storage import pointers
from app.storage.database import Database
from app.storage.record_writer import RecordWriter

_PAST_VERSIONS_KEPT = 32


@dataclass(frozen=True, eq=False)
class Followed[T]:
    """Something versioned, such as a model or the policy. `load` gets `pointers.NONE` before the first."""

    pointer: str
    load: Callable[[Connection, int], T]


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database.of(settings)
        self.traffic = Traffic()
        self.checkout = CheckoutPace()
        self.exporting = asyncio.Lock()
        self._current: dict[Followed[Any], Any] = {}
        self._versions: dict[Followed[Any], int] = {}
        self._refreshing = threading.Lock()
        self._past = lru_cache(_PAST_VERSIONS_KEPT)(self._load)

    @cached_property
    def writer(self) -> RecordWriter:
        """Only for code on the event loop. Elsewhere, append to a `Chain` directly."""
        return RecordWriter(self.database)

    def current[T](self, followed: Followed[T]) -> T:
        """The version in force, from memory. The first call for each thing reads the database."""
        try:
            value: T = self._current[followed]
        except KeyError:
            self.refresh(followed)
            value = self._current[followed]
        return value

    def version[T](self, followed: Followed[T], version: int) -> T:
        """Any version, past or present. It may read the database: keep it off the event loop."""
        value: T = self._past(followed, version)
        return value

    def refresh(self, *also: Followed[Any]) -> None:
        """Catch up with the database. Each new version is loaded fully, and only then swapped in."""
        with self._refreshing:
            with self.database.read() as connection:
                in_force = pointers.read_all(connection)
            for followed in (*self._versions, *also):
                version = in_force.get(followed.pointer, pointers.NONE)
                if self._versions.get(followed) != version:
                    self._current[followed] = self.version(followed, version)
                    self._versions[followed] = version

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        """A write to something followed. This process has the change when the block ends."""
        with self.database.write() as connection:
            yield connection
        self.refresh()

    async def catch_up(self) -> None:
        await asyncio.to_thread(self.refresh)

    def _load(self, followed: Followed[Any], version: int) -> Any:
        with self.database.read() as connection:
            return followed.load(connection, version)

    def close(self) -> None:
        if "writer" in vars(self):
            self.writer.close()
        self.database.close()
