"""How smooth and how small each table should be, and how the rows themselves settle that.

A table's prior covariance is a sum of kernels (a straight line, a smooth bend, a rough walk, ...), each
with a variance. Its inverse is the penalty. The variances follow the Fellner-Schall update, which climbs
the marginal likelihood, so there is no grid search and a term with nothing to say shrinks to nothing.

Arrays are stacks of square blocks: one large block where cells are tied, or one 1 x 1 block for each level
of a wide category.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.core.axes import MISSING, Axis, Knots
from app.core.columns import Floats
from app.training.learning.design import Block

_JITTER = 1e-3
_LEAST_VARIANCE, _MOST_VARIANCE = 1e-6, 50.0
# How far along an axis, as a share of its knots, a table's values stay alike.
_CURVE_REACH, _CROSS_REACH = 0.3, 0.8
# The other terms have a say in each variance that is worth this many degrees of freedom.
_POOLING = 0.2
# Each term is updated as if the others stood still, so more steps than this would overshoot.
_STEPS_PER_UPDATE = 3


@dataclass(frozen=True, eq=False)
class Testimony:
    """What the rows say of one table, the other terms integrated out: exp(w'pull - w'precision w / 2)."""

    precision: Floats
    pull: Floats


@dataclass(frozen=True, eq=False)
class Prior:
    kinds: tuple[str, ...]
    kernels: Floats
    variances: Floats

    @classmethod
    def of(cls, block: Block, shares: list[Floats], variance: float, known: Mapping[str, float]) -> Prior:
        """`shares` holds each axis's share of rows in each slot. `known` variances replace the guess."""
        if not block.tied:
            return cls(
                ("levels",), np.ones((1, len(block.free), 1, 1)), np.array([known.get("levels", variance)])
            )
        if len(block.axes) == 1:
            kernels = _curve_kernels(block.axes[0], shares[0])
        else:
            kernels = {"cross": np.kron(*map(cross_kernel, block.axes, shares, strict=True)).astype(float)}
        stack = np.array([kernel[np.ix_(block.free, block.free)] for kernel in kernels.values()])
        variances = np.array([known.get(kind, variance / len(kernels)) for kind in kernels])
        return cls(tuple(kernels), (stack + _JITTER * np.eye(len(block.free)))[:, None], variances)

    @cached_property
    def covariance(self) -> Floats:
        covariance: Floats = (self.variances @ self.kernels.reshape(len(self.kinds), -1)).reshape(
            self.kernels.shape[1:]
        )
        return covariance

    @cached_property
    def precision(self) -> Floats:
        return _inverse(self.covariance)

    def testimony(self, weights: Floats, posterior_covariance: Floats) -> Testimony:
        precision = _inverse(posterior_covariance)
        return Testimony(precision - self.precision, precision @ weights.reshape(len(precision), -1, 1))

    def evidence(self, testimony: Testimony) -> float:
        """The log of the Bayes factor for having this term at all."""
        spread = self._spread(testimony)
        fit = (self.covariance @ testimony.pull * (_inverse(spread) @ testimony.pull)).sum()
        return float(fit - np.linalg.slogdet(spread)[1].sum()) / 2

    def usage(self, testimony: Testimony) -> tuple[Floats, Floats]:
        """For each kernel, the squared size of its part of the table, and that part's degrees of freedom."""
        damping = _inverse(self._spread(testimony))
        pull, kernels = damping @ testimony.pull, self.kernels.reshape(len(self.kinds), -1)
        sizes = self.variances**2 * (kernels @ (pull * pull.swapaxes(1, 2)).ravel())
        return sizes, np.maximum(self.variances * (kernels @ (damping @ testimony.precision).ravel()), 1e-12)

    def updated(self, testimony: Testimony, usual: Mapping[str, float]) -> Prior:
        """Each variance is drawn a little towards what is `usual` for its kind among the other terms."""
        prior, anchors = self, np.array([usual[kind] for kind in self.kinds])
        for _ in range(_STEPS_PER_UPDATE):
            sizes, freedoms = prior.usage(testimony)
            variances = (sizes + _POOLING * anchors) / (freedoms + _POOLING)
            prior = replace(prior, variances=np.clip(variances, _LEAST_VARIANCE, _MOST_VARIANCE))
        return prior

    def _spread(self, testimony: Testimony) -> Floats:
        spread: Floats = np.eye(self.kernels.shape[-1]) + testimony.precision @ self.covariance
        return spread


def _inverse(blocks: Floats) -> Floats:
    return 1 / blocks if blocks.shape[-1] == 1 else np.linalg.inv(blocks).astype(float, copy=False)


def _curve_kernels(axis: Axis, shares: Floats) -> dict[str, Floats]:
    """Each has a variance of about one over evenly filled slots."""
    if not isinstance(axis, Knots):
        return {"levels": _centred(np.eye(axis.size), shares)}
    line = (np.array(axis.knots) - axis.knots[0]) / (axis.knots[-1] - axis.knots[0])
    along = {"line": np.outer(line, line) / line.var()}
    if len(axis.knots) > 2:
        apart = _apart(axis) / _CURVE_REACH
        along |= {"bend": 2 * np.exp(-(apart**2) / 2), "walk": 2 * np.exp(-apart)}
    kernels = {kind: np.pad(_centred(kernel, shares[1:]), (1, 0)) for kind, kernel in along.items()}
    if shares[MISSING]:
        kernels["missing"] = np.diag(np.arange(axis.size) == MISSING).astype(float)
    return kernels


def cross_kernel(axis: Axis, shares: Floats) -> Floats:
    """The prior along one axis of a cross."""
    if not isinstance(axis, Knots):
        return _centred(np.eye(axis.size), shares)
    kernel = np.pad(_centred(2 * np.exp(-_apart(axis) / _CROSS_REACH), shares[1:]), (1, 0))
    kernel[MISSING, MISSING] = 1.0
    return _centred(kernel, shares)


def _apart(axis: Knots) -> Floats:
    """Distances between knots, by rank."""
    ranks = np.linspace(0, 1, len(axis.knots))
    return np.abs(ranks[:, None] - ranks)


def _centred(kernel: Floats, shares: Floats) -> Floats:
    """The covariance of a table once its average over the rows is taken out."""
    centre = np.eye(len(shares)) - shares / (shares.sum() or 1.0)
    centred: Floats = centre @ kernel @ centre.T
    return centred
