"""How wrong a row's sum is. Each loss gives its value and first two derivatives, row by row."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from app.core.columns import Bools, Floats


class Derivatives(NamedTuple):
    loss: Floats
    slope: Floats
    curvature: Floats


class Loss(Protocol):
    def at(self, totals: Floats, target: Floats, arrived: Bools | None) -> Derivatives: ...


def _softplus(z: Floats) -> Derivatives:
    """log(1 + e^z), whose slope is the sigmoid."""
    small = np.exp(-np.abs(z))
    large_share = 1.0 / (1.0 + small)
    small_share = small * large_share
    sigmoid = np.where(z > 0, large_share, small_share)
    return Derivatives(np.maximum(z, 0.0) + np.log1p(small), sigmoid, large_share * small_share)


@dataclass(frozen=True)
class LogLoss:
    def at(self, totals: Floats, target: Floats, arrived: Bools | None) -> Derivatives:
        softplus, probability, curvature = _softplus(totals)
        return Derivatives(softplus - target * totals, probability - target, curvature)


@dataclass(frozen=True)
class Squares:
    """Half the squared error. A parcel on its way costs -spread² log P(later than this), as in Tobit."""

    spread: float = 1.0

    def at(self, totals: Floats, target: Floats, arrived: Bools | None) -> Derivatives:
        errors = totals - target
        loss, slope, curvature = errors**2 / 2, errors, np.ones(len(errors))
        if arrived is not None and not arrived.all():
            from scipy.special import log_ndtr

            z = errors[~arrived] / self.spread
            log_later = log_ndtr(z)
            hazard = np.exp(-(z**2) / 2 - log_later) / np.sqrt(2 * np.pi)
            loss[~arrived] = -(self.spread**2) * log_later
            slope[~arrived] = -self.spread * hazard
            curvature[~arrived] = np.clip(hazard * (hazard + z), 0.0, 1.0)
        return Derivatives(loss, slope, curvature)
