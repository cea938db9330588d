"""The headline figures, with their intervals and baselines."""

import math
from collections.abc import Mapping

from app.core.columns import Floats
from app.core.metrics import Measure, interval
from app.training.report.blocks import Metric, Table


def measured(
    label: str, measure: Measure, truth: Floats, weights: Floats, predicted: Floats, **baselines: Floats
) -> Metric | None:
    """None where the figure has no value, as precision has none if nothing is flagged."""
    weighed = measure(predicted, truth)
    if not math.isfinite(value := weighed(weights)):
        return None
    others = {name: measure(baseline, truth)(weights) for name, baseline in baselines.items()}
    known = {name: other for name, other in others.items() if math.isfinite(other)}
    return Metric(label, value, *interval(weighed, weights), **known)


def metrics_table(metrics: Mapping[str, Metric], with_linear: bool) -> Table:
    columns = ["Measure", "This model", "95% interval", "Constant", "Plain linear"]
    rows = [
        [m.label, shown(m.value), f"{shown(m.low)} to {shown(m.high)}", shown(m.constant), shown(m.linear)]
        for m in metrics.values()
    ]
    width = len(columns) - (not with_linear)
    return Table(columns[:width], [row[:width] for row in rows])


def shown(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:#.4g}"


def percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"
