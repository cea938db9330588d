"""From files to a model and its report."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from app.core.calibrating import Parcels, at_the_latest_pace, calibrate, relevelled, segment_columns
from app.core.model import SECONDS, Model
from app.core.percentiles import Calibration
from app.core.provenance import Provenance
from app.core.router import Router
from app.errors import InvalidInput
from app.training.census import describe_numbers
from app.training.cluster import ClusterChunks, connect
from app.training.comparison import compare
from app.training.cut_short import find_cut, is_whole
from app.training.dataset import Dataset, prepare
from app.training.examples import Chunks
from app.training.findings import Progress, within
from app.training.intake import take_in
from app.training.learning import Learned, Recipe
from app.training.report.tabular import write_report
from app.training.roles import Roles, assign_roles
from app.training.spool import LocalChunks
from app.training.tables import Table, open_table
from app.training.targets import find_target
from app.training.train_support import train_support
from app.training.trained import Trained
from app.training.trial import Trial, final_fit, run_trial
from app.training_options import TrainingOptions

if TYPE_CHECKING:
    from distributed import Client


def train(
    paths: Sequence[Path],
    options: TrainingOptions,
    progress: Progress = lambda step, share: None,
    active: Model | Router | None = None,
    *,
    scheduler: str | None = None,
    most_bytes: int | None = None,
) -> Trained:
    """`most_bytes` limits the files' size once decompressed. `scheduler` is a Dask cluster's address."""
    table = open_table(paths, options, most_bytes)
    # BLAS on one thread adds in one order, so that the model does not depend on the machine's cores.
    with threadpool_limits(1):
        if options.model == "support":
            if scheduler:
                raise InvalidInput("--scheduler applies to fraud and delivery, not to support")
            return train_support(table, options, progress, active if isinstance(active, Router) else None)
        with connect(scheduler) if scheduler else nullcontext() as client:
            return _train(table, options, progress, active if isinstance(active, Model) else None, client)


def _train(
    table: Table, options: TrainingOptions, progress: Progress, active: Model | None, client: Client | None
) -> Trained:
    # 1. Read the table, setting aside identifiers and card numbers.
    roles = assign_roles(table, options)
    intake = take_in(table, roles, within(progress, 0, 0.15))

    # 2. Find the target, set aside what gives it away, and describe the features.
    target = find_target(intake, roles, options)
    cut = find_cut(intake.sample.columns, roles, target, options)
    dataset = prepare(intake, roles, target, cut, within(progress, 0.15, 0.2))
    segments = _segments(table, dataset, options.segment)

    # 3. Learn without the held-out rows, and keep the plain model unless it is beaten on them.
    trial = run_trial(dataset, _recipe(options), within(progress, 0.2, 0.8))

    # 4. Fit the winner to every row. Its percentiles come from the held-out errors.
    progress("Fitting to every row", 0.8)
    learned = final_fit(dataset, trial, _chunks(dataset, trial, client), within(progress, 0.8, 0.95))
    model = _assemble(learned, dataset, trial, roles, table.names, options)
    if model.name == "delivery":
        model = replace(model, calibration=_calibration(model, dataset, trial, segments))

    # 5. Report, and compare with the active model.
    progress("Writing the report", 0.95)
    report = write_report(model, intake, target, dataset, trial, learned.findings)
    model = replace(model, provenance=replace(model.provenance, report=report.as_json()))
    return Trained(model, compare(model, active, table, dataset, trial) if active else None)


def _chunks(dataset: Dataset, trial: Trial, client: Client | None) -> Chunks | None:
    chunks = dataset.spool or [dataset.examples]
    if client is not None:
        return ClusterChunks(client, chunks)
    # Auto mode stops short of the exact optimum, so it must take the same last steps as on a cluster.
    return LocalChunks(chunks) if dataset.spool or trial.recipe.mode == "auto" else None


def _recipe(options: TrainingOptions) -> Recipe:
    assert options.model != "support"
    return Recipe(options.model, **options.model_dump(include=set(Recipe.__annotations__), exclude_none=True))


def _assemble(
    learned: Learned,
    dataset: Dataset,
    trial: Trial,
    roles: Roles,
    names: Sequence[str],
    options: TrainingOptions,
) -> Model:
    hashes, origins = dataset.hashes, {feature.name: feature.origin for feature in dataset.features}
    model = Model(
        name=trial.recipe.task,
        link=learned.link,
        baseline=learned.baseline,
        features=dataset.features,
        terms=learned.terms,
        provenance=Provenance(
            trial.recipe.mode,
            roles.target,
            dataset.count,
            row_hashes=hashes.hashes,
            hash_ceiling=hashes.ceiling,
        ),
        time_column=roles.calendar,
        passed_over=tuple(
            name for name in names if origins.get(name) != "request" and name != roles.calendar
        ),
        counters=tuple(counter for counter in roles.counters if counter.name in origins),
        unit=options.unit,
    )
    return replace(model, total_spread=describe_numbers("total", model.totals(dataset.examples.columns)))


def _segments(table: Table, dataset: Dataset, segment: str | None) -> list[str]:
    """The categories by which delivery percentiles may differ."""
    categories = list(segment_columns(dataset.features, dataset.examples.columns))
    if segment is None:
        return categories
    if (name := table.require(segment)) not in categories:
        raise InvalidInput(f"--segment must name a category that is learned from, and {name} is not one")
    return [name]


def _calibration(model: Model, dataset: Dataset, trial: Trial, segments: list[str]) -> Calibration | None:
    held = dataset.examples[trial.rows]
    categories = segment_columns((f for f in dataset.features if f.name in segments), held.columns)
    parcels = Parcels(trial.predicted, held.target, held.has_arrived, held.weights, categories)
    calibration = calibrate(parcels)
    if calibration is None or not trial.holdout.by_time:
        return calibration
    # The final fit has taken in the latest period's drift, which these errors must not add again.
    parcels = replace(parcels, estimates=model.predict(held.columns))
    calibration = relevelled(calibration, parcels)
    # The last orders give the present pace only if they are known to hold their slow parcels too.
    if model.time_column is None or held.times is None or not held.has_arrived.all():
        return calibration
    whole = is_whole(held.times, held.target * SECONDS[model.unit])
    return at_the_latest_pace(calibration, parcels, held.times) if whole else calibration
