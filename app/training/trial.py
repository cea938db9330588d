"""Fits on part of the rows and predicts the rest: the model asked for, beside its two baselines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.core.columns import Floats, Ints
from app.core.metrics import LOSSES, weighted_median
from app.core.model import Model
from app.core.provenance import Provenance
from app.training.dataset import Dataset
from app.training.examples import Chunks, Examples, Sums
from app.training.findings import Finding, Progress, within
from app.training.holdout import Holdout, choose_holdout
from app.training.learning import Learned, Recipe, learn, refit
from app.training.levelling import levelled_loss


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
    won = replace(trial, predicted=auto, recipe=recipe, learned=learned, fence=np.inf)
    (name, loss), held = LOSSES[recipe.task], examples[rows]
    weights = held.weights * held.has_arrived
    ours, theirs = (loss(p, held.target)(weights) for p in (auto, linear))
    if ours < theirs:
        return won
    noticed = f"Auto mode did not beat the plain model: its {name} was {ours:.4g} against {theirs:.4g}."
    if holdout.by_time:
        # A later period is slower or riskier as a whole. Which model happens to lie nearer its level is
        # one throw of a coin, however many rows it has, and the final fit sets the level anew.
        ours, theirs = (levelled_loss(recipe.task, p, held.target, weights) for p in (auto, linear))
        noticed += f" With each moved to that period's overall level, it was {ours:.4g} against {theirs:.4g}."
        if ours < theirs:
            done = (
                "Auto mode was kept: it tells orders apart better, and its level is set again from every row."
            )
            return replace(won, findings=(Finding("level", noticed, done),))
    return _fallen_back(trial, noticed)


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
    return weighted_median(examples.target, examples.weights * examples.has_arrived)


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
