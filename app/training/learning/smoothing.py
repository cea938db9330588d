"""Fits a set of tables and their priors by turns."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from app.core.columns import Floats
from app.training.examples import Examples
from app.training.learning.design import Block, Design
from app.training.learning.hessian import Hessian
from app.training.learning.losses import LogLoss, RobustLog
from app.training.learning.newton import minimise
from app.training.learning.objective import Batch, Objective, gram_of
from app.training.learning.priors import Prior, Testimony

_LEVELS_IN_FULL = 200
# In units of log-likelihood.
_TOLERANCE = 0.02
# X'WX is kept until the rows' curvatures have changed by this share of their sum.
_MOST_CHANGE = 0.15


@dataclass(frozen=True, eq=False)
class Part:
    block: Block
    prior: Prior
    weights: Floats


@dataclass(frozen=True, eq=False)
class Draft:
    """A model in the making."""

    loss: LogLoss | RobustLog
    intercept: float
    parts: tuple[Part, ...]

    @cached_property
    def design(self) -> Design:
        return Design([part.block for part in self.parts], _LEVELS_IN_FULL)

    @property
    def weights(self) -> Floats:
        return np.concatenate([[self.intercept], *(part.weights for part in self.parts)])

    def with_weights(self, weights: Floats) -> Draft:
        parts = (
            replace(part, weights=weights[span])
            for part, span in zip(self.parts, self.design.spans, strict=True)
        )
        return Draft(self.loss, float(weights[0]), tuple(parts))

    def penalty(self) -> csr_array:
        """The priors' precisions along the diagonal. The intercept is free."""
        stacks = [np.zeros((1, 1, 1)), *(part.prior.precision for part in self.parts)]
        widths = np.concatenate([np.full(len(stack) * stack.shape[1], stack.shape[1]) for stack in stacks])
        firsts = np.concatenate([np.tile(np.arange(stack.shape[1]), len(stack)) for stack in stacks])
        starts = np.concatenate([[0], widths.cumsum()])
        columns = np.arange(starts[-1]) + np.repeat(np.arange(len(widths)) - firsts - starts[:-1], widths)
        values = np.concatenate([stack.ravel() for stack in stacks])
        return csr_array((values, columns, starts), shape=(len(widths), len(widths)))


@dataclass(frozen=True, eq=False)
class Fit:
    draft: Draft
    batch: Batch
    hessian: Hessian

    @cached_property
    def testimonies(self) -> list[Testimony]:
        testimonies = []
        for part, span in zip(self.draft.parts, self.draft.design.spans, strict=True):
            tied = part.block.tied
            covariance = (
                self.hessian.covariance(span)[None] if tied else self.hessian.variances[span, None, None]
            )
            testimonies.append(part.prior.testimony(part.weights, covariance))
        return testimonies

    def evidence(self, index: int) -> float:
        return self.draft.parts[index].prior.evidence(self.testimonies[index])

    def weights_without(self, index: int) -> Floats:
        """Where the other weights would move, to second order, if this part were left out."""
        pull = np.zeros(self.draft.design.size)
        pull[self.draft.design.spans[index]] = self.testimonies[index].pull.ravel()
        return self.draft.weights - self.hessian.solve(pull)


def smooth(draft: Draft, examples: Examples, turns: int) -> Fit:
    """In each turn but the first, the priors are retuned before the weights are fitted."""
    design = draft.design
    batch, gram, then = Batch.of(design, examples), None, np.zeros(len(examples))
    for left in reversed(range(turns)):
        objective = Objective(design, batch, draft.loss, draft.penalty())
        # X'WX is the costly part. The robust loss's changes only in scale, and the log-loss's slowly.
        if gram is None or (isinstance(draft.loss, LogLoss) and left % 2 == 0):
            curvatures = batch.derivatives(draft.loss, draft.weights).curvature
            if gram is None or np.abs(curvatures - then).sum() > _MOST_CHANGE * curvatures.sum():
                gram, then = gram_of(batch.matrix, curvatures, design.dense), curvatures
        hessian = Hessian(gram, objective.penalty, design.dense)
        tolerance = _TOLERANCE * (10 if left else 1)
        weights = minimise(
            objective, draft.weights, tolerance, hessian=hessian, steps_per_gram=None, most_steps=30
        )
        fit = Fit(draft.with_weights(weights), batch, hessian)
        if left:
            before, draft = draft.loss, _retuned(fit)
            if isinstance(before, RobustLog) and isinstance(draft.loss, RobustLog):
                gram = gram.times(draft.loss.curvature / before.curvature)
    return fit


def _retuned(fit: Fit) -> Draft:
    draft, batch = fit.draft, fit.batch
    by_kind, used = defaultdict(list), 1.0
    for part, testimony in zip(draft.parts, fit.testimonies, strict=True):
        sizes, freedoms = part.prior.usage(testimony)
        used += freedoms.sum()
        for kind, size, freedom in zip(part.prior.kinds, sizes, freedoms, strict=True):
            by_kind[kind].append(max(size / freedom, 1e-12))
    usual = {kind: float(np.exp(np.mean(np.log(variances)))) for kind, variances in by_kind.items()}
    parts = [
        replace(part, prior=part.prior.updated(t, usual))
        for part, t in zip(draft.parts, fit.testimonies, strict=True)
    ]
    loss = draft.loss
    if isinstance(loss, RobustLog):
        loss = loss.rescaled(batch.matrix @ draft.weights, batch.target, batch.arrived, batch.weights, used)
    return Draft(loss, draft.intercept, tuple(parts))
