"""Linear mode: the textbook model, with one weight for each number, level and declared term."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from math import prod

import numpy as np
from scipy.sparse import diags_array

from app.core.axes import MISSING, OTHER, Axis, Levels, Line
from app.core.columns import Bools, Floats
from app.core.features import Feature
from app.core.links import Link
from app.core.sources import Plain
from app.errors import InvalidInput
from app.training.examples import Chunks, Examples
from app.training.findings import Finding
from app.training.learning import remedies
from app.training.learning.centring import cell_masses, centred, slot_shares
from app.training.learning.declarations import Shape, Wishes, shape_name
from app.training.learning.descent import descend
from app.training.learning.design import AT_ZERO, SLOPE, Block, Design
from app.training.learning.hessian import Hessian
from app.training.learning.losses import LogLoss, Squares
from app.training.learning.newton import minimise
from app.training.learning.objective import Batch, Objective, Streamed
from app.training.learning.recipe import Learned, Recipe

MOST_CELLS = 250_000
_LEVELS_IN_FULL = 1000
# As a share of the constant model's loss.
_TOLERANCE = 1e-13
_DESCENT_TOLERANCE = 1e-16


def fit_linear(
    recipe: Recipe, features: Sequence[Feature], examples: Examples, chunks: Chunks | None = None
) -> Learned:
    wishes, by_name = Wishes.of(recipe, features), {feature.name: feature for feature in features}
    blocks = [_block(shape, by_name, examples, wishes) for shape in wishes.starting_shapes(features)]
    masses = cell_masses(blocks, examples, chunks)
    blocks = [_freed(block, mass, recipe.l2 > 0) for block, mass in zip(blocks, masses, strict=True)]
    design = Design(blocks, _LEVELS_IN_FULL)
    weights, findings = _solve(recipe, design, examples, chunks)
    tables = [block.table(weights[span]) for block, span in design]
    baseline, terms = centred(float(weights[0]), design.blocks, tables, masses)
    link: Link = "logit" if recipe.task == "fraud" else "identity"
    return Learned(link, baseline, terms, tuple(findings), partial(fit_linear, recipe))


def _block(shape: Shape, features: Mapping[str, Feature], examples: Examples, wishes: Wishes) -> Block:
    axes: tuple[Axis, ...] = tuple(
        Levels.one_each(source.name, features[source.name].levels)
        if isinstance(source, Plain) and features[source.name].kind == "category"
        else Line(source)
        for source in shape
    )
    block = Block(axes, np.arange(0), direction=wishes.direction(shape))
    if len(axes) > 1 and prod(block.sizes) > MOST_CELLS:
        raise InvalidInput(f"the cross {shape_name(shape)} would have more than {MOST_CELLS:,} cells")
    ((cells, values),) = block.touches(examples.columns, {})
    values = values[block.slopes[cells]]
    if not values.any():
        return block
    shift = float(np.median(values)) if all(isinstance(axis, Line) for axis in axes) else 0.0
    reach = float(np.abs(values - shift).max())
    scale = reach * float(np.sqrt(np.mean(((values - shift) / reach) ** 2))) if reach > 1e-100 else 1.0
    return replace(block, shift=shift, scale=scale)


def _freed(block: Block, mass: Floats, penalised: bool) -> Block:
    """Give a weight to each cell that the rows reach and that no other weight stands for."""
    by_axis: list[Bools] = []
    reached = mass != 0
    for along, (axis, shares) in enumerate(zip(block.axes, slot_shares(block.axes, mass), strict=True)):
        free = shares > 0
        if isinstance(axis, Line):
            # In a product of two numbers, a missing one counts as the usual product.
            has_gaps = free[MISSING] and free[AT_ZERO] and (len(block.axes) == 1 or block.has_levels)
            free[:] = has_gaps, False, True
            slots = np.moveaxis(reached, along, 0)
            slots[SLOPE] = slots[AT_ZERO]
        else:
            free[OTHER] = False
            # Without a penalty, the commonest level is the reference that the others are measured from.
            free[shares.argmax()] &= penalised
        by_axis.append(free)
    return replace(block, free=np.flatnonzero(reduce(np.multiply.outer, by_axis) & reached))


def _solve(
    recipe: Recipe, design: Design, examples: Examples, chunks: Chunks | None
) -> tuple[Floats, list[Finding]]:
    ridge = np.zeros(design.size)
    for block, span in design:
        ridge[span] = recipe.l2 * np.where(block.slopes[block.free], 1 / block.scale, 1.0) ** 2
    start, average = np.zeros(design.size), float(np.average(examples.target, weights=examples.weights))
    start[0] = np.log((average + 1e-9) / (1 - average + 1e-9)) if recipe.task == "fraud" else average
    loss = LogLoss() if recipe.task == "fraud" else Squares(float(examples.target.std()) or 1.0)
    sample = Batch.of(design, examples)
    rows = sample if chunks is None else Streamed(design, chunks)
    objective = Objective(design, rows, loss, diags_array(ridge).tocsr())

    origin, row_weight = objective.at(start, with_gram=True), float(examples.weights.mean())
    objective, findings = remedies.for_collinearity(objective, origin, row_weight)
    weights = start
    under_way = examples.arrived is not None and not examples.arrived.all()
    if recipe.task == "fraud" or under_way:
        objective, weights, separations = remedies.for_separation(objective, origin, row_weight)
        findings += separations
    if under_way:
        objective = replace(objective, loss=_tobit(replace(objective, rows=sample), sample, start))

    if recipe.solver == "sgd":
        weights, settled = descend(objective, start, _DESCENT_TOLERANCE * origin.value, recipe)
        if not settled:
            noticed = f"Gradient descent had not settled after {recipe.epochs:,} epochs."
            findings.append(Finding("convergence", noticed, "Its last weights were kept. Allow more epochs."))
        return weights, findings
    tolerance = _TOLERANCE * origin.value
    if recipe.task == "fraud":
        return minimise(objective, weights, tolerance, steps_per_gram=design.steps_per_gram), findings
    # For least squares X'WX does not change.
    assert origin.gram is not None
    hessian = Hessian(origin.gram, objective.penalty, design.dense)
    return minimise(objective, weights, tolerance, hessian=hessian, steps_per_gram=None), findings


def _tobit(objective: Objective, sample: Batch, weights: Floats) -> Squares:
    """Find the spread of the errors by turns with the weights (EM)."""
    loss = objective.loss
    assert isinstance(loss, Squares) and sample.arrived is not None
    least = 1e-6 * loss.spread
    for _ in range(100):
        weights = minimise(
            replace(objective, loss=loss), weights, 1e-9 * loss.spread**2 * sample.weights.mean()
        )
        errors = sample.matrix @ weights - sample.target
        # E[error²] of a parcel on its way is spread² + slope * error; of one that arrived, slope * error.
        squares = sample.derivatives(loss, weights).slope @ errors
        squares += loss.spread**2 * sample.weights[~sample.arrived].sum()
        before, loss = loss, Squares(max(float(np.sqrt(squares / sample.weights.sum())), least))
        if abs(loss.spread / before.spread - 1) < 1e-5:
            break
    return loss
