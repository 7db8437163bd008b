"""Robust linear and quadratic regression."""

from itertools import combinations_with_replacement

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import Linear, Polynomial
from hhv_trainer.families.base import Task, TermRegressor, Terms, standardise
from hhv_trainer.families.huber import huber_weights

# An analysis sums to 100, so its columns are collinear up to rounding, which must earn no weight.
# This penalty is per row and per unit of unexplained variance, so that exact data is fitted exactly.
_RIDGE = 0.01
_CURVATURE_PENALTIES = np.logspace(-1, 4, 11)
_REWEIGHTINGS = 20
MAX_QUADRATIC_INPUTS = 16


def _robust_ridge(design: Floats, y: Floats, penalties: Floats) -> tuple[Floats, float]:
    """The coefficients, and their weighted leave-one-out error."""
    weights = np.ones(len(y))
    for _ in range(_REWEIGHTINGS):
        weighted = design.T * weights
        solver = np.linalg.solve(weighted @ design + np.diag(penalties), weighted)
        coefficients = solver @ y
        leverage = np.minimum(np.einsum("ij,ji->i", design, solver), 1 - 1e-9)
        # Judged as if left out, a far-off row cannot hide by pulling the fit through itself.
        left_out = (y - design @ coefficients) / (1 - leverage)
        weights, previous = huber_weights(left_out), weights
        if np.abs(weights - previous).max() < 1e-3:
            break
    return coefficients, float(np.mean(weights * (2 - weights) * left_out**2))


def _line_penalties(z: Floats, y: Floats) -> Floats:
    target = standardise(y)[0]
    unexplained = np.mean((target - z @ np.linalg.lstsq(z, target, rcond=1e-6)[0]) ** 2)
    return np.array([0.0] + [max(_RIDGE * unexplained, 1e-10) * len(z)] * z.shape[1])


def robust_line(x: Floats, y: Floats) -> Linear:
    z, mean, scale = standardise(x)
    coefficients, _ = _robust_ridge(np.column_stack([np.ones(len(z)), z]), y, _line_penalties(z, y))
    weights = coefficients[1:] / scale
    return Linear(intercept=float(coefficients[0] - weights @ mean), weights=weights)


class RobustLinear(TermRegressor):
    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        return (robust_line(x, y),)


class RobustQuadratic(TermRegressor):
    """Every square and product of the inputs, shrunk towards the line as leave-one-out error asks."""

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        if x.shape[1] > MAX_QUADRATIC_INPUTS:
            raise InputError(f"A polynomial takes up to {MAX_QUADRATIC_INPUTS} inputs, not {x.shape[1]}.")
        z, mean, scale = standardise(x)
        single = np.eye(x.shape[1], dtype=np.int64)
        pairs = [a + b for a, b in combinations_with_replacement(single, 2)]
        powers = np.array([*single, *pairs])
        design = np.column_stack([np.ones(len(z)), *((z**row).prod(axis=1) for row in powers)])
        fits = {
            float(penalty): _robust_ridge(design, y, np.append(_line_penalties(z, y), [penalty] * len(pairs)))
            for penalty in _CURVATURE_PENALTIES
        }
        penalty = min(fits, key=lambda penalty: fits[penalty][1])
        self.settings_ = {"curvature_penalty": round(penalty, 2)}
        coefficients = fits[penalty][0]
        weights = coefficients[1:] / (scale**powers).prod(axis=1)
        return (Polynomial(intercept=float(coefficients[0]), weights=weights, powers=powers, centres=mean),)


def robust_linear(task: Task) -> TermRegressor:
    return RobustLinear()


def robust_quadratic(task: Task) -> TermRegressor:
    return RobustQuadratic()
