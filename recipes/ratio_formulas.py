"""Terms for the three correlations that divide by an input, which no term of a model does.

Each follows its formula to within `MAX_GAP` wherever the inputs are within `RANGES`.
"""

import numpy as np
from scipy.linalg import block_diag

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Range
from hhv_codegen.model.terms import Network, Polynomial
from hhv_trainer.chemistry.correlations import Correlation
from hhv_trainer.families.base import Terms

MAX_GAP = 0.005
_PROXIMATE = {"VM": (40.0, 100.0), "FC": (3.0, 45.0), "ash": (0.1, 45.0)}
RANGES: dict[str, dict[str, Range]] = {
    "mott-spooner-high-oxygen": {"ash": (0.0, 65.0), "O": (0.0, 70.0)},
    "nhuchhen-salam": _PROXIMATE,
    "nhuchhen-salam-nonlinear": _PROXIMATE,
}
# Of VM, FC and ash: the ratios that Nhuchhen and Salam use.
_RATIOS = ((0, 1), (1, 2), (2, 0))


def ratio_terms(correlation: Correlation) -> Terms:
    if correlation.name == "mott-spooner-high-oxygen":
        return (_mott_spooner(correlation),)
    return (_through_logarithms(correlation),)


def _mott_spooner(correlation: Correlation) -> Polynomial:
    """It is linear in C, H, O and S, but for O² times a function of the ash."""
    centres = np.array([0, 0, 0, 0, 32.5])
    powers = np.array([*np.eye(5, dtype=np.int64)[:4], *([0, 0, 2, 0, degree] for degree in range(8))])
    x = np.random.default_rng(0).uniform(0, [100, 20, 70, 20, 65], (2000, 5))
    design = ((x - centres)[:, None, :] ** powers).prod(axis=2)
    scale = np.abs(design).max(axis=0)
    weights = np.linalg.lstsq(design / scale, correlation.formula(*x.T))[0] / scale
    return Polynomial(intercept=0.0, weights=weights, powers=powers, centres=centres)


def _least_squares(units: Floats, y: Floats) -> tuple[Floats, float, float]:
    """The units' weights, the constant and the largest gap. Large weights that cancel would not survive rounding."""
    centred = units - units.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + 1e-9 * np.eye(units.shape[1]), centred.T @ y)
    gaps = y - units @ weights
    return weights, float(gaps.mean()), float(np.abs(gaps - gaps.mean()).max())


def _through_logarithms(correlation: Correlation) -> Network:
    """The first layer takes logarithms, so that a ratio is a difference. The second gives each ratio's share."""
    slopes, logs = [], []
    for low, high in _PROXIMATE.values():
        slopes.append(1 / np.geomspace(low * 0.7, high * 1.3, round(1.6 * np.log(high / low)) + 3))
        at = np.geomspace(low, high, 400)
        logs.append(_least_squares(np.tanh(np.outer(at, slopes[-1])), np.log(at)))
    first, to_logs = block_diag(*slopes), block_diag(*(log[0][:, None] for log in logs))
    constants, ends = np.array([log[1] for log in logs]), np.log(list(_PROXIMATE.values()))

    weights, biases = [], []
    for top, bottom in _RATIOS:
        for knot in np.arange(ends[top, 1] - ends[bottom, 0] + 1.5, ends[top, 0] - ends[bottom, 1], -0.5):
            weights.append(to_logs[:, top] - to_logs[:, bottom])
            biases.append(constants[top] - constants[bottom] - knot)
    second, offsets = np.column_stack(weights), np.array(biases)
    # Most points are near the ends of the ranges, where the ratios are steepest.
    x = np.exp(ends[:, 0] + np.ptp(ends, axis=1) * np.random.default_rng(0).beta(0.4, 0.4, (3000, 3)))
    units, y = np.tanh(np.tanh(x @ first) @ second + offsets), correlation.formula(*x.T)

    kept = list(range(len(offsets)))
    while True:
        gaps = {k: _least_squares(units[:, [j for j in kept if j != k]], y)[2] for k in kept}
        spare = min(gaps, key=lambda k: gaps[k])
        if gaps[spare] > 0.75 * MAX_GAP:
            break
        kept.remove(spare)
    shares, intercept, _ = _least_squares(units[:, kept], y)
    return Network(
        intercept=intercept,
        weights=(first, second[:, kept]),
        biases=(np.zeros(first.shape[1]), offsets[kept]),
        activation="tanh",
        output_weights=shares,
    )
