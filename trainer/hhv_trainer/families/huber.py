"""Huber's loss, which keeps one mistyped or badly measured row from bending a fit."""

import numpy as np

from hhv_codegen.arrays import Floats

# Residuals beyond this many standard deviations count linearly: 99% efficient on normal errors.
HUBER_WIDTH = 2.0
_MAD_TO_SIGMA = 1.4826


def huber_limit(residuals: Floats) -> float:
    return max(HUBER_WIDTH * _MAD_TO_SIGMA * float(np.median(np.abs(residuals))), 1e-9)


def huber_weights(residuals: Floats) -> Floats:
    """Row weights under which a least-squares step lowers Huber's loss."""
    limit = huber_limit(residuals)
    return limit / np.maximum(np.abs(residuals), limit)
