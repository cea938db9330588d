"""Chooses the rows on which a model is measured, and keeps them out of its fit."""

from dataclasses import dataclass

import numpy as np

from app.core.columns import Bools, Floats, Ints
from app.training.examples import Examples
from app.training.row_hashes import Hashes, hash_rows

FOLDS = 5
# Below this, a fifth of the rows is too few to judge by, so each fifth takes its turn.
_ROWS_FOR_ONE_FOLD = 1_000
_ROWS_FOR_TIME = 50
_FEWEST_OF_A_CLASS = 3


@dataclass(frozen=True, eq=False)
class Holdout:
    # Each split marks the rows that one fit leaves out. There are none if the table is too small.
    splits: tuple[Bools, ...]
    method: str
    by_time: bool = False


def choose_holdout(examples: Examples, is_binary: bool) -> Holdout:
    classes = examples.target.astype(np.intp) if is_binary else np.zeros(len(examples), np.intp)
    arrived = examples.has_arrived
    if examples.times is not None and len(examples) >= _ROWS_FOR_TIME:
        latest = _latest(examples.times, arrived)
        if _is_usable(latest[arrived], classes[arrived]):
            return Holdout((latest,), f"the latest {latest.sum():,} rows, held out of the fit", by_time=True)
    folds = deal_folds(hash_rows(examples.columns), classes)
    splits = tuple(folds == fold for fold in range(FOLDS))
    if len(examples) >= _ROWS_FOR_ONE_FOLD and _is_usable(splits[0][arrived], classes[arrived]):
        return Holdout(splits[:1], f"{splits[0].sum():,} rows drawn at random and held out of the fit")
    if all(_has_each_class(classes[split & arrived], classes, 1) for split in splits):
        return Holdout(splits, f"all {len(examples):,} rows, each fifth held out in turn (cross-validation)")
    return Holdout((), "")


def deal_folds(hashes: Hashes, classes: Ints, folds: int = FOLDS) -> Ints:
    """Deals each class's rows round the folds, in an order that the file's own does not affect.

    Copies of a row stay together, or a model would be measured on rows that it had learned. A row
    that is common, as every row is in a table of a few yes-or-no columns, is no copy.
    """
    _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    order = np.lexsort((classes, groups))
    common = sizes[groups[order]] > max(5, 0.02 * len(hashes))
    starts = common | (np.diff(groups[order], prepend=-1) != 0)
    class_of_hand = np.maximum.reduceat(classes[order], np.flatnonzero(starts))
    fold_of_hand = np.argsort(np.argsort(class_of_hand, kind="stable")) % folds
    dealt = np.empty(len(hashes), np.intp)
    dealt[order] = fold_of_hand[np.cumsum(starts) - 1]
    return dealt


def _latest(times: Floats, arrived: Bools) -> Bools:
    """The latest fifth, as nearly as can be without parting rows that share a time."""
    moments, counts = np.unique(times[arrived], return_counts=True)
    from_here_on = np.cumsum(counts[::-1])[::-1]
    latest: Bools = times >= moments[np.abs(from_here_on - arrived.sum() / FOLDS).argmin()]
    return latest


def _is_usable(held: Bools, classes: Ints) -> bool:
    sides = (classes[held], classes[~held])
    share = float(held.mean())
    return 0.05 <= share <= 0.5 and all(_has_each_class(s, classes, _FEWEST_OF_A_CLASS) for s in sides)


def _has_each_class(some: Ints, classes: Ints, times: int) -> bool:
    return bool(np.bincount(some, minlength=classes.max() + 1).min() >= times)
