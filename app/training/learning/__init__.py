"""Chooses a model's terms and fits their tables."""

from collections.abc import Sequence

from app.core.features import Feature
from app.training.examples import Chunks, Examples
from app.training.findings import Progress
from app.training.learning.linear import fit_linear
from app.training.learning.recipe import Learned, Recipe

__all__ = ["Learned", "Recipe", "learn", "refit"]


def learn(features: Sequence[Feature], examples: Examples, recipe: Recipe, progress: Progress) -> Learned:
    """`progress` is told the share of this call that is done."""
    progress("Fitting the weights", 0.0)
    return fit_linear(recipe, features, examples)


def refit(
    learned: Learned, features: Sequence[Feature], examples: Examples, chunks: Chunks | None = None
) -> Learned:
    """Fit the chosen terms to more rows. With `chunks`, `examples` is a sample and every chunk counts."""
    return learned.again(features, examples, chunks)
