"""A scikit-learn model from a joblib file, seen as an intercept and one weighted sum for each input."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import joblib
import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline

from app.core.columns import level_key
from app.errors import InvalidInput, ModelFileError
from app.training.importing.steps import Signal, through
from app.training.targets import find_label

Role = Literal["fraud", "delivery"]

_ESTIMATORS: dict[Role, tuple[type, ...]] = {
    "fraud": (LogisticRegression,),
    "delivery": (LinearRegression, Ridge),
}


@dataclass(frozen=True, eq=False)
class Foreign:
    original: Any
    # Every column that it takes, in order.
    inputs: tuple[str, ...]
    # For fraud, the column of `predict_proba` that means fraud.
    fraud_column: int | None
    intercept: float
    # For each input that is used, what reaches the estimator, times the estimator's weight.
    signals: dict[str, list[Signal]]


def load(path: Path) -> Any:
    """Unpickling can run code: `path` must be a file that the operator trusts."""
    with path.open("rb") as file:
        try:
            return joblib.load(file)
        except ModuleNotFoundError as error:
            raise ModelFileError(f"it needs the package {error.name}, which is not installed here") from error
        except AttributeError as error:
            raise ModelFileError(f"it holds a class or function that is unknown here: {error}") from error
        except Exception as error:  # A broken pickle can raise anything.
            raise ModelFileError("it is empty, cut short, damaged or not a joblib file") from error


def dissect(original: Any, role: Role, names: Sequence[str], positive: str | None) -> Foreign:
    *steps, estimator = _unnested(original)
    signals = [Signal(position) for position in range(len(names))]
    for step in steps:
        signals = through(step, signals)
    fraud_column = _fraud_column(estimator, positive) if role == "fraud" else None
    # A LogisticRegression's weights give the log-odds of its second class.
    sign = -1.0 if fraud_column == 0 else 1.0
    by_input = defaultdict(list)
    for signal, weight in zip(signals, np.ravel(estimator.coef_).tolist(), strict=True):
        by_input[signal.input].append(signal.scaled(sign * weight))
    used = {names[position]: by_input[position] for position in sorted(by_input)}
    return Foreign(original, tuple(names), fraud_column, sign * np.ravel(estimator.intercept_).item(), used)


def check_estimator(original: Any, role: Role) -> None:
    estimator = _unnested(original)[-1]
    kind = type(estimator).__name__
    if type(estimator) not in _ESTIMATORS[role]:
        wanted = " or ".join(each.__name__ for each in _ESTIMATORS[role])
        raise ModelFileError(f"it holds a {kind}, and a {role} model must be scikit-learn's {wanted}")
    if not hasattr(estimator, "coef_"):
        raise ModelFileError(f"its {kind} has not been fitted")
    if (outputs := math.prod(estimator.coef_.shape[:-1])) > 1:
        what = "classes, not two" if role == "fraud" else "targets, not one"
        raise ModelFileError(f"its {kind} has {outputs} {what}")


def input_names(original: Any, given: Sequence[str], header: Sequence[str]) -> tuple[str, ...]:
    """Those given, else those that it was fitted with, else a sample's header, else x0, x1 and so on."""
    first = _unnested(original)[0]
    count, own = first.n_features_in_, list(getattr(first, "feature_names_in_", ()))
    if given and set(given) == set(own):
        return tuple(own)
    if given and not len(given) == len(set(given)) == count:
        raise InvalidInput(f"the model takes {count} columns: --features must name each once, in its order")
    if header and not given and not own and len(header) != count:
        raise InvalidInput(
            f"the model takes {count} unnamed columns: name them with --features, in its order"
        )
    return tuple(given or own or header or (f"x{position}" for position in range(count)))


def _unnested(original: Any) -> list[Any]:
    if type(original) is not Pipeline:
        return [original]
    return [
        inner for _, step in original.steps if step not in (None, "passthrough") for inner in _unnested(step)
    ]


def _fraud_column(estimator: LogisticRegression, positive: str | None) -> int:
    classes = [str(label) for label in estimator.classes_.tolist()]
    positives = find_label("the model's target", classes, positive).positives
    return [level_key(label) in positives for label in classes].index(True)
