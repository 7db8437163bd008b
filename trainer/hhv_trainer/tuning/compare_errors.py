"""Deciding whether one model's errors are really smaller than another's."""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats, Ints


@dataclass(frozen=True)
class Candidate:
    """One family's line in the comparison. These errors chose the model, so they flatter it."""

    family: str
    title: str
    rmse: float
    # Of the gap between this RMSE and the best one.
    standard_error: float
    # The numbers that the model stores.
    parameters: int
    within_noise: bool
    chosen: bool


def rmse_gap(errors: Floats, reference: Floats, groups: Ints) -> tuple[float, float]:
    """How far the RMSE of `errors` is above that of `reference` on the same rows, and its standard error.

    Rows of one group are not independent, so the group is the unit.
    """
    own, other = np.sqrt(np.mean(errors**2)), np.sqrt(np.mean(reference**2))
    excess = errors**2 - reference**2
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], excess - excess.mean())
    spread = np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)) / len(errors)
    return float(own - other), float(spread / max(own + other, 1e-300))


def within_noise(gap: float, standard_error: float, best_rmse: float, rows: int) -> bool:
    """One standard error or half a per cent, but never a gap that a user would mind.

    A few wild rows can make the standard error of a few hundred as large as 10% of the RMSE. The gap is
    then still more likely real than not, and a kilobyte of flash is not worth that bet.
    """
    return gap <= min(max(standard_error, 0.005 * best_rmse), best_rmse * max(0.01, 2 / rows))
