"""Follows a pipeline's input columns through its steps to the weights of its estimator.

Every step that is understood acts on each column alone. So each column that reaches the estimator is a
straight function of one input, and is carried along as a `Signal` in place of data.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

from app.errors import ModelFileError

# Among a signal's levels, any that the encoder did not meet.
UNSEEN = object()


@dataclass(frozen=True, eq=False)
class Encoding:
    """What an encoder knows of an input."""

    levels: tuple[Any, ...]
    takes_unseen: bool
    # How the encoder knows a missing value: None or NaN.
    blank: float | None


@dataclass(frozen=True, eq=False)
class Signal:
    """`offset + slope * x`, where x is the input, or with `levels` is 1 for those levels and 0 for others."""

    input: int
    offset: float = 0.0
    slope: float = 1.0
    # The value where the input is missing: NaN until a step fills it. Before an encoder it may be a level.
    missing: Any = math.nan
    # How the step that fills it knows a missing value: None or NaN.
    blank: float | None = math.nan
    levels: frozenset[Any] | None = None
    encoding: Encoding | None = None

    def scaled(self, factor: float, shift: float = 0.0) -> Signal:
        offset, missing = self.offset * factor + shift, float(self.missing) * factor + shift
        return replace(self, offset=offset, slope=self.slope * factor, missing=missing)


Signals = list[Signal]


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def through(step: Any, signals: Signals) -> Signals:
    if step is None or step == "passthrough":
        return signals
    if step == "drop" or not signals:
        return []
    # Exact types only: a subclass may do anything.
    if type(step) not in _STEPS:
        raise ModelFileError(
            f"its step {type(step).__name__} cannot be converted; the steps that can are SimpleImputer, "
            "OneHotEncoder, StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler and ColumnTransformer"
        )
    if getattr(step, "clip", False):
        raise ModelFileError(f"its step {type(step).__name__}(clip=True) cannot be converted")
    return _STEPS[type(step)](step, signals)


def _pipeline(pipeline: Pipeline, signals: Signals) -> Signals:
    for _, step in pipeline.steps:
        signals = through(step, signals)
    return signals


def _by_column(step: ColumnTransformer, signals: Signals) -> Signals:
    # The only place where scikit-learn keeps names, masks, slices and selectors resolved to positions.
    positions, weights = step._transformer_to_input_indices, step.transformer_weights or {}
    return [
        signal.scaled(weights[name]) if name in weights else signal
        for name, part, _ in step.transformers_
        for signal in through(part, [signals[position] for position in positions[name]])
    ]


def _function(step: FunctionTransformer, signals: Signals) -> Signals:
    """A fitted ColumnTransformer holds "passthrough" as one of these with no function."""
    if step.func is not None:
        raise ModelFileError("its step FunctionTransformer cannot be converted")
    return signals


def _rescaled(signals: Signals, centre: Any, scale: Any, shift: Any = 0.0) -> Signals:
    """(x - centre) / scale + shift."""
    settings = np.array(np.broadcast_arrays(centre, scale, shift), float).reshape(3, -1)
    by_column = np.broadcast_to(settings.T, (len(signals), 3)).tolist()
    return [signal.scaled(1 / s, b - c / s) for signal, (c, s, b) in zip(signals, by_column, strict=True)]


def _standard(step: StandardScaler, signals: Signals) -> Signals:
    return _rescaled(signals, step.mean_ if step.with_mean else 0, step.scale_ if step.with_std else 1)


def _robust(step: RobustScaler, signals: Signals) -> Signals:
    return _rescaled(
        signals, step.center_ if step.with_centering else 0, step.scale_ if step.with_scaling else 1
    )


def _impute(step: SimpleImputer, signals: Signals) -> Signals:
    if not is_blank(step.missing_values):
        raise ModelFileError(
            f"its step SimpleImputer(missing_values={step.missing_values!r}) cannot be converted"
        )
    filled = [
        replace(signal, missing=statistic, blank=step.missing_values) if is_blank(signal.missing) else signal
        for signal, statistic in zip(signals, step.statistics_.tolist(), strict=True)
        if not is_blank(statistic)  # The imputer drops a column that held no value.
    ]
    marked = [signals[position] for position in step.indicator_.features_] if step.add_indicator else []
    return filled + [Signal(s.input, slope=0.0, missing=float(is_blank(s.missing))) for s in marked]


def _one_hot(step: OneHotEncoder, signals: Signals) -> Signals:
    return [output for position, signal in enumerate(signals) for output in _encoded(step, position, signal)]


def _encoded(step: OneHotEncoder, position: int, signal: Signal) -> Iterator[Signal]:
    if (signal.offset, signal.slope, signal.levels) != (0, 1, None):
        raise ModelFileError("its OneHotEncoder reads a column that was scaled or encoded before")
    known = _levels(step.categories_[position])
    blanks = [level for level in known if is_blank(level)]
    levels = tuple(level for level in known if not is_blank(level))
    filled = not is_blank(signal.missing)
    blank = blanks[-1] if blanks and not filled else signal.blank
    encoding = Encoding(levels, step.handle_unknown != "error", blank)
    # What the encoder takes a missing input for: an imputer's level, its own blank, or an unseen level.
    stand_in, takes_missing = signal.missing if filled else blank, filled or bool(blanks)
    if filled and stand_in not in levels:
        stand_in, takes_missing = UNSEEN, encoding.takes_unseen
    for group in _groups(step, position, known):
        missing = float(stand_in in group) if takes_missing else math.nan
        yield Signal(signal.input, missing=missing, levels=group, encoding=encoding)


def _groups(step: OneHotEncoder, position: int, known: list[Any]) -> list[frozenset[Any]]:
    """The levels that switch on each of an input's columns. Infrequent levels share the last."""
    pooled = getattr(step, "infrequent_categories_", None)
    rare = frozenset(() if pooled is None or pooled[position] is None else _levels(pooled[position]))
    groups = [frozenset([level]) for level in known if level not in rare]
    if rare:
        groups.append(rare | {UNSEEN} if step.handle_unknown in ("infrequent_if_exist", "warn") else rare)
    dropped = None if step.drop_idx_ is None else step.drop_idx_[position]
    return groups if dropped is None else [group for group in groups if known[dropped] not in group]


def _levels(categories: Any) -> list[Any]:
    """NaN is found in a set only as the very same object."""
    return [math.nan if level is not None and is_blank(level) else level for level in categories.tolist()]


_STEPS: dict[type, Callable[[Any, Signals], Signals]] = {
    Pipeline: _pipeline,
    ColumnTransformer: _by_column,
    FunctionTransformer: _function,
    SimpleImputer: _impute,
    OneHotEncoder: _one_hot,
    StandardScaler: _standard,
    RobustScaler: _robust,
    MinMaxScaler: lambda step, signals: _rescaled(signals, 0, 1 / step.scale_.astype(float), step.min_),
    MaxAbsScaler: lambda step, signals: _rescaled(signals, 0, step.scale_),
}
