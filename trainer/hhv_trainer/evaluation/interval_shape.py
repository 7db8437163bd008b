"""How the size of a model's errors changes with the fuel, as a small network that a device can run.

The size is a constant plus ramps, each of which starts at some point along one direction and only adds. Two ramps on
each principal direction start where the data thins out, and always rise. Others are added where the errors ask.
"""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.terms import Network

_MAX_DIRECTIONS = 5
# A direction with less variance than this is a sum that closes, and has a limit of its own.
_LEAST_VARIANCE = 0.005
# Beyond this quantile the data is thin, and each standard deviation adds at least this share of the mean error.
_THIN = 0.975
_LEAST_RISE = 0.1
_KNOTS = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9)
_MAX_CHOSEN = 6
_ROWS_FOR_A_RAMP = 50
# The gain in log likelihood that a ramp must bring. The best of a hundred useless ones brings about 3.
_LEAST_GAIN = 6.0
_TRIED = 6
# One typing error must not shape the interval.
_LARGEST_SIZE = 6.0


@dataclass(frozen=True)
class _Ramps:
    """max(0, z · direction − knot), for each column of `directions`."""

    directions: Floats
    knots: Floats

    def at(self, z: Floats) -> Floats:
        return np.maximum(z @ self.directions - self.knots, 0)


def _both_ways(z: Floats, directions: Floats, quantiles: tuple[float, ...]) -> _Ramps:
    directions = directions / (z @ directions).std(axis=0)
    directions = np.hstack([directions, -directions])
    knots = np.quantile(z @ directions, quantiles, axis=0)
    return _Ramps(np.tile(directions, len(quantiles)), knots.ravel())


def _fit(design: Floats, sizes: Floats, weights: Floats, least: Floats) -> tuple[Floats, float]:
    """The most likely coefficients if each error has Laplace's distribution, and minus their log likelihood."""
    from scipy.optimize import minimize

    def cost(coefficients: Floats) -> tuple[float, Floats]:
        scale = design @ coefficients
        slopes = (weights * (scale - sizes) / scale**2) @ design
        return float(weights @ (sizes / scale + np.log(scale))), slopes

    start = np.maximum(least, np.eye(len(least))[0])
    found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(low, None) for low in least])
    return found.x, float(found.fun)


def error_size(x: Floats, errors: Floats, weights: Floats) -> Network | None:
    """The expected size of the error at `x`, or None where there is nothing for it to depend on."""
    typical = np.average(np.abs(errors), weights=weights)
    varies = np.ptp(x, axis=0) > 0
    if not typical or not varies.any():
        return None
    sizes = np.minimum(np.abs(errors) / typical, _LARGEST_SIZE)
    mean, scale = x.mean(axis=0), np.where(varies, x.std(axis=0), 1.0)
    z = (x - mean) / scale
    variances, principal = np.linalg.eigh(z.T @ z / len(z))
    principal = principal[:, variances > _LEAST_VARIANCE][:, -_MAX_DIRECTIONS:]
    edges = _both_ways(z, principal, (_THIN,))
    offered = _both_ways(z, np.hstack([principal, np.eye(x.shape[1])[:, varies]]), _KNOTS)

    design, columns = np.column_stack([np.ones(len(z)), edges.at(z)]), offered.at(z)
    least = np.array([0.2] + [_LEAST_RISE] * len(edges.knots))
    coefficients, cost = _fit(design, sizes, weights, least)
    chosen: list[int] = []
    while len(chosen) < min(_MAX_CHOSEN, len(z) // _ROWS_FOR_A_RAMP):
        fitted = design @ coefficients
        relative = columns / fitted[:, None]
        relative -= np.average(relative, axis=0, weights=weights)
        promise = (weights * (sizes / fitted - 1)) @ relative / np.sqrt(weights @ relative**2 + 1e-9)
        trials = {
            int(k): _fit(np.column_stack([design, columns[:, k]]), sizes, weights, np.append(least, 0))
            for k in np.argsort(-promise)[:_TRIED]
        }
        best = min(trials, key=lambda k: trials[k][1])
        if cost - trials[best][1] < _LEAST_GAIN:
            break
        chosen.append(best)
        design, least = np.column_stack([design, columns[:, best]]), np.append(least, 0)
        coefficients, cost = trials[best]

    used = coefficients[1:] > 0
    slopes = np.hstack([edges.directions, offered.directions[:, chosen]])[:, used] / scale[:, None]
    return Network(
        intercept=float(coefficients[0] * typical),
        weights=(slopes,),
        biases=(-np.append(edges.knots, offered.knots[chosen])[used] - mean @ slopes,),
        activation="relu",
        output_weights=coefficients[1:][used] * typical,
    )
