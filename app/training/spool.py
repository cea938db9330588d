"""Chunks parked on disk, so that a table need not fit in memory."""

import os
import pickle
import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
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


class LocalChunks:
    """Adds in the same order as a cluster does, so that even the rounding is the same."""

    def __init__(self, chunks: Spool[Examples] | Sequence[Examples]) -> None:
        self._chunks = chunks

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        sums = self._each(measure)
        return add_up(add_up(islice(sums, len(run))) for run in runs(len(self._chunks)))

    def _each(self, measure: Callable[[Examples], Sums]) -> Iterator[Sums]:
        """NumPy lets threads run side by side. Only one chunk is read ahead of them."""
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        pending: deque[Future[Sums]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for chunk in self._chunks:
                pending.append(pool.submit(measure, chunk))
                if len(pending) > threads:
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
