"""A model's loss on a period, had it known how slow or risky that period would be as a whole."""

import numpy as np

from app.core.columns import Floats
from app.core.links import answers
from app.core.metrics import log_loss, mean_absolute_error, weighted_median


def levelled_loss(task: str, predicted: Floats, truth: Floats, weights: Floats) -> float:
    """The least loss that one constant can bring: added to the log-odds, or to the duration or its log."""
    if task == "fraud":
        return log_loss(_at_the_true_rate(predicted, truth, weights), truth)(weights)
    moved = [predicted + weighted_median(truth - predicted, weights)]
    if (predicted > 0).all():
        moved.append(predicted * weighted_median(truth / predicted, weights * predicted))
    return min(mean_absolute_error(estimates, truth)(weights) for estimates in moved)


def _at_the_true_rate(probabilities: Floats, fraud: Floats, weights: Floats) -> Floats:
    bounded = probabilities.clip(1e-15, 1 - 1e-15)
    log_odds, low, high = np.log(bounded / (1 - bounded)), -40.0, 40.0
    while high - low > 1e-6:
        shift = (low + high) / 2
        too_high = weights @ (answers("logit", log_odds + shift) - fraud) > 0
        low, high = (low, shift) if too_high else (shift, high)
    return answers("logit", log_odds + low)
