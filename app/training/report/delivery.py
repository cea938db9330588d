"""The parts of a report that are about durations."""

from collections.abc import Callable

import numpy as np

from app.core import metrics
from app.core.columns import Floats
from app.core.model import Model
from app.core.percentiles import STANDARD
from app.training.examples import Examples
from app.training.report.accuracy import shown
from app.training.report.blocks import Paragraph, Plot, Section, Series, Table

MEASURES: dict[str, tuple[str, metrics.Measure]] = {
    "mae": ("Mean absolute error", metrics.mean_absolute_error),
    "rmse": ("Root mean squared error", metrics.root_mean_squared_error),
    "median_error": ("Median absolute error", metrics.median_absolute_error),
}

_RESIDUALS_LISTED = 10
_POINTS = 400
_BARS = 30


def promises(model: Model, held: Examples) -> list[Section]:
    if model.calibration is None:
        return [Section("Promises", [Paragraph("There are too few rows to support any percentile.")])]
    estimates, rows = model.predict(held.columns), []
    for name, coverage in STANDARD.items():
        average = float(model.calibration.percentiles(estimates, held.columns, coverage).mean())
        rows.append((name, f"{coverage:.0%}", "too few rows" if np.isnan(average) else shown(average)))
    by = f", and by {model.calibration.segment}" if model.calibration.segment else ""
    source = f"Percentiles come from the held-out errors. They differ by estimate{by}."
    table = Table(("Percentile", "Meant to be kept", f"Average promise ({model.unit})"), rows)
    return [Section("Promises", [Paragraph(source), table])]


def residuals(model: Model, examples: Examples, place: Callable[[int], str]) -> Section:
    """Over all the rows, not only those held out: these are the ones to look up."""
    estimates = model.predict(examples.columns)
    errors = examples.target - estimates
    largest = np.argsort(-np.abs(errors * examples.has_arrived), kind="stable")[:_RESIDUALS_LISTED]
    rows = [
        (place(row), shown(examples.target[row]), shown(estimates[row]), f"{errors[row]:+,.4g}")
        for row in largest
        if examples.has_arrived[row]
    ]
    return Section(
        "Largest residuals",
        [
            Paragraph(f"The training rows that the finished model misses by most, in {model.unit}."),
            Table(("Row", "Actual", "Estimate", "Residual"), rows),
        ],
    )


def error_plots(unit: str, durations: Floats, estimates: Floats) -> list[Plot]:
    step, errors = -(-len(durations) // _POINTS), durations - estimates
    ends = (estimates.min(), estimates.max())
    scatter = [
        Series.of("Held-out parcels", "points", estimates[::step], durations[::step]),
        Series.of("On time", "reference", ends, ends),
    ]
    counts, edges = np.histogram(errors.clip(*np.quantile(errors, [0.005, 0.995])).round(6), _BARS)
    bars = [Series.of("Held-out parcels", "bars", (edges[:-1] + edges[1:]) / 2, counts)]
    return [
        Plot("Actual against estimate", f"Estimate ({unit})", f"Actual ({unit})", scatter),
        Plot("Errors", f"Actual minus estimate ({unit})", "Parcels", bars),
    ]
