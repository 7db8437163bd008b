"""The conformal interval: how far off the model was on rows that it had not seen."""

import math

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Interval
from hhv_codegen.model.terms import Network
from hhv_trainer.evaluation.interval_shape import error_size

LEVEL = 0.95
# With fewer errors than this, even the largest is exceeded more often than the level allows.
MIN_ERRORS = 19
# With fewer than this, where the data thins out is itself a guess.
MIN_ERRORS_FOR_A_SHAPE = 60


def conformal_interval(errors: Floats) -> Interval:
    """One width for every fuel."""
    sizes = np.sort(np.abs(errors))
    if len(sizes) >= MIN_ERRORS:
        half_width = sizes[math.ceil(round(LEVEL * (len(sizes) + 1), 9)) - 1]
    else:
        from scipy.stats import t

        half_width = max(sizes[-1], t.ppf((1 + LEVEL) / 2, len(sizes)) * np.sqrt(np.mean(sizes**2)))
    return Interval(level=LEVEL, half_width=float(half_width))


def interval_by_fuel(x: Floats, errors: Floats) -> Interval:
    """A width that follows the size of the errors at each row of `x`, where there are rows enough to tell."""
    size = error_size(x, errors, np.ones(len(x))) if len(x) >= MIN_ERRORS_FOR_A_SHAPE else None
    if size is None:
        return conformal_interval(errors)
    return scaled_size(size, conformal_interval(errors / size.evaluate(x)).half_width, x)


def scaled_size(size: Network, factor: float, x: Floats) -> Interval:
    """It is nowhere narrower than at the easiest row of `x`."""
    width = replace(size, intercept=factor * size.intercept, output_weights=factor * size.output_weights)
    return Interval(level=LEVEL, half_width=float(width.evaluate(x).min()), terms=(width,))
