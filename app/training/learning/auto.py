"""Auto mode: choose the terms on part of the rows, then fit them to all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from app.core.columns import Floats
from app.core.features import Feature
from app.core.terms import Term
from app.training.examples import Chunks, Examples
from app.training.findings import Finding, Progress
from app.training.learning import drift
from app.training.learning.centring import cell_masses, centred
from app.training.learning.declarations import Wishes, listed, shape_key
from app.training.learning.drafting import Drafter
from app.training.learning.hedging import hedged
from app.training.learning.objective import Batch
from app.training.learning.polishing import polished
from app.training.learning.purifying import purified
from app.training.learning.recipe import Learned, Recipe
from app.training.learning.sampling import WeighedChunks, Weighing, split, thinned
from app.training.learning.search import Search, held_out_losses, holds_later
from app.training.learning.smoothing import Draft, Fit, smooth
from app.training.learning.usual import as_served, with_labels

# Terms are chosen, and their smoothness set, on at most this many rows. The weights use every row.
_ROWS_TO_CHOOSE_ON = 30_000
_ROWS_TO_SMOOTH_ON = 50_000
_KNOTS_TO_CHOOSE_WITH, _KNOTS = 16, 32
# A column's curve is dropped when the rows give it a smaller log Bayes factor than this.
_LEAST_EVIDENCE = 0.0


@dataclass(frozen=True, eq=False)
class Choice:
    recipe: Recipe
    draft: Draft
    # As a share of the rows. None where old rows count as much as new.
    half_life: float | None


def fit_auto(recipe: Recipe, features: Sequence[Feature], examples: Examples, progress: Progress) -> Learned:
    choice = _choose(recipe, features, examples, progress)
    progress("Fitting the tables", 0.85)
    return _fit(choice, features, examples, None)


def _choose(recipe: Recipe, features: Sequence[Feature], examples: Examples, progress: Progress) -> Choice:
    progress("Fitting a curve to each column", 0.0)
    wishes, fraud = Wishes.of(recipe, features), recipe.task == "fraud"
    sample, _ = thinned(examples, fraud, _ROWS_TO_CHOOSE_ON)
    weighing = Weighing.of(sample, fraud)
    weighed, (early, late) = weighing(sample), split(sample)
    rows, held_out = weighed[early], weighed[late]
    features = [*features, drift.CLOCK] if weighing.clock else features
    drafter = Drafter(features, rows, wishes, fraud, _KNOTS_TO_CHOOSE_WITH)
    start = drafter.first_draft(wishes.starting_shapes(features))
    every_row = with_labels(examples, fraud).columns
    draft = Search(drafter, held_out, every_row, recipe.max_crosses).run(start, progress)
    return Choice(recipe, draft, _half_life(draft, rows, held_out, fraud) if weighing.clock else None)


def _half_life(draft: Draft, rows: Examples, later: Examples, fraud: bool) -> float | None:
    batch = Batch.of(draft.design, later)

    def losses(half_life: float | None) -> Floats:
        fit = smooth(draft, Weighing.of(rows, fraud, half_life)(rows), turns=2)
        return held_out_losses(draft, batch, fit.draft.weights)

    chosen, least = None, losses(None)
    for half_life in drift.HALF_LIVES:
        tried = losses(half_life)
        if not holds_later(least - tried):
            break
        chosen, least = half_life, tried
    return chosen


def _fit(choice: Choice, features: Sequence[Feature], examples: Examples, chunks: Chunks | None) -> Learned:
    wishes, fraud = Wishes.of(choice.recipe, features), choice.recipe.task == "fraud"
    weighing = Weighing.of(examples, fraud, choice.half_life)
    rows = weighing(examples)
    fitted = [*features, drift.CLOCK] if weighing.clock else features
    drafter = Drafter(fitted, rows, wishes, fraud, _KNOTS)

    sample, chances = thinned(rows, fraud, _ROWS_TO_SMOOTH_ON)
    fit = smooth(drafter.carried_over(choice.draft), sample, turns=4)
    choice = replace(choice, draft=fit.draft)
    draft = smooth(_without_idle_curves(fit, wishes), sample, turns=2).draft
    if chunks is not None or len(sample) < len(rows):
        draft = polished(
            draft, sample, chances, rows, None if chunks is None else WeighedChunks(chunks, weighing)
        )

    if fraud and len(sample) == len(rows):
        draft = hedged(draft, wishes.starting_shapes(fitted), rows)

    # The average row is the average by the user's own weights.
    plain = Weighing(fraud, (1.0, 1.0), weighing.clock, None)
    tables = [part.block.table(part.weights) for part in draft.parts]
    blocks = list(map(as_served, draft.design.blocks))
    blocks, tables = purified(blocks, tables, plain(thinned(examples, False, _ROWS_TO_SMOOTH_ON)[0]))
    masses = cell_masses(blocks, plain(examples), None if chunks is None else WeighedChunks(chunks, plain))
    baseline, terms = centred(draft.intercept - weighing.log_odds_shift, blocks, tables, masses)
    shift = sum(
        drift.forecast(term.effects(rows.columns), fraud) for term in terms if term.name == drift.CLOCK.name
    )
    terms = tuple(term for term in terms if term.name != drift.CLOCK.name)
    findings = (*(_separation(terms, sample) if fraud else ()), *_findings(choice, features, terms, shift))
    return Learned("logit" if fraud else "log", baseline + shift, terms, findings, partial(_fit, choice))


def _without_idle_curves(fit: Fit, wishes: Wishes) -> Draft:
    """Declared terms stay, and so do the curves that crosses will be purified into."""
    shapes = [part.block.shape for part in fit.draft.parts]
    needed = {
        *map(shape_key, wishes.declared),
        *(shape_key((s,)) for shape in shapes if len(shape) > 1 for s in shape),
    }
    stays = [
        shape_key(shape) in needed or fit.evidence(index) > _LEAST_EVIDENCE
        for index, shape in enumerate(shapes)
    ]
    return replace(fit.draft, parts=tuple(compress(fit.draft.parts, stays)))


def _separation(terms: Sequence[Term], rows: Examples) -> Iterator[Finding]:
    fraud = rows.target > 0
    for term in terms:
        effects = term.effects(rows.columns)
        if effects[fraud].min(initial=np.inf) > effects[~fraud].max(initial=-np.inf):
            noticed = f"{term.name} alone separates the two classes, which would make weights infinite."
            yield Finding(
                "separation", noticed, "Its table was shrunk, which keeps it finite.", term.features
            )


def _findings(
    choice: Choice, features: Sequence[Feature], terms: Sequence[Term], shift: float
) -> tuple[Finding, ...]:
    findings = []
    used = {name for term in terms for name in term.features}
    if idle := tuple(feature.name for feature in features if feature.name not in used):
        noticed = f"No effect was found for {listed(idle)}."
        findings.append(
            Finding("no effect", noticed, "They are accepted in requests, and change no score.", idle)
        )
    if abs(shift) > 0.02:
        what = "the odds of fraud" if choice.recipe.task == "fraud" else "durations"
        noticed = (
            f"For the same kind of order, {what} have lately been {np.exp(shift):.2f} times their average."
        )
        findings.append(Finding("drift", noticed, "The baseline was set to the recent level."))
    if choice.half_life:
        done = f"Older rows count for less: by half for about each {choice.half_life:.0%} of the history."
        findings.append(
            Finding("recency", "Recent rows predicted later ones better than old rows did.", done)
        )
    if choice.recipe.l2 or choice.recipe.solver != "newton":
        noticed = "The options l2 and solver apply to linear models."
        findings.append(
            Finding("options", noticed, "Auto mode set each term's penalty itself, by Newton's method.")
        )
    return tuple(findings)
