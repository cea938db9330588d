"""The textbook form of a model whose tables are straight: an intercept, and weights in the user's units."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from app.core.axes import MISSING, OTHER, Axis, Knots, Levels
from app.core.card_tables import Features, can_be_missing
from app.core.model import Model

_AT_ZERO, _SLOPE = 1, 2


class _Regressor(NamedTuple):
    """A column of the textbook regression. Its weight is a signed sum of slots. The constant has no name."""

    name: str
    slots: tuple[tuple[int, float], ...]


def linear_weights(model: Model, features: Features) -> tuple[float, dict[str, float]] | tuple[None, None]:
    """The model's sum is the intercept plus each weight times its value. A curve has no such form.

    "country=DE" and "age is missing" are 1 or 0. A missing number counts as 0.
    """
    if any(isinstance(axis, Knots) for term in model.terms for axis in term.axes):
        return None, None
    weights: defaultdict[str, float] = defaultdict(float, {"": model.baseline})
    for term in model.terms:
        for factors in product(*(_regressors(axis, features) for axis in term.axes)):
            names = [factor.name for factor in factors if factor.name]
            weight = float(_difference(term.table, factors))
            if weight or len(term.axes) == 1:
                weights[" × ".join(names)] += weight
    return weights.pop(""), dict(weights)


def _difference(table: Any, factors: Sequence[_Regressor]) -> Any:
    for factor in factors:
        table = sum(sign * table[slot] for slot, sign in factor.slots)
    return table


def _regressors(axis: Axis, features: Features) -> list[_Regressor]:
    name = axis.source.name
    constant = OTHER if isinstance(axis, Levels) else _AT_ZERO

    def indicator(label: str, slot: int) -> _Regressor:
        return _Regressor(label, ((slot, 1.0), (constant, -1.0)))

    regressors = [_Regressor("", ((constant, 1.0),))]
    if isinstance(axis, Levels):
        levels = zip(axis.levels, axis.slots, strict=True)
        regressors += [indicator(f"{name}={level}", slot) for level, slot in levels if slot != OTHER]
    else:
        regressors.append(_Regressor(name, ((_SLOPE, 1.0),)))
    if can_be_missing(axis.source, features):
        regressors.append(indicator(f"{name} is missing", MISSING))
    return regressors
