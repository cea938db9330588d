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
# These bound memory, however many the messages and the queues.
_CHARACTERS_AT_ONCE = 100_000
_CELLS_AT_ONCE = 100_000

# One row for each token and one column for each queue.
Table = NDArray[np.float32]


class Amounts(NamedTuple):
    """For each token of a bag, its row in a table and how much of it the owner holds."""

    rows: Ints
    values: Floats


class Lookup(NamedTuple):
    bag: Bag
    amounts: Amounts
    table: Table | Floats

    def sums(self, owners: int) -> Floats:
        """What each owner's tokens add to each queue."""
        (rows, values), queues = self.amounts, self.table.shape[1]
        sums, step = np.zeros((owners, queues)), 1 + _CELLS_AT_ONCE // queues
        for at in range(0, len(rows), step):
            part = slice(at, at + step)
            present, starts = np.unique(self.bag.owners[part], return_index=True)
            sums[present] += np.add.reduceat(values[part, None] * self.table[rows[part]], starts)
        return sums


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

    def look_up(self, bag: Bag) -> Lookup:
        return Lookup(bag, self.vocabulary.amounts(bag), self.table)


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
        lookups = self._lookups(tokens)
        scores = np.sum([lookup.sums(1)[0] for lookup in lookups], axis=0)
        probabilities = softmax(scores)
        ranked = np.argsort(-scores, kind="stable").tolist()
        by_word = np.zeros(len(tokens.words))
        for bag, (rows, values), table in lookups:
            halves = values * table[rows, ranked[0]] / 2
            for words in (bag.first, bag.second):
                by_word += np.bincount(words, halves, len(by_word))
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
        for batch in batches(texts, _CHARACTERS_AT_ONCE):
            tokens = tokenise(texts[batch])
            for lookup in self._lookups(tokens):
                scores[batch] += lookup.sums(tokens.messages)
        return scores

    def word_effects(self, tokens: Tokens) -> Floats:
        """One row for each of `tokens.words`."""
        return self.pieces.look_up(tokens.pieces).sums(len(tokens.words))

    def _lookups(self, tokens: Tokens) -> list[Lookup]:
        words = Amounts(tokens.singles.first, self.singles.amounts(tokens.singles).values)
        return [
            Lookup(tokens.singles, words, self.word_effects(tokens)),
            self.neighbours.look_up(tokens.neighbours),
            self.nearby.look_up(tokens.nearby),
        ]

    def _unsure(self, scores: Floats, probabilities: Floats) -> Bools:
        unsure: Bools = (scores.max(axis=-1) <= self.least_score) | (probabilities.max(axis=-1) < _LIKELY)
        return unsure


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares
