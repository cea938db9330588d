import numpy as np
import pytest
from sklearn import metrics as reference

from app.core import metrics

RANDOM = np.random.default_rng(0)
SCORES, WEIGHTS = RANDOM.uniform(0.05, 0.95, 400).round(1).clip(0.05, 0.95), RANDOM.uniform(0.1, 3, 400)
TRUTH = (RANDOM.random(400) < SCORES).astype(float)


@pytest.mark.parametrize(
    ("ours", "theirs", "scores"),
    [
        (metrics.auc, reference.roc_auc_score, SCORES),
        (metrics.average_precision, reference.average_precision_score, SCORES),
        (metrics.log_loss, reference.log_loss, SCORES),
        (metrics.precision, reference.precision_score, SCORES >= 0.5),
        (metrics.recall, reference.recall_score, SCORES >= 0.5),
        (metrics.mean_absolute_error, reference.mean_absolute_error, SCORES),
        (metrics.root_mean_squared_error, reference.root_mean_squared_error, SCORES),
        (metrics.median_absolute_error, reference.median_absolute_error, SCORES),
    ],
)
def test_weighted_figures_with_ties_equal_scikit_learns(ours, theirs, scores):
    assert ours(SCORES, TRUTH)(WEIGHTS) == pytest.approx(theirs(TRUTH, scores, sample_weight=WEIGHTS))


def test_the_interval_of_a_mean_is_about_two_standard_errors_each_way():
    low, high = metrics.interval(metrics.mean_of(TRUTH), np.ones(400))
    assert low < TRUTH.mean() < high
    assert high - low == pytest.approx(2 * 1.96 * TRUTH.std() / 20, rel=0.15)
