"""Chunks parked on disk, so that a table need not fit in memory."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import islice

from app.training.examples import Examples, Sums

MOST_RUNS = 128
# Each thread needs memory for a chunk's design matrix.
_MOST_THREADS = 4


class Spool[T]:
    """A list in a temporary file. The file has no name, so it cannot outlive even a killed process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: list[int] = []
        self.close = weakref.finalize(self, self._file.close)

    def append(self, item: T) -> None:
        self._offsets.append(self._file.seek(0, 2))
        pickle.dump(item, self._file, protocol=5)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> T:
        self._file.seek(self._offsets[index])
        item: T = pickle.load(self._file)
        return item

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))


def runs(chunk_count: int) -> list[range]:
    """Neighbouring chunks are summed where they lie, so that few sums travel however large the table."""
    length = -(-chunk_count // MOST_RUNS)
    return [range(start, min(start + length, chunk_count)) for start in range(0, chunk_count, length)]


def add_up(parts: Iterable[Sums]) -> Sums:
    return reduce(lambda total, part: tuple(a + b for a, b in zip(total, part, strict=True)), parts)


def in_threads[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results in order. NumPy lets threads run side by side, and only one item is read ahead of them."""
    threads = min(os.process_cpu_count() or 1, _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=threads)


class LocalChunks:
    """Adds in the same order as a cluster does, so that even the rounding is the same."""

    def __init__(self, chunks: Spool[Examples] | Sequence[Examples]) -> None:
        self._chunks = chunks

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        sums = in_threads(measure, self._chunks)
        return add_up(add_up(islice(sums, len(run))) for run in runs(len(self._chunks)))
