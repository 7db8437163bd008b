"""The conformal interval: how far off the model was on rows that it had not seen."""

import math

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Interval

LEVEL = 0.95
# With fewer errors than this, even the largest is exceeded more often than the level allows.
MIN_ERRORS = 19


def conformal_interval(errors: Floats) -> Interval:
    sizes = np.sort(np.abs(errors))
    if len(sizes) >= MIN_ERRORS:
        half_width = sizes[math.ceil(round(LEVEL * (len(sizes) + 1), 9)) - 1]
    else:
        from scipy.stats import t

        half_width = max(sizes[-1], t.ppf((1 + LEVEL) / 2, len(sizes)) * np.sqrt(np.mean(sizes**2)))
    return Interval(level=LEVEL, half_width=float(half_width))
