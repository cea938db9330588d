import numpy as np
import pytest

from app.training.learning.losses import LogLoss, RobustLog, Squares

TOTALS, TARGET = np.linspace(-4, 4, 20), np.arange(20) % 2.0
ARRIVED = np.arange(20) % 3 > 0


def numerical(loss, part, arrived):
    above, below = (getattr(loss.at(TOTALS + step, TARGET, arrived), part) for step in (1e-6, -1e-6))
    return (above - below) / 2e-6


@pytest.mark.parametrize("arrived", [None, ARRIVED])
@pytest.mark.parametrize("loss", [LogLoss(), Squares(0.7), RobustLog(0.1, 0.5, 3.0, 2.0)])
def test_slopes_match_numerical_derivatives(loss, arrived):
    assert loss.at(TOTALS, TARGET, arrived).slope == pytest.approx(numerical(loss, "loss", arrived), abs=1e-6)


@pytest.mark.parametrize("loss", [LogLoss(), Squares(0.7)])
def test_curvatures_match_numerical_derivatives(loss):
    assert loss.at(TOTALS, TARGET, ARRIVED).curvature == pytest.approx(
        numerical(loss, "slope", ARRIVED), abs=1e-6
    )
