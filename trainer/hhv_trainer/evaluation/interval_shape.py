"""How the size of a model's errors changes with the fuel, as a small network that a device can run.

The size is a constant plus ramps, each of which starts at some point along one direction and only adds. Two ramps on
each principal direction start where the data thins out, and always rise. Others are added where the errors ask, and
those may level off.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.terms import Network

_MAX_DIRECTIONS = 4
# A direction with less variance than this is a sum that closes, and has a limit of its own.
_LEAST_VARIANCE = 0.005
# Beyond this quantile the data is thin, and each standard deviation adds at least this share of the mean error.
_THIN = 0.98
_LEAST_RISE = 0.1
_KNOTS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_MAX_CHOSEN = 6
_ROWS_FOR_A_RAMP = 50
# The gain in log likelihood that a ramp must bring. The best of some hundreds of useless ones brings about 3.
_LEAST_GAIN = 5.0
_TRIED = 5
# In mean errors. One typing error must not shape the interval.
_LARGEST_SIZE = 6.0
# More rows than this add time, and nothing to so few numbers.
_MAX_ROWS = 8000


class _Ramp(NamedTuple):
    direction: Floats
    start: float
    end: float = np.inf

    def at(self, z: Floats) -> Floats:
        return np.asarray(np.clip(z @ self.direction, self.start, self.end) - self.start)


def _both_ways(z: Floats, directions: Floats) -> list[Floats]:
    return [sign * direction / (z @ direction).std() for direction in directions.T for sign in (1, -1)]


def _offered(z: Floats, direction: Floats) -> list[_Ramp]:
    knots = np.unique(np.quantile(z @ direction, _KNOTS)).tolist()
    return [_Ramp(direction, start, end) for start, end in combinations([*knots, np.inf], 2)]


def _fit(design: Floats, sizes: Floats, weights: Floats, least: Floats, power: float) -> tuple[Floats, float]:
    """The most likely coefficients of the errors' scale, and minus their log likelihood."""
    from scipy.optimize import minimize

    def cost(coefficients: Floats) -> tuple[float, Floats]:
        scale = design @ coefficients
        surprise = (sizes / scale) ** power
        return float(weights @ (surprise / power + np.log(scale))), (
            weights * (1 - surprise) / scale
        ) @ design

    start = np.maximum(least, np.eye(len(least))[0])
    found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(low, None) for low in least])
    return found.x, float(found.fun)


def error_size(x: Floats, errors: Floats, weights: Floats, power: float = 1.0) -> Network | None:
    """The expected size of the error at `x`, or None where there is nothing for it to depend on.

    The errors' density is taken to fall as exp(−size^`power`), so a higher power heeds the larger errors more.
    """
    step = -(-len(x) // _MAX_ROWS)
    x, errors, weights = x[::step], errors[::step], weights[::step] / weights.mean()
    typical, varies = np.average(np.abs(errors), weights=weights), np.ptp(x, axis=0) > 0
    if not typical or not varies.any():
        return None
    sizes = np.minimum(np.abs(errors) / typical, _LARGEST_SIZE)
    mean, scale = x.mean(axis=0), np.where(varies, x.std(axis=0), 1.0)
    z = (x - mean) / scale
    variances, principal = np.linalg.eigh(z.T @ z / len(z))
    principal = principal[:, variances > _LEAST_VARIANCE]
    ramps = [
        _Ramp(direction, float(np.quantile(z @ direction, _THIN)))
        for direction in _both_ways(z, principal[:, -_MAX_DIRECTIONS:])
    ]
    directions = _both_ways(z, np.hstack([principal, np.eye(x.shape[1])[:, varies]]))
    offered = [ramp for direction in directions for ramp in _offered(z, direction)]

    design = np.column_stack([np.ones(len(z)), *(ramp.at(z) for ramp in ramps)])
    columns = np.column_stack([ramp.at(z) for ramp in offered])
    squares = columns**2
    least = np.array([0.2] + [_LEAST_RISE] * len(ramps))
    coefficients, cost = _fit(design, sizes, weights, least, power)
    for _ in range(min(_MAX_CHOSEN, len(z) // _ROWS_FOR_A_RAMP)):
        # Only the ramps that best follow what is still unexplained are fitted in full.
        fitted = design @ coefficients
        spread = (weights / fitted**2) @ squares - ((weights / fitted) @ columns) ** 2 / weights.sum()
        promise = (
            (weights * ((sizes / fitted) ** power - 1) / fitted) @ columns / np.sqrt(np.abs(spread) + 1e-9)
        )
        trials = {
            int(k): _fit(np.column_stack([design, columns[:, k]]), sizes, weights, np.append(least, 0), power)
            for k in np.argsort(-promise)[:_TRIED]
        }
        best = min(trials, key=lambda k: trials[k][1])
        if cost - trials[best][1] < _LEAST_GAIN * power**2:
            break
        ramps.append(offered[best])
        design, least = np.column_stack([design, columns[:, best]]), np.append(least, 0)
        coefficients, cost = trials[best]
    return _as_network(ramps, coefficients * typical, mean, scale)


def _as_network(ramps: list[_Ramp], coefficients: Floats, mean: Floats, scale: Floats) -> Network:
    """A ramp that levels off is one neuron less another."""
    neurons = [
        (ramp.direction / scale, knot, sign * rise)
        for ramp, rise in zip(ramps, coefficients[1:], strict=True)
        for knot, sign in ((ramp.start, 1), (ramp.end, -1))
        if rise > 0 and np.isfinite(knot)
    ]
    slopes, knots, rises = map(np.array, zip(*neurons, strict=True))
    return Network(
        intercept=float(coefficients[0]),
        weights=(slopes.T,),
        biases=(-knots - slopes @ mean,),
        activation="relu",
        output_weights=rises,
    )
