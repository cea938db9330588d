"""From a model's sum to its answer: a probability, or a duration."""

import math
from typing import Literal

import numpy as np

from app.core.columns import Floats

Link = Literal["logit", "identity", "log"]

# exp() overflows a float just past 709.
_LARGEST_EXPONENT = 700.0


def multiplier(effect: float) -> float:
    return math.exp(effect if effect < _LARGEST_EXPONENT else _LARGEST_EXPONENT)


def answer(link: Link, total: float) -> float:
    if link == "logit":
        return 1.0 / (1.0 + multiplier(-total))
    return multiplier(total) if link == "log" else total


def answers(link: Link, totals: Floats) -> Floats:
    if link == "logit":
        return 1.0 / (1.0 + np.exp(np.minimum(-totals, _LARGEST_EXPONENT)))
    return np.exp(np.minimum(totals, _LARGEST_EXPONENT)) if link == "log" else totals
