"""The conformal interval: how far off the model was on rows that it had not seen."""

import math

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Interval
from hhv_trainer.evaluation.interval_shape import error_size

LEVEL = 0.95
# With fewer errors than this, even the largest is exceeded more often than the level allows.
MIN_ERRORS = 19
# With fewer than this, where the data thins out is itself a guess.
MIN_ERRORS_FOR_A_SHAPE = 60


def conformal_interval(errors: Floats, level: float = LEVEL) -> Interval:
    """One width for every fuel."""
    sizes = np.sort(np.abs(errors))
    rank = math.ceil(round(level * (len(sizes) + 1), 9))
    if rank <= len(sizes):
        half_width = sizes[rank - 1]
    else:
        from scipy.stats import t

        half_width = max(sizes[-1], t.ppf((1 + level) / 2, len(sizes)) * np.sqrt(np.mean(sizes**2)))
    return Interval(level=LEVEL, half_width=float(half_width))


def interval_by_fuel(
    x: Floats, errors: Floats, weights: Floats | None = None, level: float = LEVEL
) -> Interval:
    """A width that follows the errors' size at each row of `x`, scaled until it holds `level` of them.

    `weights` give some rows more say in the shape. A `level` above the stated one leaves a margin.
    """
    weights = np.ones(len(x)) if weights is None else weights / weights.mean()
    size = error_size(x, errors, weights) if len(x) >= MIN_ERRORS_FOR_A_SHAPE else None
    if size is None:
        return conformal_interval(errors, level)
    factor = conformal_interval(errors / size.evaluate(x), level).half_width
    width = replace(size, intercept=factor * size.intercept, output_weights=factor * size.output_weights)
    return Interval(level=LEVEL, half_width=float(width.evaluate(x).min()), terms=(width,))
