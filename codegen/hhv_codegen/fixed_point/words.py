"""Unsigned fixed-point words, and what is known about the real values that they stand for."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, table

# Covers float64 rounding, in the reference and in these derivations, relative to the magnitudes summed.
FLOAT64_SLACK = 2.0**-44


@dataclass(frozen=True)
class Width:
    """Words of 16, 24 or 32 bits. A product keeps its top 32 bits, and sums of products wrap at 32."""

    bits: int

    @property
    def dropped(self) -> int:
        return 2 * self.bits - 32

    @property
    def spare(self) -> int:
        return 32 - self.bits

    @property
    def largest(self) -> int:
        return (1 << self.bits) - 1

    @property
    def half(self) -> int:
        return 1 << self.bits - 1

    def product(self, a: Ints, b: Ints) -> Ints:
        return (a.astype(np.uint64) * b.astype(np.uint64) >> np.uint64(self.dropped)).astype(np.int64)

    def times(self, a: Ints, b: Ints) -> Ints:
        """The product of two fractions, as a word."""
        return self.product(a, b) >> self.spare

    def table(
        self, name: str, purpose: str, values: ArrayLike, row_notes: Iterable[str] = ()
    ) -> ConstantArray:
        return table(name, purpose, values, "word_t", self.bits // 8, row_notes)


WIDTHS = (Width(16), Width(24), Width(32))


@dataclass(frozen=True, eq=False)
class Signals:
    """Words between `low` and `high`, each within `error` of its real value when read as offset + step · word."""

    width: Width
    offset: Floats
    step: Floats
    low: Ints
    high: Ints
    error: Floats

    @property
    def middle(self) -> Floats:
        return self.offset + self.step * (self.low + self.high) / 2

    @property
    def radius(self) -> Floats:
        return self.step * (self.high - self.low) / 2


class ScaleTooFineError(Exception):
    """A weight does not fit its word until the total's scale is `bits` coarser, for each row of weights."""

    def __init__(self, excess: Floats) -> None:
        self.bits = np.where(excess < 1, 0, np.log2(np.maximum(excess, 1)).astype(np.int64) + 1)


def rounded(values: ArrayLike) -> Ints:
    return np.asarray(np.rint(np.asarray(values, np.float64)), np.int64)


def shifted(values: Ints, bits: int | Ints) -> Ints:
    """Left, or right where `bits` is negative."""
    return np.asarray(values << np.maximum(bits, 0) >> np.maximum(-bits, 0), np.int64)


def affine_span(weights: Floats, biases: Floats | float, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The range of x @ weights + biases over a box."""
    middle, radius = (low + high) / 2 @ weights + biases, (high - low) / 2 @ np.abs(weights)
    return middle - radius, middle + radius
