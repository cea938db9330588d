"""What every format gives: column names, and blocks of cells that have no kinds yet."""

import gzip
import io
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from app.core.columns import Ints
from app.errors import InvalidInput, TooLarge
from app.read_options import ReadOptions
from app.training.findings import Finding

MOST_COLUMNS = 5_000
LONGEST_ROW = 2**24
# Characters of text, and cells of other formats, that are read at a time.
BLOCK_CHARACTERS = 2**23
BLOCK_CELLS = 2**20

GZIP_MAGIC = b"\x1f\x8b"


@dataclass(frozen=True, eq=False)
class Block:
    # One series for each column: strings, or numbers where the format has its own.
    cells: list[pl.Series]
    lines: Ints
    # How much of the file has been read with this block, from 0 to 1.
    share: float

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: Sequence[int], share: float) -> Block:
        return cls(
            [pl.Series(cells, dtype=pl.String) for cells in zip(*rows, strict=True)], np.array(lines), share
        )

    def without(self, rows: Ints) -> Block:
        keep = np.delete(np.arange(len(self.lines)), rows)
        return Block([cells.gather(keep) for cells in self.cells], self.lines[keep], self.share)


def unnamed(cells: pl.Series) -> pl.Series:
    """Polars takes a series named "*" or "^a$" for a pattern."""
    return cells.alias("")


class Source(ABC):
    """One file. `header` holds its column names as written."""

    header: list[str]
    # The character between cells, in formats that have one.
    separator: str | None = None
    # Whether a person may have laid the file out, with empty rows, repeated headers and totals.
    laid_out = False

    def __init__(self, path: Path, options: ReadOptions, most_bytes: int | None) -> None:
        self.path, self.options, self._most_bytes = path, options, most_bytes
        self.size = path.stat().st_size
        self._notes: dict[Finding, dict[int, int]] = {}

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    def fault(self, cause: str, line: int | None = None) -> InvalidInput:
        return InvalidInput(f"{self.path.name}{f' line {line}' if line else ''}: {cause}")

    def check_size(self, unpacked_bytes: float) -> None:
        if self._most_bytes is not None and unpacked_bytes > self._most_bytes:
            raise TooLarge(f"{self.path.name} unpacks to more than the limit of {self._most_bytes:,} bytes")

    def check_width(self, columns: int) -> None:
        if columns > MOST_COLUMNS:
            raise TooLarge(f"{self.path.name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}")

    def note(self, finding: Finding, lines: Sequence[int] | Ints) -> None:
        """Counts are kept by their first line, so that reading a block again adds nothing."""
        if len(lines):
            self._notes.setdefault(finding, {})[int(lines[0])] = len(lines)

    def remark(self, finding: Finding) -> None:
        """A note on the file as a whole."""
        self._notes.setdefault(finding, {})

    @property
    def notes(self) -> list[Finding]:
        notes = []
        for finding, counts in self._notes.items():
            place, count = self.path.name, sum(counts.values())
            if count:
                place += f" line {min(counts)}" + (f" and {count - 1:,} more" if count > 1 else "")
            notes.append(replace(finding, noticed=f"{place}: {finding.noticed}"))
        return notes


class Text:
    """A text file, gzipped or not, with every kind of line end read as a line feed."""

    def __init__(self, source: Source, packed: io.BufferedReader) -> None:
        self._source, self._packed = source, packed
        self._bytes = gzip.GzipFile(fileobj=packed) if packed.peek(2).startswith(GZIP_MAGIC) else packed
        encoding = source.options.encoding
        self._text = io.TextIOWrapper(self._bytes, "utf-8-sig" if encoding == "utf-8" else encoding)

    @property
    def share(self) -> float:
        return self._packed.tell() / self._source.size

    def line(self) -> str:
        line = self._text.readline(LONGEST_ROW)
        if len(line) == LONGEST_ROW:
            raise TooLarge(f"{self._source.path.name} has a line of more than {LONGEST_ROW:,} characters")
        self._source.check_size(self._bytes.tell())
        return line

    def lines(self) -> str:
        """About a block's worth of whole lines."""
        return self._text.read(BLOCK_CHARACTERS) + self.line()


@contextmanager
def open_text(source: Source) -> Iterator[Text]:
    try:
        with source.path.open("rb") as packed:
            yield Text(source, packed)
    except UnicodeError:
        raise source.fault(
            f"this is not {source.options.encoding} text. Save it as CSV UTF-8, "
            "or name its encoding with --encoding (such as cp1252 or utf-16)"
        ) from None
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise source.fault("the gzip file is cut short or damaged") from None
