"""Chunks parked on disk, so that a table need not fit in memory."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Generic, TypeVar

from app.training.examples import Examples, Sums

T = TypeVar("T")


class Spool(Generic[T]):
    """A list in a temporary file. The file has no name, so it cannot outlive even a killed process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: list[int] = []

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

    def close(self) -> None:
        self._file.close()


def add_up(parts: Iterable[Sums]) -> Sums:
    """Always in the chunks' order: rounding, and so the model, is then the same wherever they ran."""
    return reduce(lambda total, part: tuple(a + b for a, b in zip(total, part, strict=True)), parts)


class LocalChunks:
    def __init__(self, chunks: Iterable[Examples]) -> None:
        self._chunks = chunks

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        return add_up(map(measure, self._chunks))
