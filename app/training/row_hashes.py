"""Recognises a row that was seen before, whatever the file's format, order or other columns.

Models store these hashes, so the arithmetic here is part of the file format.
"""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from app.core.columns import Bools, Coded, Column, Columns, Floats, level_key
from app.core.provenance import Provenance

Hashes = NDArray[np.uint32]

MOST_HASHES = 500_000
_LARGEST_HASH = 2**32 - 1


def hash_orders(requested: Iterable[str], columns: Columns, hours: Floats) -> Hashes:
    """By what a request would carry, and when. Not by the target: a relabelled order is no new order."""
    return hash_rows({"": hours} | {name: columns[name] for name in requested})


def hours_of(local: NDArray[np.datetime64] | None, count: int) -> Floats:
    """Whole hours since 1970 on the wall clock, which a change of format or zone leaves as they are."""
    if local is None:
        return np.full(count, np.nan)
    return np.where(np.isnat(local), np.nan, local.astype("datetime64[h]").astype(np.int64))


def hash_rows(columns: Columns) -> Hashes:
    state = np.zeros(1, np.uint64)
    for name in sorted(columns):
        # The finaliser of SplitMix64, so that every bit of a cell reaches every bit of the hash.
        state = (state ^ _cell_bits(columns[name])) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return (state >> 32).astype(np.uint32)


def _cell_bits(column: Column) -> Hashes:
    if isinstance(column, Coded):
        checksums = (zlib.crc32(level_key(label).encode()) for label in column.labels)
        return column.spread(checksums, 0).astype(np.uint32)
    # Single precision, which is all that some formats keep. Adding zero turns -0.0 into 0.0.
    with np.errstate(over="ignore"):
        return (np.where(np.isnan(column), -np.inf, column).astype(np.float32) + 0).view(np.uint32)


class KeptHashes:
    """The smallest hashes of all the rows added: every one of them, for a table of ordinary size."""

    def __init__(self) -> None:
        self.hashes: Hashes = np.empty(0, np.uint32)
        self.ceiling = _LARGEST_HASH

    def add(self, hashes: Hashes) -> None:
        merged = np.sort(np.concatenate([self.hashes, hashes[hashes <= self.ceiling]]))
        distinct = np.delete(merged, np.flatnonzero(merged[1:] == merged[:-1]))
        self.hashes = distinct[:MOST_HASHES]
        if len(distinct) > MOST_HASHES:
            self.ceiling = int(self.hashes[-1])


def surely_unseen(hashes: Hashes, provenance: Provenance) -> Bools:
    """The rows that a model is known not to have been trained on."""
    if provenance.row_hashes is None:
        return np.zeros(len(hashes), bool)
    return (hashes <= provenance.hash_ceiling) & ~np.isin(hashes, provenance.row_hashes)
