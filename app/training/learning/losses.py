"""How wrong a row's sum is. Each loss gives its value and first two derivatives, row by row."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from app.core.columns import Bools, Floats

# How much narrower than the logistic likelihood the robust loss is. Narrower is nearer to the median.
_SHARPNESS = 2.0
_LEAST_SCALE = 2e-3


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
        # The floor keeps X'WX invertible where a row's probability has rounded to 0 or 1.
        return Derivatives(softplus - target * totals, probability - target, np.maximum(curvature, 1e-14))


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


@dataclass(frozen=True)
class RobustLog:
    """The error of a log duration: squared within `width` of zero, absolute beyond. It aims at the median.

    With `gain` = 2 / `width` this is the log-logistic likelihood, in which a parcel on its way costs
    -log P(later than this). The curvature given is the expected one, which no outlier can sway.
    """

    # A shorter duration, such as zero, counts as this one.
    floor: float
    width: float
    gain: float
    curvature: float

    def errors(self, totals: Floats, target: Floats) -> Floats:
        return totals - np.log(np.maximum(target, self.floor))

    def at(self, totals: Floats, target: Floats, arrived: Bools | None) -> Derivatives:
        z = self.errors(totals, target) * (2 / self.width)
        too_early, share, _ = _softplus(-z)
        if arrived is None:
            loss, slope, curvature = too_early + z / 2, 0.5 - share, np.ones(len(z))
        else:
            loss = np.where(arrived, too_early + z / 2, too_early / 2)
            slope = np.where(arrived, 0.5 - share, -share / 2)
            curvature = np.where(arrived, 1.0, share)
        return Derivatives(self.gain * self.width * loss, 2 * self.gain * slope, self.curvature * curvature)

    def rescaled(
        self, totals: Floats, target: Floats, arrived: Bools | None, weights: Floats, used: float
    ) -> RobustLog:
        """The loss that suits these errors, when the fit has `used` that many degrees of freedom."""
        errors = self.errors(totals, target)
        if arrived is None:
            arrived = np.ones(len(errors), bool)
        landed = float(weights @ arrived)
        count = max(landed - used, landed / 4, 1e-9)
        # The logistic's scale s solves: the sum of error * d(loss)/d(error) = the number that arrived.
        scale = max(float(weights @ np.abs(errors)) / count / 1.4, _LEAST_SCALE)
        for _ in range(8):
            slope = np.tanh(errors / (2 * scale))
            moment = float(weights @ (errors * np.where(arrived, slope, (slope - 1) / 2))) / count
            scale = max((scale + moment) / 2, scale / 2, _LEAST_SCALE)
        if not arrived.all():
            return RobustLog(self.floor, 2 * scale, 1 / scale, 1 / (3 * scale**2))
        # A sharper loss is no likelihood. Scale it so that its curvature equals its slope's variance.
        width = 2 * scale / _SHARPNESS
        slopes = np.tanh(errors * np.sqrt(weights.sum() / count) / width)
        variance = float(np.clip(np.average(slopes**2, weights=weights), 0.2, 0.9))
        curvature = (1 - variance) / width
        return RobustLog(self.floor, width, curvature / variance, curvature**2 / variance)
