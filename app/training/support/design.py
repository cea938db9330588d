"""Messages as a sparse matrix, which the solver knows only by XW and X'R."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from app.core.columns import Ints
from app.core.router import Table, Vocabulary
from app.core.tokens import Bag, Keys, Tokens

# How much a message's neighbours and its nearby pairs each count, where its words count 1.
PAIR_AMOUNT = 0.8
# A token met in one message only is worth a row just while the vocabulary is this small.
_SMALL_VOCABULARY = 10_000
# Bounds one table, and with it the model's size and the solver's memory.
_MOST_CELLS = 3_000_000


class Vocabularies(NamedTuple):
    singles: Vocabulary
    pieces: Vocabulary
    neighbours: Vocabulary
    nearby: Vocabulary

    @property
    def tabled(self) -> tuple[Vocabulary, ...]:
        """Those that have weights, in the order in which their tables are stacked."""
        return self[1:]


class _Census:
    """In how many messages each token stands."""

    def __init__(self) -> None:
        self._keys: Keys = np.zeros(0, np.uint32)
        self._counts: NDArray[Any] = np.zeros(0)

    def add(self, keys: Keys, counts: Ints) -> None:
        self._keys, rows = np.unique(np.concatenate([self._keys, keys]), return_inverse=True)
        self._counts = np.bincount(rows, np.concatenate([self._counts, counts]))

    def vocabulary(self, messages: int, most: int) -> Vocabulary:
        worthwhile = len(self._keys) if len(self._keys) <= _SMALL_VOCABULARY else (self._counts > 1).sum()
        kept = np.sort(np.argsort(-self._counts, kind="stable")[: min(worthwhile, most)])
        counts = np.minimum(np.append(self._counts[kept], 0), messages)
        return Vocabulary(self._keys[kept], 1 + np.log((1 + messages) / (1 + counts)))


def vocabularies_of(batches: Iterable[Tokens], queues: int) -> Vocabularies:
    singles, pieces, neighbours, nearby = censuses = [_Census() for _ in Vocabularies._fields]
    messages = 0
    for tokens in batches:
        messages += tokens.messages
        uses = np.bincount(tokens.singles.first, minlength=len(tokens.words))
        pieces.add(tokens.pieces.keys, uses[tokens.pieces.owners])
        singles.add(*np.unique(tokens.singles.keys, return_counts=True))
        neighbours.add(*np.unique(tokens.neighbours.keys, return_counts=True))
        nearby.add(*np.unique(tokens.nearby.keys, return_counts=True))
    most = max(_SMALL_VOCABULARY, _MOST_CELLS // queues)
    return Vocabularies(*(census.vocabulary(messages, most) for census in censuses))


@dataclass(frozen=True, eq=False)
class Design:
    """X = [words @ spelling, pairs], never multiplied out, so that each word is spelt only once."""

    words: sparse.csr_array
    spelling: sparse.csr_array
    # By columns, so that the pairs' large table is read and written in order.
    pairs: sparse.csc_array

    @classmethod
    def of(cls, tokens: Tokens, vocabularies: Vocabularies) -> Design:
        singles = tokens.singles
        amounts = vocabularies.singles.amounts(singles).values.astype(np.float32)
        pairs = [
            _matrix(tokens.neighbours, vocabularies.neighbours, tokens.messages),
            _matrix(tokens.nearby, vocabularies.nearby, tokens.messages),
        ]
        return cls(
            sparse.csr_array(
                (amounts, (singles.owners, singles.first)), (tokens.messages, len(tokens.words))
            ),
            _matrix(tokens.pieces, vocabularies.pieces, len(tokens.words)),
            PAIR_AMOUNT * sparse.hstack(pairs, format="csc"),
        )

    def times(self, weights: Table) -> Table:
        pieces = self.spelling.shape[1]
        scores: Table = self.words @ (self.spelling @ weights[:pieces]) + self.pairs @ weights[pieces:]
        return scores

    def add_transposed_times(self, residuals: Table, total: Table) -> None:
        pieces = self.spelling.shape[1]
        total[:pieces] += self.spelling.T @ (self.words.T @ residuals)
        total[pieces:] += self.pairs.T @ residuals


def unstacked(weights: Table, vocabularies: Sequence[Vocabulary]) -> list[Table]:
    return np.split(weights, np.cumsum([len(vocabulary.rarity) for vocabulary in vocabularies[:-1]]))


def _matrix(bag: Bag, vocabulary: Vocabulary, owners: int) -> sparse.csr_array:
    """The column of unknown tokens stays empty, so their weights stay zero."""
    rows, values = vocabulary.amounts(bag)
    known = rows < len(vocabulary.keys)
    entries = (
        values[known].astype(np.float32),
        (bag.owners[known].astype(np.int32), rows[known].astype(np.int32)),
    )
    return sparse.csr_array(entries, (owners, len(vocabulary.rarity)))
