"""Multiple linear regression, with nothing added: the papers' baseline."""

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.terms import Linear
from hhv_trainer.families.base import Task, TermRegressor, Terms, standardise

# An analysis sums to 100, so one direction holds only rounding. Directions this faint get no weight.
_ROUNDING = 1e-3


class LeastSquares(TermRegressor):
    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        z, mean, scale = standardise(x)
        weights = np.linalg.lstsq(z, y - y.mean(), rcond=_ROUNDING)[0] / scale
        return (Linear(intercept=float(y.mean() - mean @ weights), weights=weights),)


def least_squares(task: Task) -> TermRegressor:
    return LeastSquares()
