import numpy as np
import pytest

from app.core.links import answers
from app.core.metrics import log_loss
from app.training.levelling import levelled_loss

ONES = np.ones(4)


@pytest.mark.parametrize("truth", [[4, 5, 7, 11], [3, 6, 12, 24]])
def test_a_shift_or_a_factor_costs_a_duration_nothing(truth):
    assert levelled_loss("delivery", np.array([1.0, 2, 4, 8]), np.array(truth, float), ONES) == 0


def test_log_odds_are_moved_to_their_best_level():
    log_odds, fraud = np.array([-9.0, -8, -7, -5]), np.array([0.0, 1, 0, 1])
    best = min(log_loss(answers("logit", log_odds + c), fraud)(ONES) for c in np.linspace(0, 12, 1_201))
    assert levelled_loss("fraud", answers("logit", log_odds), fraud, ONES) == pytest.approx(best, abs=1e-5)
