"""Chooses a model's terms and fits their tables. docs/learning.md tells the method.

linear, remedies, descent      linear mode
auto, search, drift, sampling  auto mode's steps
derived, usual, crosses,       which terms are worth trying
  screening
grids, priors, drafting,       tables, their smoothness and their weights
  smoothing, polishing, hedging
purifying, centring            from weights to readable terms
design, losses, objective,     the solver, which sees only sums over rows
  hessian, newton
"""

from collections.abc import Sequence

from app.core.features import Feature
from app.training.examples import Chunks, Examples
from app.training.findings import Progress
from app.training.learning.auto import fit_auto
from app.training.learning.linear import fit_linear
from app.training.learning.recipe import Learned, Recipe

__all__ = ["Learned", "Recipe", "learn", "refit"]


def learn(features: Sequence[Feature], examples: Examples, recipe: Recipe, progress: Progress) -> Learned:
    """Rows with times must be in their order. `progress` is told the share of this call that is done."""
    if recipe.mode == "auto":
        return fit_auto(recipe, features, examples, progress)
    progress("Fitting the weights", 0.0)
    return fit_linear(recipe, features, examples)


def refit(
    learned: Learned, features: Sequence[Feature], examples: Examples, chunks: Chunks | None = None
) -> Learned:
    """Fit the chosen terms to more rows. With `chunks`, `examples` is a sample and every chunk counts."""
    return learned.again(features, examples, chunks)
