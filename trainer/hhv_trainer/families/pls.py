"""Partial least squares, for many inputs that move together, such as the wavelengths of a spectrum."""

import warnings

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import Linear
from hhv_trainer.families.base import Task, TermRegressor, Terms, standardise
from hhv_trainer.tuning.folds import folds

_MAX_COMPONENTS = 20
# A further component must cut the error by more than this to be worth its noise.
_WITHIN = 1.02


def _lines(x: Floats, y: Floats, components: int) -> tuple[Floats, Floats]:
    """The weights and intercepts with 1, 2, ... components, a column for each. One fit gives them all."""
    z, mean, scale = standardise(x)
    weights = np.zeros((x.shape[1], components))
    if (possible := min(components, int(np.linalg.matrix_rank(z)))) and np.ptp(y):
        with warnings.catch_warnings(action="ignore"):
            fitted = PLSRegression(possible, scale=False).fit(z, y)
        weights[:, :possible] = fitted.x_rotations_ * fitted.y_loadings_
    weights = weights.cumsum(axis=1) / scale[:, None]
    return weights, y.mean() - mean @ weights


class PartialLeastSquares(TermRegressor):
    """By default, with the fewest components whose cross-validated error is near the least."""

    def __init__(self, components: int | None = None, random_state: int = 0) -> None:
        self.components = components
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        components = self._choose(x, y, groups) if self.components is None else self.components
        if components not in range(1, x.shape[1] + 1):
            raise InputError(f"PLS takes 1 to {x.shape[1]} components here, not {components}.")
        components = int(components)
        self.settings_ = {"components": components}
        weights, intercepts = _lines(x, y, components)
        return (Linear(intercept=float(intercepts[-1]), weights=weights[:, -1]),)

    def _choose(self, x: Floats, y: Floats, groups: Ints) -> int:
        squares = np.zeros(min(_MAX_COMPONENTS, x.shape[1]))
        for kept, held in folds(groups, 10, self.random_state) if groups.any() else ():
            weights, intercepts = _lines(x[kept], y[kept], len(squares))
            squares += ((x[held] @ weights + intercepts - y[held, None]) ** 2).sum(axis=0)
        return int(np.argmax(squares <= _WITHIN**2 * squares.min())) + 1

    def tuned(self) -> TermRegressor:
        return PartialLeastSquares(self.settings_["components"], self.random_state)


def partial_least_squares(task: Task) -> TermRegressor:
    return PartialLeastSquares(random_state=task.seed)
