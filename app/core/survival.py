"""Quantiles of errors when some are known only to be "at least this large" (Kaplan-Meier)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.core.columns import Bools, Floats, Ints

COVERAGES = np.array(
    [0, 0.01, 0.025, *np.arange(1, 19) / 20, 0.925, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 0.999]
)
# Where a group is compared with the whole.
_COMPARED = np.searchsorted(COVERAGES, [0.2, 0.5, 0.8, 0.9, 0.95])
# A fitted curve is followed only while this many parcels are left to move it.
_FEWEST_AT_RISK = 20


def effective_count(weights: Floats) -> float:
    """Kish's count: how many equally weighted parcels would say as much."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0


@dataclass(frozen=True, eq=False)
class Errors:
    """Errors in rising order. Where `exact` is false, the true error is larger."""

    values: Floats
    exact: Bools
    weights: Floats

    def __getitem__(self, rows: Ints | Bools) -> Errors:
        return Errors(self.values[rows], self.exact[rows], self.weights[rows])

    @staticmethod
    def order(values: Floats, exact: Bools) -> Ints:
        """Among equals, arrivals come first: the others were still at risk then."""
        return np.lexsort((~exact, values))

    @cached_property
    def survival(self) -> Floats:
        """The share of errors that exceed each one: the product of (1 - hazard) up to it."""
        at_risk = np.cumsum(self.weights[::-1])[::-1]
        return np.cumprod(1.0 - self.exact * self.weights / at_risk, dtype=np.float64)

    @cached_property
    def count(self) -> float:
        return effective_count(self.weights[self.exact])

    def quantiles(self) -> Floats:
        """The error at each of COVERAGES, as far as the parcels support.

        The k-th of n errors is exceeded by a new one with chance 1 - k / (n + 1), so 19 parcels
        are the fewest that support 95%.
        """
        shares, values = self._steps()
        supported = int(np.searchsorted(COVERAGES, shares[-1] + 1e-9))
        errors: Floats = np.interp(COVERAGES[:supported], shares, values)
        return errors

    def quantiles_like(self, guide: Floats) -> Floats:
        """As `quantiles`, with the shape of `guide` from where the parcels run out."""
        if not self.exact.any():
            return guide
        shares, values = self._steps()
        coverages = COVERAGES[: len(guide)]
        last_trusted = self.values[max(len(self.values) - _FEWEST_AT_RISK, 0)]
        end = max(int(np.searchsorted(values, last_trusted, side="right")) - 1, 0)
        # The curve has not passed shares[end] by `last_trusted`, even if nothing arrived just there.
        start = max(last_trusted, values[end])
        borrowed = start + guide - np.interp(shares[end], coverages, guide)
        errors: Floats = np.where(coverages <= shares[end], np.interp(coverages, shares, values), borrowed)
        return errors

    def _steps(self) -> tuple[Floats, Floats]:
        return (1.0 - self.survival[self.exact]) * self.count / (self.count + 1), self.values[self.exact]

    def against(self, whole: Floats) -> tuple[Floats, float]:
        """This group's quantiles, drawn towards `whole` as far as chance explains the gap, and the gap.

        The gap is a mean of squared z-scores, near 1 by chance. The shrinkage is James and Stein's.
        """
        own, coverages = self.quantiles_like(whole), COVERAGES[: len(whole)]
        compared = _COMPARED[len(whole) > _COMPARED]
        wanted = coverages[compared]
        moved = np.interp(own[compared], whole, coverages) - np.interp(whole[compared], whole, coverages)
        gap = float(np.mean(self.count * moved**2 / (wanted * (1 - wanted))))
        trust = 1 - 1.5 / gap if gap > 1.5 else 0.0
        return trust * own + (1 - trust) * whole, gap
