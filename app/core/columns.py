"""The two shapes in which a model meets data: one row of Python values, or columns of arrays."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# Every feature of the model by name: a number, a boolean, a level, or None where it is missing.
Row = Mapping[str, Any]

# Past this size a number is refused, so that a square or a product of two stays finite.
LARGEST_NUMBER = 1e100

_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)\.0+")


def level_key(level: object) -> str:
    """What makes two spellings one level: "DE" and " de", or 2, 2.0 and "2". Blank gives ""."""
    key = " ".join(normalize("NFKC", str(level)).split()).casefold()
    whole = _WHOLE_WITH_ZEROS.fullmatch(key)
    return whole[1] if whole else key


@dataclass(frozen=True, eq=False)
class Coded:
    """A column of text: each row's index into `labels`, or -1 where it is missing."""

    codes: Ints
    labels: tuple[str, ...]

    @classmethod
    def of(cls, values: Iterable[object]) -> Coded:
        index: dict[str, int] = {}
        codes = [-1 if value is None else index.setdefault(str(value), len(index)) for value in values]
        return cls(np.array(codes, dtype=np.int32), tuple(index))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Coded:
        return Coded(self.codes[rows], self.labels)

    def spread(self, by_label: Iterable[float], missing: float) -> NDArray[Any]:
        """Each row's value, given one value for each label."""
        values: NDArray[Any] = np.array([*by_label, missing])[self.codes]
        return values

    def mapped(self, value_of: Callable[[str], float], missing: float) -> NDArray[Any]:
        """As `spread`. A slice of a wide category holds few of its labels, so only those are looked up."""
        present = np.flatnonzero(np.bincount(self.codes + 1)[1:])
        by_label = np.full(len(self.labels) + 1, missing)
        by_label[present] = list(map(value_of, map(self.labels.__getitem__, present.tolist())))
        values: NDArray[Any] = by_label[self.codes]
        return values


# Numbers and booleans (0 or 1) are float64, with NaN where missing.
Column = Floats | Coded
Columns = Mapping[str, Column]


def numbers(column: Column) -> Floats:
    assert not isinstance(column, Coded), "a category was used as a number"
    return column


def coded(column: Column) -> Coded:
    assert isinstance(column, Coded), "a number was used as a category"
    return column


def take(columns: Columns, rows: Ints | Bools | slice) -> dict[str, Column]:
    return {name: column[rows] for name, column in columns.items()}
