"""Falling, convex functions as tables of straight or parabolic pieces."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.fixed_point.constant_arrays import ConstantArray
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.words import FLOAT64_SLACK, Width, rounded

MAX_SEGMENTS = 2048


@dataclass(frozen=True)
class Shape:
    """A function that is 1 at 0, with limits on the size of its first three derivatives for t ≥ 0."""

    formula: str
    function: Callable[[Floats], Floats]
    derivatives: tuple[float, float, float]


TANH_GAP = Shape("1 - tanh(t)", lambda t: 2 / (1 + np.exp(2 * t)), (1.0, 0.76981, 2.0))
HALVING = Shape("2^-t", lambda t: np.exp2(-t), (0.69315, 0.48046, 0.33303))


@dataclass(frozen=True, eq=False)
class Curve:
    """The function times half a word, as a polynomial in what is left of each segment of 2**-step_bits."""

    shape: Shape
    width: Width
    step_bits: int
    # A row for each segment, the highest power first.
    coefficients: Ints
    fit_error: float

    @property
    def degree(self) -> int:
        return int(self.coefficients.shape[1]) - 1

    @property
    def fraction_bits(self) -> int:
        """Of a position, below the segment's number: whole bytes, unless more precision is needed."""
        return 16 if self.width.spare else 20

    @property
    def end(self) -> int:
        """The first position that is not on the curve."""
        return len(self.coefficients) << self.fraction_bits

    def table(self, name: str) -> ConstantArray:
        purpose = (
            f"{self.shape.formula} in segments of 1/{1 << self.step_bits}, each of degree {self.degree}."
        )
        return self.width.table(name, purpose, self.coefficients)

    @property
    def numbers(self) -> Numbers:
        return self.width.bits, self.step_bits, self.fraction_bits, self.coefficients

    def run(self, position: Ints) -> Ints:
        fraction_bits = self.fraction_bits
        segment = position >> fraction_bits
        fraction_mask = (1 << fraction_bits) - 1
        to_segment_end = ~position & fraction_mask
        at_top_of_32_bits = to_segment_end << (32 - fraction_bits)
        rest = at_top_of_32_bits >> self.width.spare
        highest, *others = np.moveaxis(self.coefficients[segment], -1, 0)
        value: Ints = highest
        for coefficient in others:
            value = self.width.times(value, rest) + coefficient
        return value

    @property
    def error(self) -> float:
        """`rest` is a complement, so it is short by up to one unit of the position, however that was cut."""
        steepest_slope = self.shape.derivatives[0]
        position_unit = 2.0 ** -(self.step_bits + self.fraction_bits)
        return self.fit_error + steepest_slope * position_unit


def fit_curve(shape: Shape, end: float, precision: float, width: Width, straight_segments: int) -> Curve:
    """A curve from 0 to `end` or beyond. It has straight pieces if `straight_segments` of them give `precision`."""
    degree, step_bits = 1, _step_bits(shape, 1, precision)
    if end * 2**step_bits > straight_segments:
        degree, step_bits = 2, min(_step_bits(shape, 2, precision), int(math.log2(MAX_SEGMENTS / end)))
    segments = np.arange(math.ceil(end * 2**step_bits))
    nodes = (1 + np.polynomial.chebyshev.chebpts1(degree + 1)) / 2
    values = shape.function((segments + 1 - nodes[:, None]) / 2**step_bits) * width.half
    # Each step of Horner's rule cuts off between 0 and 1: the added halves centre that.
    ideal = np.linalg.solve(np.vander(nodes), values).T + (np.arange(degree + 1) > 0) / 2
    coefficients = np.maximum(rounded(ideal), 0)
    coefficient_rounding = np.abs(coefficients - ideal).sum(axis=1).max()
    horner_cuts = degree / 2
    rounding = (coefficient_rounding + horner_cuts) / width.half
    error = _interpolation_error(shape, degree, step_bits) + rounding + FLOAT64_SLACK
    return Curve(shape, width, step_bits, coefficients, error)


def _interpolation_error(shape: Shape, degree: int, step_bits: int) -> float:
    """The classical limit for interpolation at Chebyshev nodes."""
    return shape.derivatives[degree] * 2 * (2.0**-step_bits / 4) ** (degree + 1) / math.factorial(degree + 1)


def _step_bits(shape: Shape, degree: int, precision: float) -> int:
    return next(bits for bits in range(1, 64) if _interpolation_error(shape, degree, bits) <= precision)
