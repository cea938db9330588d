"""Where the rows cannot pin a linear model's weights down: add the least penalty that does, and say so."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, diags_array

from app.core.axes import MISSING
from app.core.columns import Bools, Floats
from app.core.sources import Plain
from app.training.findings import Finding
from app.training.learning.declarations import columns_read, listed, shape_name
from app.training.learning.design import Block, Design
from app.training.learning.hessian import Hessian
from app.training.learning.losses import Squares
from app.training.learning.newton import minimise
from app.training.learning.objective import Objective, Point

# Eigenvalues of the columns' correlation matrix. A declared term such as year^2 is meant to lie close
# to its column, so it counts as a twin only when it is exact.
_EXACT, _NEAR = 1e-11, 1e-5
# A normal prior with a deviation of 2.5 log-odds for a level, or for one deviation of a number.
_WEAK_RIDGE = 1 / 2.5**2
# Under separation the curvature along some direction vanishes as the fit goes on.
_SEPARATED_VARIANCE_GROWTH = 10.0
_VAST_VARIANCE = 1e7


def for_collinearity(
    objective: Objective, origin: Point, row_weight: float
) -> tuple[Objective, list[Finding]]:
    """Of all the weights that fit equally well, prefer the smallest."""
    design, findings = objective.design, []
    assert origin.gram is not None
    loose_levels = objective.penalty.diagonal() == 0
    loose_levels[design.dense] = False
    if wide := [block for block, span in design if loose_levels[span].any()]:
        objective = _with_ridge(objective, wide, row_weight)
        noticed = f"There are too many levels in {_names(wide)} to pin each one down."
        findings.append(
            _finding("many levels", wide, noticed, "Their weights were given an L2 penalty of 1.")
        )

    # With the intercept taken out, X'WX is the columns' covariance.
    dense, gram = design.dense[1:], origin.gram.dense
    covariance = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:] / gram[0, 0])
    covariance += objective.penalty[dense][:, dense].toarray()
    constant = covariance.diagonal() <= _EXACT * gram.diagonal()[1:]
    deviations = np.sqrt(np.where(constant, np.maximum(gram.diagonal()[1:], 1.0), covariance.diagonal()))
    strengths, directions = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    declared = _marked(design, [not isinstance(b.shape[-1], Plain) or len(b.axes) > 1 for b in design.blocks])
    exact_only = (directions[declared[dense]] ** 2).sum(axis=0) > 0.01
    loose = directions[:, strengths < np.where(exact_only, _EXACT, _NEAR)]
    if not loose.size:
        return objective, findings

    projection = loose @ loose.T
    projection[np.abs(projection) < 1e-14] = 0.0
    held = coo_array(projection * np.outer(deviations, deviations))
    penalty = coo_array((held.data, (dense[held.row], dense[held.col])), shape=objective.penalty.shape)
    tied = np.abs(projection) > 1e-3
    by_value = np.zeros(design.size, bool)
    by_value[dense] = (
        tied.any(axis=0) & np.concatenate([block.free != MISSING for block in design.blocks])[dense - 1]
    )
    for group in _groups(design, tied):
        if len(group) > 1:
            only_blanks = not any(by_value[span].any() for block, span in design if block in group)
            how = (
                "are blank in the same rows"
                if only_blanks
                else "carry the same information, in whole or in part"
            )
            noticed = f"{_names(group)} {how}."
            done = "Of the weights that fit equally well the smallest were taken, so they share the effect."
            findings.append(_finding("collinearity", group, noticed, done))
    return replace(objective, penalty=objective.penalty + penalty.tocsr()), findings


def for_separation(
    objective: Objective, origin: Point, row_weight: float
) -> tuple[Objective, Floats, list[Finding]]:
    """Penalise the terms whose weights run off to infinity. Also gives weights close to the optimum."""
    design, separating = objective.design, []
    if isinstance(objective.loss, Squares):
        row_loss, one_side = row_weight * objective.loss.spread**2, "parcels that have not arrived"
    else:
        row_loss, one_side = row_weight, "one class"
    while True:
        near, variances_near = _approach(objective, origin.weights, 1e-4 * row_loss)
        weights, variances = _approach(objective, near, 1e-7 * row_loss)
        loose = variances > np.minimum(
            _SEPARATED_VARIANCE_GROWTH * variances_near, _VAST_VARIANCE / row_weight
        )
        reach = np.abs(weights) * loose
        suspects = {block: reach[span].max(initial=0.0) for block, span in design if block not in separating}
        if not any(suspects.values()):
            break
        found = [block for block, size in suspects.items() if size > max(suspects.values()) / 4]
        objective = _with_ridge(objective, found, _WEAK_RIDGE * row_weight)
        separating += found
    if not separating:
        return objective, weights, []
    noticed = (
        f"Some values of {_names(separating)} go with {one_side} only, which would make weights infinite."
    )
    done = "Those weights were given a weak L2 penalty, which keeps them finite."
    return objective, weights, [_finding("separation", separating, noticed, done)]


def _approach(objective: Objective, start: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Weights within `tolerance` of the least loss, and their variances."""
    weights = minimise(objective, start, tolerance, steps_per_gram=objective.design.steps_per_gram)
    gram = objective.at(weights, with_gram=True).gram
    assert gram is not None
    return weights, Hessian(gram, objective.penalty, objective.design.dense).variances


def _with_ridge(objective: Objective, blocks: Sequence[Block], strength: float) -> Objective:
    ridge = strength * _marked(objective.design, [block in blocks for block in objective.design.blocks])
    return replace(objective, penalty=objective.penalty + diags_array(ridge).tocsr())


def _marked(design: Design, by_block: Sequence[bool]) -> Bools:
    return np.repeat([False, *by_block], [1, *(len(block.free) for block in design.blocks)])


def _groups(design: Design, tied: Bools) -> list[list[Block]]:
    """The sets of blocks that are tied to each other, directly or through others."""
    owners = np.searchsorted([span.stop for span in design.spans], design.dense[1:], side="right")
    groups = np.arange(len(design.blocks))
    for first, second in np.unique(owners[np.argwhere(tied)], axis=0):
        groups[groups == groups[second]] = groups[first]
    return [
        [design.blocks[index] for index in np.flatnonzero(groups == group)] for group in np.unique(groups)
    ]


def _names(blocks: Sequence[Block]) -> str:
    return listed(shape_name(block.shape) for block in blocks)


def _finding(kind: str, blocks: Sequence[Block], noticed: str, done: str) -> Finding:
    return Finding(kind, noticed, done, columns_read(tuple(s for block in blocks for s in block.shape)))
