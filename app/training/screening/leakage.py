"""Columns that give the answer away, because they were filled in once it was known.

Strength alone is no proof: distance may all but settle a delivery time, and amount may separate
fraud. So a column leaks if it restates the target, or is strong and has a name that admits it.
"""

import numpy as np

from app.core.columns import Bools, Coded, Column, Floats, Ints
from app.core.metrics import auc
from app.training.findings import Finding
from app.training.screening import names
from app.training.screening.identifiers import OVERRULE

_SECONDS_IN_UNITS = np.array([0.001, 1, 60, 3_600, 86_400, 604_800])
_UNIT_FACTORS = np.unique(np.divide.outer(_SECONDS_IN_UNITS, _SECONDS_IN_UNITS[2:5]) ** -1)
# With fewer rows than this, an honest column may match the target by chance.
_ENOUGH_ROWS = 20


def of_fraud(name: str, column: Column, fraud: Floats) -> Finding | None:
    hindsight = names.is_hindsight(name)
    if not hindsight and min(fraud.sum(), (1 - fraud).sum()) < _ENOUGH_ROWS / 2:
        return None
    if _blanks_tell(_blank(column), fraud):
        return _leak(name, "gives the label away by whether it is blank")
    if names.is_measure(name):
        return None
    strength = _auc(_shares_among_others(_groups(column), fraud), fraud)
    if hindsight and not isinstance(column, Coded):
        ranking = _auc(np.nan_to_num(column), fraud)
        strength = max(strength, ranking, 1 - ranking)
    if strength >= (0.9 if hindsight else 0.98):
        return _leak(name, f"gives the label away: alone, it has an AUC of {strength:.3f}")
    return None


def of_duration(name: str, column: Column, durations: Floats, arrived: Bools) -> Finding | None:
    if names.is_hindsight(name) and not arrived.all() and (_blank(column) != arrived).mean() > 0.999:
        return _leak(name, "is filled in only once a parcel has arrived")
    usable = arrived & ~_blank(column)
    durations = durations[usable]
    if len(durations) < 3 or np.ptp(durations) == 0 or names.is_measure(name):
        return None
    if isinstance(column, Coded) or len(np.unique(column[usable])) == 2:
        tells = names.is_hindsight(name) and _splits(_groups(column[usable]), durations)
        return _leak(name, "sorts the rows by how long they took") if tells else None
    values = column[usable]
    agreement = abs(_rank_correlation(values, durations))
    suspect = names.is_hindsight(name) or names.is_duration(name)
    if (suspect or len(durations) >= _ENOUGH_ROWS) and _restates(values, durations, agreement):
        return _leak(name, "is the target over again, perhaps in another unit")
    needed = 0.7 if names.is_hindsight(name) else 0.98 if suspect else 0.9999
    if agreement >= needed and (names.is_hindsight(name) or len(durations) >= _ENOUGH_ROWS):
        return _leak(name, f"follows the target too closely: their rank correlation is {agreement:.3f}")
    return None


def _leak(name: str, how: str) -> Finding:
    return Finding(
        "leakage", f"{name} {how}. It is probably not known when the order is placed.", OVERRULE, (name,)
    )


def _blank(column: Column) -> Bools:
    return column.codes < 0 if isinstance(column, Coded) else np.isnan(column)


def _blanks_tell(blank: Bools, fraud: Floats) -> bool:
    """Whether the blank rows, or the filled ones, are all of the rarer class and a good part of it."""
    rarer = fraud == (fraud.mean() <= 0.5)
    count = int(rarer.sum())
    return any(
        rarer[side].sum() >= max(0.25 * count, 0.98 * int(side.sum()), min(10, count))
        for side in (blank, ~blank)
    )


def _groups(column: Column) -> Ints:
    """A category's levels. For a number: blank, its commonest value, and all the rest."""
    if isinstance(column, Coded):
        return column.codes + 1
    values, counts = np.unique(column, return_counts=True)
    return np.where(np.isnan(column), 0, 1 + (column == values[counts.argmax()]))


def _shares_among_others(groups: Ints, target: Floats) -> Floats:
    """Each row's group mean without the row itself, so that rare levels cannot flatter themselves."""
    sums, counts = np.bincount(groups, target), np.bincount(groups)
    means: Floats = (sums[groups] - target + target.mean()) / counts[groups]
    return means


def _auc(scores: Floats, fraud: Floats) -> float:
    return auc(scores, fraud)(np.ones(len(fraud)))


def _splits(groups: Ints, durations: Floats) -> bool:
    ranks = _ranks(durations)
    return bool(np.corrcoef(_shares_among_others(groups, ranks), ranks)[0, 1] > 0.4)


def _restates(values: Floats, durations: Floats, agreement: float) -> bool:
    """Equal to the target after a change of unit: nearly so throughout, exactly in most rows, or rounded."""
    if len(np.unique(durations)) < min(8, len(durations)) and agreement < 0.9999:
        return False  # Where parcels take 1, 2 or 3 days, an honest quote is often exactly right.
    positive = durations > 0
    ratios = values[positive] / durations[positive]
    if not len(ratios):
        return False
    factor = _UNIT_FACTORS[np.abs(np.median(ratios) / _UNIT_FACTORS - 1).argmin()]
    gaps = np.abs(ratios / factor - 1)
    close = (gaps < 1e-3).mean() > 0.8 or (np.median(gaps) < 0.02 and agreement > 0.99)
    return bool(close) or _rounds_to(durations * factor, values) or _rounds_to(values / factor, durations)


def _rounds_to(exact: Floats, whole: Floats) -> bool:
    matches = max((rounded(exact) == whole).mean() for rounded in (np.rint, np.floor, np.ceil))
    return len(np.unique(whole)) >= 5 and bool(matches > 0.98)


def _ranks(values: Floats) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[inverse]
    return ranks


def _rank_correlation(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1]) if np.ptp(first) else 0.0
