"""What training noticed in the data, and what it did about it."""

from collections.abc import Callable
from dataclasses import dataclass

# Called with the name of the step, and the share of the whole run that is done.
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Finding:
    # Such as "leakage", "identifier", "separation", "collinearity", "outliers" or "rows dropped".
    kind: str
    noticed: str
    done: str
    columns: tuple[str, ...] = ()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def within(progress: Progress, start: float, end: float) -> Progress:
    """For a step that reports its own share, and takes up this part of the whole run."""
    return lambda step, share: progress(step, start + share * (end - start))
