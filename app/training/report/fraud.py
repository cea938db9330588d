"""The parts of a report that are about probabilities."""

import numpy as np

from app.core import metrics
from app.core.columns import Floats
from app.training.examples import Examples
from app.training.report.accuracy import percent
from app.training.report.blocks import Paragraph, Plot, Section, Series, Table

MEASURES: dict[str, tuple[str, metrics.Measure]] = {
    "auc": ("AUC", metrics.auc),
    "average_precision": ("Average precision", metrics.average_precision),
    "log_loss": ("Log-loss", metrics.log_loss),
    "precision": ("Precision at 0.5", metrics.precision),
    "recall": ("Recall at 0.5", metrics.recall),
}

_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_POINTS = 100


def sections(held: Examples, probabilities: Floats) -> list[Section]:
    return [_thresholds(held, probabilities), _calibration(held, probabilities)]


def _thresholds(held: Examples, probabilities: Floats) -> Section:
    fraud, weights = held.target, held.weights

    def shares(threshold: float) -> tuple[float, float, float, float]:
        flagged = metrics.mean_of((probabilities >= threshold).astype(float))
        precision = metrics.precision(probabilities, fraud, threshold)(weights)
        return flagged(weights), flagged(weights * fraud), flagged(weights * (1 - fraud)), precision

    table = Table(
        ("Threshold", "Orders held", "Fraud caught", "Good orders held", "Held orders that are fraud"),
        [(f"{threshold:g}", *map(percent, shares(threshold))) for threshold in _THRESHOLDS],
    )
    # Denser among the highest scores, where thresholds are set.
    cuts = np.unique(np.quantile(probabilities, 1 - np.linspace(0, 1, _POINTS) ** 2, method="lower"))[::-1]
    _, caught, good_held, precision = np.array([shares(cut) for cut in cuts]).T
    roc = [Series.of("This model", "line", [0, *good_held], [0, *caught]), _diagonal("Chance", 1)]
    precise = [Series.of("This model", "line", caught, precision)]
    return Section(
        "What each threshold would catch and hold",
        [
            table,
            Plot("ROC curve", "Share of good orders held", "Share of fraud caught", roc),
            Plot("Precision and recall", "Share of fraud caught", "Share of held that are fraud", precise),
        ],
    )


def _calibration(held: Examples, probabilities: Floats) -> Section:
    bands = np.searchsorted(_THRESHOLDS, probabilities, side="right")
    bounds, rows, points = (0, *_THRESHOLDS, 1), [], []
    for band in np.unique(bands):
        inside = bands == band
        said, found = (
            metrics.mean_of(values)(held.weights * inside) for values in (probabilities, held.target)
        )
        rows.append(
            (f"{bounds[band]:g} to {bounds[band + 1]:g}", f"{inside.sum():,}", percent(said), percent(found))
        )
        points.append((said, found))
    series = [Series.of("This model", "points", *np.array(points).T), _diagonal("Perfect", np.max(points))]
    return Section(
        "Calibration",
        [
            Paragraph("Of the orders given a probability of 20%, about a fifth should turn out to be fraud."),
            Table(("Probability", "Orders", "Fraud expected", "Fraud found"), rows),
            Plot("Calibration", "Fraud expected", "Fraud found", series),
        ],
    )


def _diagonal(name: str, end: float) -> Series:
    return Series.of(name, "reference", (0, end), (0, end))
