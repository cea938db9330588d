"""The report of a fraud or delivery model."""

from collections.abc import Sequence

import numpy as np

from app.core.axes import Line
from app.core.metrics import LOSSES
from app.core.model import Model
from app.training.dataset import Dataset
from app.training.findings import Finding, counted
from app.training.intake import Intake
from app.training.report import delivery, fraud
from app.training.report.accuracy import measured, metrics_table, shown
from app.training.report.blocks import (
    Block,
    Metric,
    Paragraph,
    Report,
    RowCounts,
    Section,
    Table,
    findings_section,
)
from app.training.targets import Target
from app.training.trial import Trial

_TERMS_LISTED = 25
_SCALES = {"logit": "log-odds", "log": "log of the duration", "identity": "duration"}


def write_report(
    model: Model,
    intake: Intake,
    target: Target,
    dataset: Dataset,
    trial: Trial,
    of_the_fit: Sequence[Finding],
) -> Report:
    metrics = _metrics(model, dataset, trial)
    findings = [
        *_no_better_than_a_constant(model, metrics),
        *intake.findings,
        *dataset.findings,
        *_outliers(dataset, trial),
        *trial.findings,
        *of_the_fit,
    ]
    sections = [
        _summary(model, intake, target, dataset),
        _accuracy(model, dataset, trial, metrics),
        findings_section(findings),
        _terms(model, dataset),
    ]
    held = dataset.examples[trial.rows]
    if model.name == "delivery":
        sections += delivery.promises(model, held)
        sections.append(
            delivery.residuals(
                model, dataset.examples, lambda row: dataset.rows.place(row, intake.file_names)
            )
        )
    elif metrics:
        sections += fraud.sections(held, trial.predicted)
    title = f"{model.name.capitalize()} model for {target.name}"
    counts = RowCounts(intake.count, dataset.count, len(held))
    return Report(title, model.name, model.provenance.mode, target.name, counts, metrics, findings, sections)


def _no_better_than_a_constant(model: Model, metrics: dict[str, Metric]) -> list[Finding]:
    name, _ = LOSSES[model.name]
    loss = next((metric for metric in metrics.values() if metric.label.lower() == name), None)
    if loss is None or loss.constant is None or loss.value <= loss.constant:
        return []
    noticed = (
        f"On held-out rows the model's {name} is {shown(loss.value)}, "
        f"and that of one answer for every order is {shown(loss.constant)}."
    )
    done = "Check the target before you rely on this model. More rows or fewer columns may help."
    return [Finding("worse than a constant", noticed, done)]


def _outliers(dataset: Dataset, trial: Trial) -> list[Finding]:
    if trial.recipe.mode == "auto":
        done = "Kept. The robust loss of auto mode gives such rows little say."
    elif np.isfinite(trial.fence):
        done = "Left out of the fit, which they would have pulled."
    else:
        done = "Kept: the textbook model fits every row. Auto mode would not be pulled by them."
    return dataset.outliers.findings("outliers", done)


def _summary(model: Model, intake: Intake, target: Target, dataset: Dataset) -> Section:
    sentences = [
        f"Trained in {model.provenance.mode} mode on {dataset.count:,} of the {intake.count:,} rows read,",
        f"with {counted(len(model.features), 'feature')} and {counted(len(model.terms), 'term')}.",
        target.meaning,
    ]
    if dataset.spool is not None:
        sentences.append(
            f"Terms were chosen and measured on a random sample of {len(dataset.examples):,} rows; "
            "weights, ranges and levels come from every row."
        )
    return Section("Summary", [Paragraph(" ".join(sentences))])


def _metrics(model: Model, dataset: Dataset, trial: Trial) -> dict[str, Metric]:
    if not len(trial.rows):
        return {}
    held = dataset.examples[trial.rows]
    weights, measures = (
        held.weights * held.has_arrived,
        (fraud if model.name == "fraud" else delivery).MEASURES,
    )
    found = {
        key: measured(
            label,
            measure,
            held.target,
            weights,
            trial.predicted,
            constant=trial.constant,
            linear=trial.linear,
        )
        for key, (label, measure) in measures.items()
    }
    return {key: metric for key, metric in found.items() if metric is not None}


def _accuracy(model: Model, dataset: Dataset, trial: Trial, metrics: dict[str, Metric]) -> Section:
    if not metrics:
        return Section("Accuracy", [Paragraph("There are too few rows to hold any out, so it is not known.")])
    held = dataset.examples[trial.rows]
    method = f"Measured on {trial.holdout.method}. The model was then fitted again to every row."
    if model.name == "delivery":
        method += f" Errors are in {model.unit}."
    if not held.has_arrived.all():
        method += " They leave out parcels that had not arrived, and so understate slow deliveries."
    blocks: list[Block] = [Paragraph(method), metrics_table(metrics, with_linear=trial.recipe.mode == "auto")]
    if model.name == "delivery":
        blocks += delivery.error_plots(
            model.unit, held.target[held.has_arrived], trial.predicted[held.has_arrived]
        )
    return Section("Accuracy", blocks)


def _terms(model: Model, dataset: Dataset) -> Section:
    if not model.terms:
        return Section("Terms", [Paragraph("No feature helped, so every order gets the same answer.")])
    sizes = [float(np.abs(term.effects(dataset.examples.columns)).mean()) for term in model.terms]
    ranked = sorted(zip(sizes, model.terms, strict=True), key=lambda pair: -pair[0])[:_TERMS_LISTED]
    rows = [
        (term.name, shown(size), f"{term.table[-1]:.6g}" if [*map(type, term.axes)] == [Line] else "table")
        for size, term in ranked
    ]
    which = "The" if len(ranked) == len(sizes) else f"The {len(ranked)} largest"
    text = f"{which} terms, by how far they move the {_SCALES[model.link]} of an average row."
    return Section("Terms", [Paragraph(text), Table(("Term", "Average effect", "Weight"), rows)])
