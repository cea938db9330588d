"""Tensors to and from the wire. A fault in one is raised as a ValueError that gives the cause."""

import math
import struct
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from app.core.columns import Bools, Floats
from app.errors import TooLarge

MOST_ROWS, MOST_TENSORS = 100_000, 10_000

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES"
]  # fmt: skip
# Binary tensors are little-endian and in row order. Each text comes after its length in bytes.
_DTYPES = {
    "BOOL": "?",
    **{f"UINT{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"INT{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
}
_TEXT_LENGTH = struct.Struct("<I")

Cells = list[Any] | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    rows: int
    width: int
    # Flat, in row order: JSON values or texts, or an array if all are numbers.
    cells: Cells

    def values(self, column: int) -> list[Any]:
        """One column as JSON would have it. A binary tensor has no null, so there NaN means missing."""
        cells = self.cells[column :: self.width]
        if isinstance(cells, list):
            return cells
        return [None if math.isnan(value) else value for value in cells.tolist()]

    def numbers(self) -> Floats | None:
        """One row for each column, or None if it holds text or null. True and false come out as 1 and 0."""
        cells = self.cells
        if isinstance(cells, list):
            try:
                # Three times as fast as NumPy, and it does not read "1.5" as a number.
                cells = np.frombuffer(struct.Struct(f"{len(cells)}d").pack(*cells))
            except struct.error:
                return None
        return np.ascontiguousarray(cells.reshape(self.rows, self.width).T, float)

    def holds_booleans(self, column: int, among_rows: Bools) -> bool:
        if isinstance(self.cells, list):
            places = (np.flatnonzero(among_rows) * self.width + column).tolist()
            return bool in set(map(type, map(self.cells.__getitem__, places)))
        return self.cells.dtype.kind == "b"


def from_data(name: str, shape: list[int], data: Any) -> Tensor:
    """`data` may be flat, or nested by row."""
    rows, width = _rows_and_width(shape)
    cells: Cells
    if isinstance(data, np.ndarray):
        cells, fits = data.ravel(), data.shape in ((rows * width,), (rows, width))
    elif isinstance(data, list):
        cells = reduce(iadd, data, list[Any]()) if _is_nested(data, width) else data
        fits = len(cells) == rows * width
    else:
        raise ValueError("It should have `data`, a list, or the parameter `binary_data_size`")
    if not fits:
        raise ValueError("Its data does not fit its shape")
    return Tensor(name, rows, width, cells)


def from_binary(name: str, shape: list[int], datatype: Datatype, content: memoryview) -> Tensor:
    rows, width = _rows_and_width(shape)
    if datatype == "BYTES":
        return Tensor(name, rows, width, _texts(content, rows * width))
    dtype = np.dtype(_DTYPES[datatype])
    if len(content) != rows * width * dtype.itemsize:
        raise ValueError("Its bytes do not fit its shape and datatype")
    return Tensor(name, rows, width, np.frombuffer(content, dtype))


def datatype_of(cells: Cells) -> Datatype:
    return "BYTES" if isinstance(cells, list) else "BOOL" if cells.dtype.kind == "b" else "FP64"


def to_binary(cells: Cells) -> bytes:
    if isinstance(cells, list):
        return b"".join(_TEXT_LENGTH.pack(len(text)) + text for text in map(str.encode, cells))
    return cells.astype(_DTYPES[datatype_of(cells)]).tobytes()


def _is_nested(data: list[Any], width: int) -> bool:
    if not data or not isinstance(data[0], list):
        return False
    return set(map(type, data)) == {list} and set(map(len, data)) == {width}


def _rows_and_width(shape: list[int]) -> tuple[int, int]:
    if shape[0] > MOST_ROWS:
        raise TooLarge(f"A request holds at most {MOST_ROWS:,} rows.")
    if shape[1:] == [0]:
        raise ValueError("It has no columns")
    return shape[0], math.prod(shape[1:])


def _texts(content: memoryview, count: int) -> list[str]:
    texts: list[str] = []
    end = 0
    try:
        while end < len(content) and len(texts) < count:
            start = end + _TEXT_LENGTH.size
            end = start + _TEXT_LENGTH.unpack_from(content, end)[0]
            texts.append(str(content[start:end], "utf-8"))
    except struct.error, UnicodeDecodeError:
        raise ValueError("Its bytes should be UTF-8 texts, each after its length") from None
    if (len(texts), end) != (count, len(content)):
        raise ValueError("Its bytes do not fit its shape and datatype")
    return texts
