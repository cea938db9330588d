"""Fits a model to plain columns, without the file reading and the report around it."""

import pickle
from dataclasses import dataclass

import numpy as np

from app.core.columns import Coded
from app.core.features import Feature
from app.core.links import answers
from app.training.examples import Examples
from app.training.learning import Recipe, learn


def columns_from(values):
    arrays = {name: np.asarray(column) for name, column in values.items()}
    return {
        name: Coded.of(a.tolist()) if a.dtype.kind in "OU" else a.astype(float) for name, a in arrays.items()
    }


def features_of(columns):
    return [_feature(name, column) for name, column in columns.items()]


def _feature(name, column):
    if isinstance(column, Coded):
        counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.labels))
        order = [index for index in np.argsort(-counts, kind="stable") if counts[index]]
        return Feature(
            name,
            "category",
            missing_share=float((column.codes < 0).mean()),
            levels=tuple(column.labels[index] for index in order),
            shares=tuple(counts[order] / max(counts.sum(), 1)),
        )
    present = column[~np.isnan(column)]
    low, high = (present.min(), present.max()) if len(present) else (None, None)
    return Feature(name, "number", missing_share=1 - len(present) / len(column), low=low, high=high)


def examples_from(values, target, weights=None, times=None, arrived=None):
    weights = np.ones(len(target)) if weights is None else np.asarray(weights, float)
    return Examples(columns_from(values), np.asarray(target, float), weights, times, arrived)


def fit(task, mode, values, target, weights=None, times=None, arrived=None, **options):
    examples = examples_from(values, target, weights, times, arrived)
    return learn(features_of(examples.columns), examples, Recipe(task, mode, **options), lambda *_: None)


def totals(learned, values):
    columns = columns_from(values)
    start = np.full(len(next(iter(columns.values()))), learned.baseline)
    return sum((term.effects(columns) for term in learned.terms), start)


def predict(learned, values):
    return answers(learned.link, totals(learned, values))


def term(learned, name):
    return next(term for term in learned.terms if term.name == name)


@dataclass
class Pieces:
    """Chunks that count their passes, and pickle each measure as a cluster would."""

    examples: Examples
    rows: int
    passes: int = 0

    def total(self, measure):
        self.passes += 1
        measure = pickle.loads(pickle.dumps(measure))
        starts = range(0, len(self.examples), self.rows)
        parts = [measure(self.examples[start : start + self.rows]) for start in starts]
        return tuple(sum(sums) for sums in zip(*parts, strict=True))
