"""A program that wipes deleted values from a SQLite database's files while the database is in use.

`secure_delete` zeroes a row when it is deleted, but not the older copies of it: those in the write-ahead
log, and those that a page split left in a page's unallocated region. VACUUM would remove both, but
stops every writer until it has copied the whole database. This empties the log, and zeroes those
regions, which SQLite never reads: see "B-tree Pages" in its file format.
"""

import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_PATIENCE_SECONDS = 10
# Writers wait while a checkpoint waits for readers, so it tries briefly and often.
_TRY_SECONDS, _PAUSE_SECONDS = 0.05, 0.1
# Time for short reads that began before the last commit to end.
_SETTLE_SECONDS = 0.005
_PAGES_A_LOCK = 2_000

# The length of a b-tree page's header, by the page's first byte.
_HEADER_BYTES = {0x02: 12, 0x05: 12, 0x0A: 8, 0x0D: 8}
# Other pages begin with a page number. Below this many pages, its first byte is none of the above.
_MOST_PAGES = 0x02000000


def wipe(path: Path) -> None:
    with path.open("r+b", buffering=0) as file, _connect(path, _TRY_SECONDS) as checkpointer:
        (page_bytes,) = checkpointer.execute("PRAGMA page_size").fetchone()
        with _file_to_ourselves(path, checkpointer):
            # The first page holds only the schema.
            offsets = range(page_bytes, path.stat().st_size, page_bytes)
        # This pass takes no lock: what it finds is read again under one.
        soiled = [offset for offset in offsets if _leftovers(os.pread(file.fileno(), page_bytes, offset))]
        for start in range(0, len(soiled), _PAGES_A_LOCK):
            time.sleep(_PAUSE_SECONDS)
            with _file_to_ourselves(path, checkpointer):
                for offset in soiled[start : start + _PAGES_A_LOCK]:
                    if region := _leftovers(os.pread(file.fileno(), page_bytes, offset)):
                        os.pwrite(file.fileno(), bytes(len(region)), offset + region.start)
        os.fsync(file.fileno())
        for _ in _tries():
            if _checkpoint(checkpointer, "TRUNCATE"):
                return


def _leftovers(page: bytes) -> range | None:
    """A b-tree page's unallocated region, between its cell pointers and its cells, unless it is all zeros."""
    if page[0] not in _HEADER_BYTES:
        return None
    cells, end = struct.unpack_from(">HH", page, 3)
    start = _HEADER_BYTES[page[0]] + 2 * cells
    return range(start, end) if page[start:end].strip(b"\0") else None


@contextmanager
def _file_to_ourselves(path: Path, checkpointer: sqlite3.Connection) -> Iterator[None]:
    """With the write lock held and the log copied back, the file is current and nothing else writes it."""
    with _connect(path, _PATIENCE_SECONDS) as writer:
        for _ in _tries():
            writer.execute("BEGIN IMMEDIATE")
            time.sleep(_SETTLE_SECONDS)
            if _checkpoint(checkpointer, "PASSIVE"):
                break
            writer.rollback()
        if writer.execute("PRAGMA page_count").fetchone()[0] >= _MOST_PAGES:
            raise OSError("the database is too large to be wiped in place")
        yield
        # Any commit makes the other connections forget the pages that they hold, and would write back.
        (version,) = writer.execute("PRAGMA user_version").fetchone()
        writer.execute(f"PRAGMA user_version = {version}")
        writer.commit()


def _checkpoint(connection: sqlite3.Connection, mode: str) -> bool:
    busy, logged, copied = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
    return not busy and logged == copied


def _tries() -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(_PAUSE_SECONDS)
    raise TimeoutError("a long read is in the way")


def _connect(path: Path, wait_seconds: float) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=wait_seconds, isolation_level=None))


if __name__ == "__main__":
    try:
        wipe(Path(sys.argv[1]))
    except (OSError, sqlite3.Error) as error:
        sys.exit(str(error))
