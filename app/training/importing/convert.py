"""From a user's joblib file to a model of ours that predicts the same."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from app.core.calibrating import Parcels, calibrate, segment_columns
from app.core.card import describe
from app.core.columns import Coded, Column, Columns, numbers
from app.core.model import Model, Unit
from app.core.provenance import Provenance
from app.errors import InvalidInput, ModelFileError, PlainscoreError
from app.training.census import describe_numbers
from app.training.importing.foreign import Foreign, Role, check_estimator, dissect, input_names, load
from app.training.importing.probes import prove
from app.training.importing.tabulate import Input, tabulate
from app.training.report.blocks import Paragraph, Report, RowCounts, Section
from app.training.tables import Table

_NO_AVERAGE = (
    "not an average order, as the model was imported without sample rows, "
    "but one with every number at zero and every category at no known level"
)


@dataclass(frozen=True)
class ImportOptions:
    role: Role
    features: tuple[str, ...] = ()
    positive: str | None = None
    unit: Unit = "days"
    # The sample's column of outcomes.
    target: str | None = None


def import_model(path: Path, options: ImportOptions, sample: Table | None = None) -> Model:
    try:
        # scikit-learn warns of unseen levels and of files from other releases. The proof settles both.
        with warnings.catch_warnings(action="ignore"):
            return _convert(load(path), options, sample)
    except (ModelFileError, AttributeError, ImportError, TypeError, ValueError) as error:
        cause = str(error)
        if not isinstance(error, PlainscoreError):
            cause = f"the installed scikit-learn cannot run it ({cause.strip().splitlines()[0]})"
        raise ModelFileError(f"{path.name} cannot be imported: {cause}") from error


def _convert(original: Any, options: ImportOptions, sample: Table | None) -> Model:
    if options.target and not sample:
        raise InvalidInput("--target names a column of the sample: give --sample too")
    check_estimator(original, options.role)
    target = sample.require(options.target) if sample and options.target else None
    header = [name for name in sample.names if name != target] if sample else []
    foreign = dissect(
        original, options.role, input_names(original, options.features, header), options.positive
    )
    inputs = [tabulate(name, signals) for name, signals in foreign.signals.items()]
    columns: Columns = {}
    if sample:
        inputs, columns = _sampled(inputs, sample, target if options.role == "delivery" else None)
    model = _assembled(foreign, inputs, columns, options)
    report = _report(model, prove(foreign, inputs, model))
    model = replace(model, provenance=replace(model.provenance, report=report.as_json()))
    if not columns:
        return model
    model = replace(model, total_spread=describe_numbers("total", model.totals(columns)))
    return _calibrated(model, columns, target) if target and target in columns else model


def _sampled(inputs: Sequence[Input], sample: Table, target: str | None) -> tuple[list[Input], Columns]:
    flags = [each.feature.kind == "number" and sample.kind(each.feature.name) == "boolean" for each in inputs]
    inputs = [
        replace(each, feature=replace(each.feature, kind="boolean")) if flag else each
        for each, flag in zip(inputs, flags, strict=True)
    ]
    kinds = {each.feature.name: each.feature.kind for each in inputs}
    columns = sample.read(kinds | {target: "number"} if target else kinds).columns
    for name, column in columns.items():
        if _is_empty(column):
            raise InvalidInput(f"the sample's column {name} is empty")
    return [each.described(columns[each.feature.name]) for each in inputs], columns


def _is_empty(column: Column) -> bool:
    return bool((column.codes < 0 if isinstance(column, Coded) else np.isnan(column)).all())


def _assembled(foreign: Foreign, inputs: Sequence[Input], columns: Columns, options: ImportOptions) -> Model:
    centres, terms = zip(*(each.centred(columns.get(each.feature.name)) for each in inputs), strict=True)
    rows = max(map(len, columns.values()), default=0)
    return Model(
        name=options.role,
        link="logit" if options.role == "fraud" else "identity",
        baseline=foreign.intercept + sum(centres),
        features=tuple(each.feature for each in inputs),
        terms=terms,
        provenance=Provenance("imported", options.target or options.role, rows),
        baseline_note="the average sample row" if rows else _NO_AVERAGE,
        passed_over=tuple(name for name in foreign.inputs if name not in foreign.signals),
        unit=options.unit,
    )


def _calibrated(model: Model, columns: Columns, target: str) -> Model:
    durations = numbers(columns[target])
    known = ~np.isnan(durations)
    categories = segment_columns(model.features, columns)
    parcels = Parcels(model.predict(columns), durations, known, np.ones(len(known)), categories)
    return replace(model, calibration=calibrate(parcels[known]))


def _report(model: Model, probes: int) -> Report:
    provenance = model.provenance
    proof = (
        f"Converted from scikit-learn. The tables and the original agreed on all {probes:,} probe rows. "
        "Nothing was trained, so accuracy was not measured."
    )
    sections = [
        Section("Conversion", [Paragraph(proof)]),
        Section("The model", [Paragraph(sentence) for sentence in describe(model).sentences]),
    ]
    rows = RowCounts(provenance.rows, provenance.rows, 0)
    return Report(
        f"Imported {model.name} model", model.name, "imported", provenance.target, rows, {}, [], sections
    )
