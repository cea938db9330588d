"""JSON Lines: one object a line. The columns are every key that any line has."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
import polars as pl

from app.read_options import ReadOptions
from app.training.tables.source import BLOCK_CELLS, Block, Source, open_text, unnamed

_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|(NaN|-?Infinity)')


class JsonLines(Source):
    def __init__(self, path: Path, options: ReadOptions, most_bytes: int | None) -> None:
        super().__init__(path, options, most_bytes)
        keys: dict[str, object] = {}
        for lines, numbers, _ in self._batches():
            for line, number in zip(lines, numbers, strict=True):
                try:
                    keys |= {**orjson.loads(line)}
                except orjson.JSONDecodeError, TypeError:
                    raise self.fault("each line must be one JSON object", number) from None
                self.check_width(len(keys))
        if not keys:
            raise self.fault("the file has no columns")
        self.header = list(keys)

    def blocks(self) -> Iterator[Block]:
        # As strings, so that a column may mix 1, "1" and true, and "007" keeps its zeros.
        schema = dict.fromkeys(self.header, pl.String)
        step = BLOCK_CELLS // len(schema)
        for lines, numbers, share in self._batches():
            self.check_size(numbers[-1] * len(schema))
            for rows in (slice(start, start + step) for start in range(0, len(lines), step)):
                frame = pl.read_ndjson("\n".join(lines[rows]).encode(), schema=schema)
                yield Block([unnamed(cells) for cells in frame], np.array(numbers[rows]), share)

    def _batches(self) -> Iterator[tuple[list[str], list[int], float]]:
        with open_text(self) as text:
            first = 1
            while batch := text.lines():
                lines = _quote_constants(batch).removesuffix("\n").split("\n")
                numbers = [number for number, line in enumerate(lines, first) if line.strip()]
                if numbers:
                    yield [lines[number - first] for number in numbers], numbers, text.share
                first += len(lines)


def _quote_constants(lines: str) -> str:
    """Python writes NaN and Infinity bare, which JSON forbids. Quoted, they are read as in a CSV."""
    if "NaN" not in lines and "Infinity" not in lines:
        return lines
    return _STRING_OR_CONSTANT.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], lines)
