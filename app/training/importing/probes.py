"""Proves a conversion: the original and the tables must predict the same for made-up orders."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.core.columns import Coded, Column, Floats
from app.core.model import Model
from app.errors import ModelFileError
from app.training.importing.foreign import Foreign
from app.training.importing.tabulate import Input, level_text

_FEWEST_PROBES = 600
# An encoder may give a dense row for each probe, so the widest categories are sampled.
_MOST_CELLS = 20_000_000
_MISSING_SHARE = 0.1
# Wide enough for a model fitted in single precision.
_TOLERANCE = 1e-6


def prove(foreign: Foreign, inputs: Sequence[Input], model: Model) -> int:
    """Returns the number of probes."""
    rng, sizes = np.random.default_rng(0), [len(each.table) for each in inputs]
    count = max(_FEWEST_PROBES, min(2 * max(sizes), _MOST_CELLS // sum(sizes)))
    theirs: dict[str, NDArray[Any]] = {name: np.zeros(count) for name in foreign.inputs}
    ours: dict[str, Column] = {}
    for each in inputs:
        theirs[each.feature.name], ours[each.feature.name] = _probes(each, count, rng)

    totals, answers = _original_predictions(foreign, list(theirs.values()))
    size = 1 + abs(model.baseline) + np.sum(np.abs(list(model.contributions(ours).values())), axis=0)
    gaps = np.maximum(np.abs(totals - model.totals(ours)), np.abs(answers - model.predict(ours)))
    if not (gaps <= _TOLERANCE * size).all():
        raise ModelFileError(f"its tables would not predict as it does (a probe is off by {gaps.max():.3g})")
    return count


def _probes(each: Input, count: int, rng: np.random.Generator) -> tuple[NDArray[Any], Column]:
    """One column for both sides: every kind of value that the original takes."""
    feature, encoding = each.feature, each.encoding
    if encoding is None:
        # Mostly of a size that moves the sum by about 1, so that no feature drowns another.
        numbers = rng.normal(size=count) * rng.choice([0, 1, 1, 1, 100], count) / (abs(each.table[-1]) or 1)
        if not feature.required:
            numbers[rng.random(count) < _MISSING_SHARE] = np.nan
        return numbers, numbers

    values = list(encoding.levels)
    spelt: list[Any] = [level_text(level) if feature.kind == "category" else level for level in values]
    if encoding.takes_unseen and feature.kind == "category":
        unseen = max(values) + ("?" if isinstance(values[0], str) else 1)
        values, spelt = [unseen, *values], [level_text(unseen), *spelt]
    if not feature.required:
        values, spelt = [encoding.blank, *values], [None, *spelt]
    choices = np.concatenate([[0, 1 % len(values)], np.resize(rng.permutation(len(values)), count - 2)])
    choices = rng.permutation(choices)
    column = Coded.of(spelt) if feature.kind == "category" else np.array(spelt, float)
    textual = any(level is None or isinstance(level, str) for level in values)
    return np.array(values, object if textual else float)[choices], column[choices]


def _original_predictions(foreign: Foreign, columns: Sequence[NDArray[Any]]) -> tuple[Floats, Floats]:
    """The sums and the answers."""
    original = foreign.original
    rows: Any = np.column_stack(columns)
    if hasattr(original, "feature_names_in_"):
        # As objects, so that a NaN among texts stays one, as it would in pandas.
        rows = pl.DataFrame(
            pl.Series(name, column.tolist(), pl.Object if column.dtype == object else pl.Float64)
            for name, column in zip(original.feature_names_in_, columns, strict=True)
        )
    if foreign.fraud_column is None:
        durations = np.ravel(original.predict(rows))
        return durations, durations
    log_odds = original.decision_function(rows) * (1 if foreign.fraud_column else -1)
    return log_odds, original.predict_proba(rows)[:, foreign.fraud_column]
