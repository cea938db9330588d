"""The report of a support router."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.core.columns import Floats
from app.core.metrics import interval, mean_of
from app.core.router import Router, Routings
from app.training.findings import Finding, counted
from app.training.report.accuracy import metrics_table, percent
from app.training.report.blocks import (
    Metric,
    Paragraph,
    Plot,
    Report,
    RowCounts,
    Section,
    Series,
    Table,
    findings_section,
)

_CONFUSIONS_LISTED = 10


def write_report(
    router: Router,
    routings: Routings,
    truth: list[str],
    weights: Floats,
    rows_read: int,
    findings: Sequence[Finding],
) -> Report:
    """`routings` are the answers for the held-out messages, whose real queues are `truth`."""
    provenance = router.provenance
    summary = (
        f"Trained on {provenance.rows:,} of the {counted(rows_read, 'row')} read, to send the message in "
        f"{router.text_column} to one of {len(router.labels):,} queues."
    )
    metrics: dict[str, Metric] = {}
    measured = [
        Section("Accuracy", [Paragraph("There are too few rows to hold any out, so it is not known.")])
    ]
    if truth:
        right = np.equal(routings.labels, truth).astype(float)
        commonest = max(router.queues, key=lambda queue: queue.share).label
        constant = mean_of((np.array(truth) == commonest).astype(float))(weights)
        accuracy = mean_of(right)
        metrics["accuracy"] = Metric("Accuracy", accuracy(weights), *interval(accuracy, weights), constant)
        measured = [_accuracy(metrics, routings, right, weights), _confusions(routings.labels, truth)]
    sections = [
        Section("Summary", [Paragraph(summary)]),
        measured[0],
        findings_section(findings),
        *measured[1:],
    ]
    counts = RowCounts(rows_read, provenance.rows, len(truth))
    title = f"Support model for {provenance.target}"
    return Report(title, "support", provenance.mode, provenance.target, counts, metrics, findings, sections)


def _accuracy(metrics: dict[str, Metric], routings: Routings, right: Floats, weights: Floats) -> Section:
    method = (
        f"Measured on {counted(len(right), 'message')} drawn at random and held out of the fit. "
        "The model was then fitted again to every row."
    )
    unsure = (
        f"{percent(mean_of(routings.unsure.astype(float))(weights))} were marked unsure. "
        f"Of the others, {percent(mean_of(right)(weights * ~routings.unsure))} went to the right queue."
    )
    surest_first = np.argsort(-routings.probabilities, kind="stable")
    routed = np.cumsum(weights[surest_first])
    accuracy, step = np.cumsum((weights * right)[surest_first]) / routed, -(-len(right) // 100)
    series = Series.of(
        "This model", "line", (routed / routed[-1])[step - 1 :: step], accuracy[step - 1 :: step]
    )
    plot = Plot("Routing only the surest messages", "Share of messages routed", "Accuracy", [series])
    return Section(
        "Accuracy", [Paragraph(method), metrics_table(metrics, with_linear=False), Paragraph(unsure), plot]
    )


def _confusions(answers: list[str], truth: list[str]) -> Section:
    slips = Counter(pair for pair in zip(truth, answers, strict=True) if pair[0] != pair[1])
    rows = [(*pair, f"{count:,}") for pair, count in slips.most_common(_CONFUSIONS_LISTED)]
    table = Table(("Belongs to", "Sent to", "Messages"), rows)
    return Section(
        "Queues most often confused", [table if rows else Paragraph("None, among the held-out messages.")]
    )
