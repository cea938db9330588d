"""Fits on part of the rows and predicts the rest: the model asked for, beside its two baselines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.core.columns import Floats, Ints
from app.core.metrics import LOSSES
from app.core.model import Model
from app.core.provenance import Provenance
from app.training.dataset import Dataset
from app.training.examples import Chunks, Examples, Sums
from app.training.findings import Finding, Progress, within
from app.training.holdout import Holdout, choose_holdout
from app.training.learning import Learned, Recipe, learn, refit


@dataclass(frozen=True, eq=False)
class Trial:
    holdout: Holdout
    # The dataset's held-out rows, and what was predicted for them without having seen them.
    rows: Ints
    predicted: Floats
    linear: Floats
    constant: Floats
    # What won, and its fit where there was a single hold-out.
    recipe: Recipe
    learned: Learned | None
    # The winner is fitted to durations up to this.
    fence: float
    findings: tuple[Finding, ...]


def run_trial(dataset: Dataset, recipe: Recipe, progress: Progress) -> Trial:
    examples = dataset.examples
    holdout = choose_holdout(examples, is_binary=recipe.task == "fraud")
    rows = np.concatenate([np.arange(0), *map(np.flatnonzero, holdout.splits)])
    constant = np.concatenate(
        [np.empty(0), *(np.full(s.sum(), _constant(examples[~s], recipe)) for s in holdout.splits)]
    )
    # Auto mode promises that one lost parcel moves nothing, and must keep that even when it falls back.
    plain, fence = replace(recipe, mode="linear"), dataset.fence if recipe.mode == "auto" else np.inf
    share = 0.15 if recipe.mode == "auto" else 1.0
    linear, learned = _predict_held_out(dataset, holdout, plain, fence, within(progress, 0, share))
    trial = Trial(holdout, rows, linear, linear, constant, plain, learned, fence, ())
    if recipe.mode == "linear":
        return trial
    if not holdout.splits:
        return _fallen_back(trial, "There are too few rows to show that auto mode beats the plain model.")

    auto, learned = _predict_held_out(dataset, holdout, recipe, np.inf, within(progress, share, 1))
    (name, loss), held = LOSSES[recipe.task], examples[rows]
    ours, theirs = (loss(p, held.target)(held.weights * held.has_arrived) for p in (auto, linear))
    if ours < theirs:
        return replace(trial, predicted=auto, recipe=recipe, learned=learned, fence=np.inf)
    return _fallen_back(
        trial, f"Auto mode did not beat the plain model: its {name} was {ours:.4g} against {theirs:.4g}."
    )


def final_fit(dataset: Dataset, trial: Trial, chunks: Chunks | None, progress: Progress) -> Learned:
    """The trial's winner, on every row."""
    examples = _up_to(trial.fence, dataset.examples)
    learned = trial.learned or learn(dataset.features, examples, trial.recipe, progress)
    if trial.learned is None and chunks is None:
        return learned
    return refit(learned, dataset.features, examples, chunks and _Fenced(chunks, trial.fence))


def _fallen_back(trial: Trial, noticed: str) -> Trial:
    return replace(trial, findings=(Finding("plain model", noticed, "This is the plain linear model."),))


def _predict_held_out(
    dataset: Dataset, holdout: Holdout, recipe: Recipe, fence: float, progress: Progress
) -> tuple[Floats, Learned | None]:
    predictions, learned, count = [np.empty(0)], None, len(holdout.splits)
    for done, split in enumerate(holdout.splits):
        examples = _up_to(fence, dataset.examples[~split])
        learned = learn(
            dataset.features, examples, recipe, within(progress, done / count, (done + 1) / count)
        )
        provenance = Provenance(recipe.mode, "", len(examples))
        model = Model(
            recipe.task, learned.link, learned.baseline, dataset.features, learned.terms, provenance
        )
        predictions.append(model.predict(dataset.examples[split].columns))
    return np.concatenate(predictions), learned if count == 1 else None


def _constant(examples: Examples, recipe: Recipe) -> float:
    """The best single answer: the share of fraud, or the median duration."""
    if recipe.task == "fraud":
        return float(np.average(examples.target, weights=examples.weights))
    weights = examples.weights * examples.has_arrived
    return float(np.quantile(examples.target, 0.5, weights=weights, method="inverted_cdf"))


def _up_to(fence: float, examples: Examples) -> Examples:
    inside = examples.target <= fence
    return examples if inside.all() else examples[inside]


@dataclass(frozen=True)
class _Fenced:
    chunks: Chunks
    fence: float

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        return self.chunks.total(partial(_measure_up_to, self.fence, measure))


def _measure_up_to(fence: float, measure: Callable[[Examples], Sums], examples: Examples) -> Sums:
    return measure(_up_to(fence, examples))
