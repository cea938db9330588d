"""What to learn, and what was learned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from app.core.features import Feature
from app.core.links import Link
from app.core.terms import Term
from app.training.examples import Chunks, Examples
from app.training.findings import Finding


@dataclass(frozen=True)
class Recipe:
    task: Literal["fraud", "delivery"]
    mode: Literal["auto", "linear"] = "auto"
    # Linear mode. `l2` is scikit-learn's `alpha` for Ridge, and 1 / `C` for LogisticRegression.
    l2: float = 0.0
    solver: Literal["newton", "sgd"] = "newton"
    # For sgd. A batch of 0 rows is the full batch; without a rate, one is chosen to suit the batch.
    batch_size: int = 256
    learning_rate: float | None = None
    epochs: int = 500
    # Terms as text: see `declarations`.
    declare: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    # Columns whose effect may only rise, or only fall, as their value grows.
    rising: tuple[str, ...] = ()
    falling: tuple[str, ...] = ()
    # How many crosses auto mode may add to the declared ones.
    max_crosses: int = 12


@dataclass(frozen=True, eq=False)
class Learned:
    link: Link
    baseline: float
    terms: tuple[Term, ...]
    findings: tuple[Finding, ...]
    # Fits the same choice of terms to other rows.
    again: Callable[[Sequence[Feature], Examples, Chunks | None], Learned]
