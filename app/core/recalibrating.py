"""Brings a calibration up to date from recent orders. The service and `replay` both call this.

A parcel with no arrival counts as "at least this late" only as far as that can be believed:
it must be known to have shipped, and the shop must be reporting its arrivals.
"""

from dataclasses import dataclass, replace

import numpy as np

from app.core.calibrating import (
    ARRIVALS_IN_A_HALF_LIFE,
    LOST_AFTER,
    Parcels,
    adjust,
    error_at,
    errors_of,
    from_arrivals,
    shifted,
    slow_durations,
    widths_only,
    with_bands,
)
from app.core.columns import Bools, Floats
from app.core.percentiles import Calibration

# Below this many parcels, or this many arrivals among them, the training hold-out stands.
FEWEST_FOLLOWED, FEWEST_ARRIVALS = 50, 25
# A small shop looks back past its window for this many parcels; a large one samples this many.
FEWEST_PARCELS, MOST_PARCELS = 2_000, 20_000
# In multiples of the usual order's 95th percentile: how far to look back, after how long an order
# counts half, and how often to look again.
_WINDOW, _HALF_LIFE, _INTERVAL = 6.0, 0.12, 1 / 30
# Past this share of old parcels with no arrival, silence says more about reporting than about lateness.
_MOST_UNREPORTED = 0.25
_FEWEST_OLD = 30
# Of all the parcels, those ordered at one instant count as this share at most.
_MOST_TOGETHER = 0.05
# The quicker half of the parcels brings the freshest news, with the least noise.
_TREND_AT = (0.1, 0.2, 0.3, 0.4, 0.5)
# A larger gap, as a log ratio, comes from a jump and not from a trend, and would overshoot.
_LARGEST_LAG = 0.15
# More than 1, since even the newest arrivals were ordered some time ago.
_LEAD = 1.5


@dataclass(frozen=True, eq=False)
class Recent:
    """Orders that have shipped or arrived, as known at one moment."""

    parcels: Parcels
    # The time from each order to that moment, in the model's unit.
    ages: Floats
    # False where only the arrival was reported, so that its slower companions are unknown.
    shipped: Bools


def window(calibration: Calibration) -> float:
    """How far to look back for parcels, in the model's unit."""
    return _WINDOW * _usual_slow(calibration)


def interval(calibration: Calibration) -> float:
    """How long a calibration stays fresh, in the model's unit."""
    return _INTERVAL * _usual_slow(calibration)


def _usual_slow(calibration: Calibration) -> float:
    spread = calibration.spread(calibration.usual_estimate, {})
    return spread.percentile(min(0.95, calibration.coverages[-1])) or calibration.offset


def recalibrate(hold_out: Calibration | None, recent: Recent) -> Calibration | None:
    """The calibration that recent parcels support, or None if they are too few to replace the hold-out."""
    parcels = recent.parcels
    if hold_out and hold_out.candidates:
        parcels = replace(
            parcels, categories={name: parcels.categories[name] for name in hold_out.candidates}
        )
    arrivals = from_arrivals(parcels)
    if arrivals is None or arrivals.parcels < FEWEST_ARRIVALS:
        return None
    guide = hold_out if hold_out and hold_out.parcels >= FEWEST_FOLLOWED else arrivals
    slow = np.maximum(slow_durations(guide, parcels), slow_durations(arrivals, parcels))
    belief = _belief(recent, guide, slow)
    if belief.sum() < FEWEST_FOLLOWED or belief[parcels.arrived].sum() < FEWEST_ARRIVALS:
        return None
    belief *= _independence(recent.ages)
    recency = _recency(recent.ages, parcels.arrived & (belief > 0), _usual_slow(guide))
    # Which routes ran late in training is soon out of date, and the final fit has learned it already.
    guide = widths_only(guide)
    # Bands compare short journeys with long ones, which is fair only among orders old enough for both.
    if (old_enough := (recent.ages >= np.quantile(slow, 0.9)) & (belief > 0)).any():
        guide = with_bands(guide, replace(parcels, weights=belief)[old_enough])
    return _follow(guide, replace(parcels, weights=belief)[belief > 0], recency[belief > 0])


def _follow(guide: Calibration, parcels: Parcels, recency: Floats) -> Calibration:
    """Brown's double smoothing: under a steady trend, what weights of twice the half-life give lags as far
    behind these weights as these lag behind the present."""
    lately = replace(parcels, weights=parcels.weights * recency)
    longer = replace(parcels, weights=parcels.weights * np.sqrt(recency))
    # A change of pace belongs in the shifts: left in the table, it would be stretched.
    fitted = adjust(shifted(guide, error_at(guide, lately, [0.5])), lately)
    lag = _LEAD * (error_at(fitted, lately, _TREND_AT) - error_at(fitted, longer, _TREND_AT))
    return shifted(fitted, min(max(lag, -_LARGEST_LAG), _LARGEST_LAG))


def _belief(recent: Recent, guide: Calibration, slow: Floats) -> Floats:
    """How far each parcel counts, from 0 to 1."""
    parcels = recent.parcels
    # An arrival whose companions are unknown would bias towards the quick, until they too have had time.
    settled = parcels.arrived & (recent.ages >= slow)
    old = recent.shipped & (recent.ages > LOST_AFTER * slow)
    followed = recent.shipped & (parcels.arrived | ~old)
    if not (followed & ~parcels.arrived).any():
        return (settled | followed).astype(float)
    unreported = _unreported_share(recent, old, slow)
    if unreported > _MOST_UNREPORTED:
        return settled.astype(float)
    # Bayes: of the parcels still silent at some error, unreported / silent will never arrive.
    errors, order = errors_of(parcels[recent.shipped], guide.offset, guide.bands)
    coming = np.zeros(len(parcels))
    coming[np.flatnonzero(recent.shipped)[order]] = 1 - unreported / np.maximum(errors.survival, 1e-9)
    return np.where(parcels.arrived, settled | followed, followed * np.maximum(coming, 0.0))


def _unreported_share(recent: Recent, old: Bools, slow: Floats) -> float:
    """The share of shipped parcels whose arrival will never be heard of: on the high side, if unsure."""
    silent = ~recent.parcels.arrived
    if old.sum() >= _FEWEST_OLD:
        share = float(silent[old].mean())
        return share + 2 * float(np.sqrt(share * (1 - share) / old.sum()))
    # Too early to count. But if nearly all that are halfway to their p95 are silent, assume the worst.
    due = recent.shipped & (recent.ages > slow / 2)
    return 1.0 if due.sum() >= _FEWEST_OLD and silent[due].mean() > 0.75 else 0.0


def _independence(ages: Floats) -> Floats:
    """The lines of one large order are late or early together, and so say little about the next order."""
    _, instant, together = np.unique(ages, return_inverse=True, return_counts=True)
    shares: Floats = np.minimum(_MOST_TOGETHER * len(ages) / together, 1.0)[instant]
    return shares


def _recency(ages: Floats, arrived: Bools, usual_slow: float) -> Floats:
    ordered = np.sort(ages[arrived])
    span = ordered[min(ARRIVALS_IN_A_HALF_LIFE, len(ordered) - 1)] - ordered[0]
    halvings = np.maximum(ages - ordered[0], 0.0) / max(_HALF_LIFE * usual_slow, span)
    weights: Floats = 0.5 ** np.minimum(halvings, 100)
    return weights
