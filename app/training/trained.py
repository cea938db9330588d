"""What a training run hands back."""

from dataclasses import dataclass

from app.core.model import Model
from app.core.router import Router


@dataclass(frozen=True)
class Comparison:
    """Whether the new model beat the active one on rows that neither was trained on."""

    better: bool
    why: str

    @classmethod
    def unfair(cls, cause: str) -> Comparison:
        return cls(
            False,
            f"No fair comparison with the active model is possible: {cause}. "
            "To use the new version anyway, activate it, or train with activate=always.",
        )


@dataclass(frozen=True)
class Trained:
    model: Model | Router
    # None where there was no active model to compare with.
    comparison: Comparison | None = None
