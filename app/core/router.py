"""The support model: softmax regression over a message's words.

A queue's score is a sum over the message's words and pairs of words, each one lookup in a table, and a
word's row is the sum of its pieces' rows. Scores are measured from the average queue, so a message of
which nothing is known scores zero everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.columns import Bools, Floats, Ints
from app.core.provenance import Provenance
from app.core.stored import stored
from app.core.tokens import Bag, Keys, Tokens, batches, tokenise

LONGEST_MESSAGE = 100_000
# Below this the best queue is more likely wrong than right.
_LIKELY = 0.5
# Scoring gathers a row of a table for about every character, so batches shrink as queues grow.
_CELLS_AT_ONCE = 2_000_000

# One row for each token and one column for each queue.
Table = NDArray[np.float32]


class Amounts(NamedTuple):
    """For each token of a bag, its row in a table and how much of it the owner holds."""

    rows: Ints
    values: Floats


@stored("vocabulary")
@dataclass(frozen=True, eq=False)
class Vocabulary:
    # Sorted. The row past the last key stands for every unknown token.
    keys: Keys
    # Inverse document frequency, by row.
    rarity: Floats

    def amounts(self, bag: Bag) -> Amounts:
        """Rarities, scaled to unit length for each owner. Unknown tokens count, so they dilute the known."""
        rows = np.searchsorted(self.keys, bag.keys)
        if len(self.keys):
            rows[self.keys.take(rows, mode="clip") != bag.keys] = len(self.keys)
        rarity = self.rarity[rows]
        return Amounts(rows, rarity / np.sqrt(np.bincount(bag.owners, rarity**2))[bag.owners])


@stored("lexicon")
@dataclass(frozen=True, eq=False)
class Lexicon:
    vocabulary: Vocabulary
    table: Table

    def __post_init__(self) -> None:
        if len(self.table) != len(self.vocabulary.keys) + 1 or not np.isfinite(self.table).all():
            raise ValueError("a table of words does not fit its vocabulary, or is not finite")


@stored("queue")
@dataclass(frozen=True)
class Queue:
    label: str
    # Of the training messages.
    share: float
    telling_words: tuple[str, ...] = ()


class Routing(NamedTuple):
    # Indexes of the queues, likeliest first.
    ranked: list[int]
    probabilities: list[float]
    unsure: bool
    # The likeliest queue's score, and each word's part of it, largest first.
    score: float
    words: list[tuple[str, float]]


class Routings(NamedTuple):
    labels: list[str]
    probabilities: Floats
    unsure: Bools


@stored("router")
@dataclass(frozen=True, eq=False)
class Router:
    provenance: Provenance
    text_column: str
    queues: tuple[Queue, ...]
    singles: Vocabulary
    pieces: Lexicon
    neighbours: Lexicon
    nearby: Lexicon
    # A message whose best score falls short of this resembles no queue.
    least_score: float = 0.0
    name: Literal["support"] = "support"

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(queue.label for queue in self.queues)

    def route(self, text: str) -> Routing:
        """One message, explained. A pair's part is split evenly between its two words."""
        tokens = tokenise([text])
        parts = self._parts(tokens)
        scores = np.sum([effects.sum(axis=0) for _, effects in parts], axis=0)
        probabilities = softmax(scores)
        ranked = np.argsort(-scores, kind="stable").tolist()
        by_word = np.zeros(len(tokens.words))
        for bag, effects in parts:
            for words in (bag.first, bag.second):
                by_word += np.bincount(words, effects[:, ranked[0]] / 2, len(by_word))
        return Routing(
            ranked,
            probabilities.tolist(),
            bool(self._unsure(scores, probabilities)),
            float(scores[ranked[0]]),
            sorted(zip(tokens.words, by_word.tolist(), strict=True), key=lambda part: -part[1]),
        )

    def route_all(self, texts: Sequence[str]) -> Routings:
        scores = self.scores(texts)
        probabilities, labels = softmax(scores), self.labels
        best = [labels[index] for index in scores.argmax(axis=1)]
        return Routings(best, probabilities.max(axis=1), self._unsure(scores, probabilities))

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """One row for each message and one column for each queue."""
        return softmax(self.scores(texts))

    def scores(self, texts: Sequence[str]) -> Floats:
        scores = np.zeros((len(texts), len(self.queues)))
        for batch in batches(texts, _CELLS_AT_ONCE // max(len(self.queues), 20)):
            tokens = tokenise(texts[batch])
            for bag, effects in self._parts(tokens):
                scores[batch] += _sums(bag, effects, tokens.messages)
        return scores

    def word_effects(self, tokens: Tokens) -> Floats:
        """One row for each of `tokens.words`."""
        return _sums(tokens.pieces, _effects(self.pieces, tokens.pieces), len(tokens.words))

    def _parts(self, tokens: Tokens) -> list[tuple[Bag, Floats]]:
        """The messages' bags, each with what every token in it adds to every queue."""
        singles = tokens.singles
        return [
            (
                singles,
                self.singles.amounts(singles).values[:, None] * self.word_effects(tokens)[singles.first],
            ),
            (tokens.neighbours, _effects(self.neighbours, tokens.neighbours)),
            (tokens.nearby, _effects(self.nearby, tokens.nearby)),
        ]

    def _unsure(self, scores: Floats, probabilities: Floats) -> Bools:
        unsure: Bools = (scores.max(axis=-1) <= self.least_score) | (probabilities.max(axis=-1) < _LIKELY)
        return unsure


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def _effects(lexicon: Lexicon, bag: Bag) -> Floats:
    rows, values = lexicon.vocabulary.amounts(bag)
    return values[:, None] * lexicon.table[rows]


def _sums(bag: Bag, effects: Floats, owners: int) -> Floats:
    sums = np.zeros((owners, effects.shape[1]))
    starts = np.flatnonzero(np.diff(bag.owners, prepend=-1))
    sums[bag.owners[starts]] = np.add.reduceat(effects, starts)
    return sums
