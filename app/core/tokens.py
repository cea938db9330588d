"""The tokeniser, for training and serving alike: messages to words, pieces of words and pairs of words.

Each token is known by a 32-bit hash, so a model holds arrays of numbers and none of its messages.
A change to anything here changes what stored models mean.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from app.core.columns import Ints

Keys = NDArray[np.uint32]

# Pieces let "refund", "refunded" and "refnd" share what was learned of each.
_PIECE_LENGTHS = (3, 4, 5)
# A pair is two words at most `_REACH` apart, each cut to its first `_STEM` characters.
_REACH = 6
_STEM = 4
_MIXER = np.uint32(0x9E3779B1)

# Folding can make eighteen characters of one. No real message grows to this.
_LONGEST_FOLDED = 200_000
_UNPLAIN = re.compile(r"[^a-z0-9\s]")
# Order, phone and card numbers say nothing of the queue, and must not be repeated in a reply.
_LONG_NUMBER = re.compile(r"\d{4,}")
_WORD = re.compile(r"\S{1,32}")
# Chinese and Japanese put no space between words: each character stands as one, and pairs join them.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA")


def words_of(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()[:_LONGEST_FOLDED]
    spaced = _UNPLAIN.sub(lambda match: _respelt(match[0]), folded)
    return _WORD.findall(_LONG_NUMBER.sub("####", spaced))


@lru_cache(maxsize=8192)
def _respelt(character: str) -> str:
    category = unicodedata.category(character)
    if character in "'’" or category == "Cf" or unicodedata.name(character, "").startswith("VARIATION"):
        return ""
    if category in ("So", "Sc") or unicodedata.name(character, "").startswith(_UNSPACED):
        return f" {character} "
    # Marks are kept: in Indian scripts they are the vowels.
    return character if category[0] in "LMN" else " "


@dataclass(frozen=True, eq=False)
class Bag:
    """The distinct tokens of each owner (a message, or a word), in order of owner."""

    owners: Ints
    keys: Keys
    # The words that each token is made of, as indexes into `Tokens.words`. A pair has two.
    first: Ints
    second: Ints

    @classmethod
    def of(cls, owners: Ints, keys: Keys, first: Ints, second: Ints) -> Bag:
        _, kept = np.unique(owners << 32 | keys, return_index=True)
        return cls(owners[kept], keys[kept], first[kept], second[kept])


@dataclass(frozen=True, eq=False)
class Tokens:
    messages: int
    # The distinct words of all the messages.
    words: list[str]
    # Owned by words.
    pieces: Bag
    # Owned by messages: words, neighbours in their order, and words near each other in either order.
    singles: Bag
    neighbours: Bag
    nearby: Bag


def tokenise(texts: Sequence[str]) -> Tokens:
    index: dict[str, int] = {}
    messages = [[index.setdefault(word, len(index)) for word in words_of(text)] for text in texts]
    words = list(index)
    owners, sequence = _flattened(messages)
    stems = _hashed([word[:_STEM] for word in words])

    at, to = _positions(owners, 1)
    left, right = sequence[at], sequence[to]
    neighbours = Bag.of(owners[at], stems[left] * _MIXER + stems[right], left, right)

    at, to = _positions(owners, _REACH)
    left, right = sequence[at], sequence[to]
    low, high = np.minimum(stems[left], stems[right]), np.maximum(stems[left], stems[right])
    nearby = Bag.of(owners[at], low * _MIXER + high, left, right)

    singles = Bag.of(owners, _hashed(words)[sequence], sequence, sequence)
    whose, pieces = _flattened([_pieces(word) for word in words])
    return Tokens(
        len(texts), words, Bag.of(whose, pieces.astype(np.uint32), whose, whose), singles, neighbours, nearby
    )


def batches(texts: Sequence[str], characters: int) -> Iterator[slice]:
    """Runs of messages of about so many characters, to bound the memory that their tokens take."""
    start = size = 0
    for end, text in enumerate(texts, start=1):
        size += 1 + len(text)
        if size >= characters or end == len(texts):
            yield slice(start, end)
            start, size = end, 0


def _pieces(word: str) -> list[int]:
    edged = f" {word} "
    return [crc32(edged[at : at + n].encode()) for n in _PIECE_LENGTHS for at in range(len(edged) - n + 1)]


def _hashed(words: Sequence[str]) -> Keys:
    return np.array([crc32(word.encode()) for word in words], np.uint32)


def _flattened(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Each item's list, and the items."""
    owners = np.repeat(np.arange(len(lists), dtype=np.int64), [len(items) for items in lists])
    return owners, np.fromiter(chain.from_iterable(lists), np.int64, len(owners))


def _positions(owners: Ints, reach: int) -> tuple[Ints, Ints]:
    """Every two positions in one message that are at most `reach` apart."""
    ahead = np.arange(len(owners))[:, None] + np.arange(1, reach + 1)
    at, step = np.nonzero(np.append(owners, [-1] * reach)[ahead] == owners[:, None])
    return at, at + step + 1
