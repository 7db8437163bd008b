"""Multivariate adaptive regression splines (Friedman 1991), additive as in the biomass paper."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import HingeSum
from hhv_trainer.families.base import Task, TermRegressor, Terms

# What generalised cross-validation charges for choosing a knot, in parameters.
_KNOT_COST = 2
# The forward pass stops when a step would add less than this to R².
_LEAST_GAIN = 0.001
# The chance that Friedman's spacing rules let a run of noise earn a knot.
_ALPHA = 0.05
# A column with less than this share of its variance outside the basis adds nothing.
_DEPENDENT = 1e-10
# As in R's earth, a hinge must have this share of its variance outside the basis: more while there are few
# terms, so that the first knots describe the shape and not a narrow step.
_EARLY_STEPS = 7
_EARLY_NOVELTY, _LATE_NOVELTY = 0.01, 1e-5


class Hinge(NamedTuple):
    column: int
    knot: float
    sign: int

    def of(self, x: Floats) -> Floats:
        return np.maximum(self.sign * (x[:, self.column] - self.knot), 0.0)


class Mars(TermRegressor):
    """After fitting, `gcv_` holds the backward pass's score for 1, 2, ... terms, the intercept included."""

    def __init__(self, max_terms: int = 50) -> None:
        self.max_terms = max_terms

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        if self.max_terms < 3:
            raise InputError("max_terms must be at least 3: the intercept and one pair of hinges.")
        hinges = _forward_pass(x, y, self.max_terms)
        design = np.column_stack([np.ones(len(y)), *(hinge.of(x) for hinge in hinges)])
        subsets, self.gcv_ = _backward_pass(design, y)
        kept = subsets[int(np.argmin(self.gcv_))]
        weights = np.linalg.lstsq(design[:, kept], y)[0]
        chosen = sorted(zip((hinges[index - 1] for index in kept[1:]), weights[1:], strict=True))
        signs = np.zeros((len(chosen), x.shape[1]), np.int64)
        knots = np.zeros(signs.shape)
        for row, (hinge, _) in enumerate(chosen):
            signs[row, hinge.column], knots[row, hinge.column] = hinge.sign, hinge.knot
        term = HingeSum(
            intercept=float(weights[0]),
            weights=np.array([weight for _, weight in chosen]),
            signs=signs,
            knots=knots,
        )
        self.settings_ = {"terms": len(kept)}
        return (term,)


def mars(task: Task) -> TermRegressor:
    return Mars()


def hinge_names(term: HingeSum, names: Sequence[str]) -> list[str]:
    """Each hinge as the paper writes it, where h(z) = max(0, z)."""
    return [
        f"h({names[column]} - {knot:.6g})"
        if term.signs[row, column] > 0
        else f"h({knot:.6g} - {names[column]})"
        for (row, column), knot in zip(
            np.argwhere(term.signs).tolist(), term.knots[term.signs != 0], strict=True
        )
    ]


def _forward_pass(x: Floats, y: Floats, max_terms: int) -> list[Hinge]:
    rows, columns = x.shape
    order = np.argsort(x, axis=0, kind="stable")
    places = _knot_places(rows, columns)
    basis = np.full((rows, 1), rows**-0.5)
    residual = y - y.mean()
    least_gain = _LEAST_GAIN * float(residual @ residual)
    hinges: list[Hinge] = []
    for step in range((min(max_terms, rows - 1) - 1) // 2):
        novelty = _EARLY_NOVELTY if step < _EARLY_STEPS else _LATE_NOVELTY
        gain, column, knot = max(
            (gain, column, knot)
            for column in range(columns)
            for gain, knot in [_best_knot(x[:, column], order[:, column], places, basis, residual, novelty)]
        )
        if gain <= least_gain:
            break
        for hinge in Hinge(column, knot, 1), Hinge(column, knot, -1):
            if (direction := _new_direction(hinge.of(x), basis)) is not None:
                hinges.append(hinge)
                basis = np.column_stack([basis, direction])
                residual = residual - direction * (direction @ residual)
    return hinges


def _knot_places(rows: int, columns: int) -> Ints:
    """The ranks that may carry a knot: Friedman's spacing rules keep them apart and off the ends."""
    step = max(1, int(-math.log2(-math.log1p(-_ALPHA) / (rows * columns)) / 2.5))
    margin = max(1, min(int(3 - math.log2(_ALPHA / columns)), rows // 2 - 1))
    spare = (rows - 2 * margin) % step or step
    return np.arange(rows - 1 - margin - spare // 2, margin - 1, -step)


def _new_direction(column: Floats, basis: Floats) -> Floats | None:
    """The unit vector that `column` adds to an orthonormal basis."""
    rest = column - column.mean()
    size = rest @ rest
    for _ in range(2):  # the second round removes what rounding left of the first
        rest = rest - basis @ (basis.T @ rest)
    return rest / math.sqrt(rest @ rest) if rest @ rest > _DEPENDENT * size else None


def _best_knot(
    values: Floats, order: Ints, places: Ints, basis: Floats, residual: Floats, least_novelty: float
) -> tuple[float, float]:
    """The largest fall in the squared error from a mirrored pair of hinges on one input, and its knot.

    A pair spans the same space as the input itself and one hinge, and that hinge's products with every basis
    vector are running sums over the sorted rows, so all knots together cost as much as one.
    """
    line_gain = 0.0
    if (line := _new_direction(values, basis)) is not None:
        line_gain = float(line @ residual) ** 2
        basis, residual = np.column_stack([basis, line]), residual - line * (line @ residual)
    ordered = values[order]
    centred = (ordered - ordered.mean())[:, None]
    others = np.column_stack([residual[order], centred, np.ones(len(order)), basis[order]])

    def above(table: Floats) -> Floats:
        return np.cumsum(table[::-1], axis=0)[::-1][places]

    products = above(others * centred) - centred[places] * above(others)
    length = products[:, 1] - centred[places, 0] * products[:, 2]
    novelty = length - (products[:, 3:] ** 2).sum(axis=1)
    variance = length - products[:, 2] ** 2 / len(values)
    usable = (novelty > least_novelty * variance) & (ordered[places] < ordered[-1])
    if not usable.any():
        return line_gain, float(ordered[0])
    gains = products[usable, 0] ** 2 / novelty[usable]
    return line_gain + float(gains.max()), float(ordered[places[usable][gains.argmax()]])


def _backward_pass(design: Floats, y: Floats) -> tuple[list[list[int]], Floats]:
    """For each size from the intercept alone upwards, the columns kept and their score."""
    rows = len(y)
    # The triangular factor gives every subset's error without the rows.
    factor = np.linalg.qr(np.column_stack([design, y])).R
    kept = list(range(design.shape[1]))
    subsets, scores = [], []
    while True:
        inverse = np.linalg.pinv(factor[:, kept])
        weights = inverse @ factor[:, -1]
        error = np.sum((factor[:, -1] - factor[:, kept] @ weights) ** 2)
        parameters = len(kept) + _KNOT_COST * (len(kept) - 1) / 2
        subsets.append(list(kept))
        scores.append(error / rows / (1 - parameters / rows) ** 2 if parameters < rows else np.inf)
        if len(kept) == 1:
            return subsets[::-1], np.array(scores[::-1])
        harm = weights**2 / (inverse**2).sum(axis=1)
        del kept[1 + int(np.argmin(harm[1:]))]
