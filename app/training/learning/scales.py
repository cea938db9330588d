"""The two scales that a duration may be fitted on."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from app.core.columns import Floats
from app.core.links import Link


@dataclass(frozen=True)
class LogScale:
    """Effects multiply: a slow carrier takes a third longer, whatever the distance."""

    link: ClassVar[Link] = "log"
    unit: ClassVar[float] = 1.0
    # A shorter duration, such as zero, counts as this one.
    floor: float

    def of(self, durations: Floats) -> Floats:
        return np.log(np.maximum(durations, self.floor))


@dataclass(frozen=True)
class EvenScale:
    """Effects add: customs take two days, whatever the distance."""

    link: ClassVar[Link] = "identity"
    # Counted in usual durations, effects are of the same size as on the log scale, and suit the same priors.
    unit: float

    def of(self, durations: Floats) -> Floats:
        return durations / self.unit


Scale = LogScale | EvenScale


def scales_for(durations: Floats) -> tuple[LogScale, EvenScale]:
    positive = durations[durations > 0] if (durations > 0).any() else np.full(1, 1e-6)
    usual = float(np.median(positive))
    return LogScale(max(float(positive.min()) / 2, usual / 100)), EvenScale(usual)
