"""From labelled messages to a router: fit, calibrate on held-out messages, fit again on all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.core.columns import Bools, Floats, Ints
from app.core.provenance import Provenance
from app.core.router import Lexicon, Queue, Router, softmax
from app.core.tokens import tokenise
from app.training.findings import Progress
from app.training.support.design import PAIR_AMOUNT, unstacked
from app.training.support.softmax import DEFAULT_L2, Fit, Messages, fit

# The fit's margin makes scores too bold, so they are shrunk by the best of these factors.
_SHRINKAGES = np.linspace(0.3, 1.0, 15)
_USUAL_SHRINKAGE = 0.7
_FEWEST_TO_CALIBRATE = 30
# A message is unsure if its best score is below this share of a usual message's.
_SHARE_OF_USUAL_SCORE = 0.45
_MOST_SAMPLED = 5_000
_TELLING_WORDS = 8


@dataclass(frozen=True)
class Routers:
    # Fitted without the held-out messages, to be measured on them.
    trial: Router
    final: Router


def train_router(
    texts: Sequence[str],
    labels: Sequence[str],
    weights: Floats,
    held_out: Bools,
    text_column: str,
    provenance: Provenance,
    progress: Progress,
    l2: float | None = None,
) -> Routers:
    names = sorted(set(labels))
    index = {name: position for position, name in enumerate(names)}
    messages = Messages(
        texts, np.array([index[label] for label in labels]), weights / weights.mean(), len(names)
    )
    shares = np.bincount(messages.queues, weights) / weights.sum()
    queues = tuple(map(Queue, names, shares.tolist(), strict=True))
    l2 = DEFAULT_L2 if l2 is None else l2

    def router(fitted: Fit, shrinkage: float, least_score: float) -> Router:
        vocabularies = fitted.vocabularies
        tables = unstacked(fitted.weights, vocabularies.tabled)
        factors = (shrinkage, shrinkage * PAIR_AMOUNT, shrinkage * PAIR_AMOUNT)
        pieces, neighbours, nearby = (
            Lexicon(vocabulary, table * factor)
            for vocabulary, table, factor in zip(vocabularies.tabled, tables, factors, strict=True)
        )
        return Router(
            provenance, text_column, queues, vocabularies.singles, pieces, neighbours, nearby, least_score
        )

    progress("Weighing words", 0.2)
    trial = fit(messages[np.flatnonzero(~held_out)], l2)
    progress("Calibrating", 0.55)
    enough = bool(held_out.sum() >= _FEWEST_TO_CALIBRATE)
    checked = messages[_sample(held_out if enough else ~held_out)]
    scores = router(trial, 1.0, 0.0).scores(checked.texts)
    shrinkage = _best_shrinkage(scores, checked) if enough else _USUAL_SHRINKAGE
    least_score = _SHARE_OF_USUAL_SCORE * shrinkage * float(np.median(scores.max(axis=1)))
    progress("Weighing words on every row", 0.6)
    final = router(fit(messages, l2, trial) if held_out.any() else trial, shrinkage, least_score)
    return Routers(
        router(trial, shrinkage, least_score), _with_telling_words(final, messages[_sample(weights > 0)])
    )


def _sample(rows: Bools) -> Ints:
    return np.flatnonzero(rows)[:: 1 + rows.sum() // _MOST_SAMPLED]


def _best_shrinkage(scores: Floats, messages: Messages) -> float:
    right = np.arange(len(scores)), messages.queues
    losses = [-messages.weights @ np.log(softmax(factor * scores)[right]) for factor in _SHRINKAGES]
    return float(_SHRINKAGES[np.argmin(losses)])


def _with_telling_words(router: Router, messages: Messages) -> Router:
    """For the card: the words that did most for each queue in its own messages.

    A word of a single message, such as a customer's name, is never listed.
    """
    tokens = tokenise(messages.texts)
    singles, effects = tokens.singles, router.word_effects(tokens)
    cells = singles.first, messages.queues[singles.owners]
    work, uses = np.zeros_like(effects), np.zeros_like(effects)
    np.add.at(work, cells, router.singles.amounts(singles).values * effects[cells])
    np.add.at(uses, cells, 1)
    work[uses < 2] = 0
    queues = []
    for queue, by_word in zip(router.queues, work.T, strict=True):
        best = np.argsort(-by_word, kind="stable")[:_TELLING_WORDS]
        queues.append(
            replace(queue, telling_words=tuple(tokens.words[word] for word in best if by_word[word] > 0))
        )
    return replace(router, queues=tuple(queues))
