"""Float32 values as the integers that the generated C sees."""

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Ints, Singles

SIGNIFICAND_BITS = 24


def order_keys(values: ArrayLike) -> Ints:
    """Integers that compare as the finite float32 values do, with −0.0 equal to 0.0."""
    bits = np.asarray(values, np.float32).view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


def to_float(total: Ints, scale: int | Ints) -> Singles:
    """total / 2**scale, cut towards zero to a float32."""
    fraction, exponent = np.frexp(total)
    significand = np.trunc(np.ldexp(fraction, SIGNIFICAND_BITS))
    return np.asarray(np.ldexp(significand, exponent - SIGNIFICAND_BITS - scale), np.float32)


def as_int32(values: Ints) -> Ints:
    """What a wrapping 32-bit sum holds."""
    return values.astype(np.int32).astype(np.int64)
