"""Sums of Gaussian kernels. Inputs are scaled once so that each kernel is 2**-(squared distance)."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.integer.constant_arrays import Table, banks
from hhv_codegen.integer.smooth.curve_tables import HALVING, Curve, fit_curve
from hhv_codegen.integer.smooth.request import Request
from hhv_codegen.integer.smooth.words import FLOAT64_SLACK, ScaleTooFineError, Width, rounded, shifted
from hhv_codegen.model.terms import KernelSum

# The steepest slope of 2**-(r²) is √(2 ln 2 / e), and that of a sum of them is √(2 ln 2) times its norm.
_KERNEL_SLOPE = 0.71419
_NORM_SLOPE = 1.17742
_FINEST_DISTANCE_BITS = 26
_MOST_KERNELS_FOR_NORM = 5000


@dataclass(frozen=True, eq=False)
class KernelRows:
    """coordinate = times((word − low) << stretch, gain) + start"""

    template: ClassVar[str] = "kernel"
    label: str
    unrolled: bool
    lows: Ints
    stretches: Ints
    gains: Ints
    starts: Ints
    # A squared distance has this many bits after the point.
    distance_bits: int
    curve: Curve
    # A sign, and rows of a centre's coordinates followed by the magnitude of its weight.
    banks: list[tuple[int, Ints]]
    bias: int
    error: float

    @property
    def position_shift(self) -> int:
        """How far left a squared distance's fraction moves to become a position on the curve."""
        return self.curve.step_bits + self.curve.fraction_bits - self.distance_bits

    @property
    def tables(self) -> list[Table]:
        purpose = "For each kernel: its centre, then the magnitude of its weight."
        rows = [
            self.curve.width.table(f"{self.label}_rows{n}", purpose, rows)
            for n, (_, rows) in enumerate(self.banks)
        ]
        return [self.curve.table(f"{self.label}_curve"), *rows]

    @property
    def stack_bytes(self) -> int:
        return len(self.gains) * self.curve.width.bits // 8 * (1 + self.unrolled)

    @property
    def code_bytes(self) -> float:
        return 400 + 30 * len(self.banks) + (240 if self.unrolled else 70) * len(self.gains)

    def run(self, x: Singles, words: Ints) -> Ints:
        width = self.curve.width
        point = width.times(words - self.lows << self.stretches, self.gains) + self.starts
        total = np.full(len(words), self.bias)
        for sign, rows in self.banks:
            for row in rows:
                gap = np.abs(point - row[:-1])
                distance = (gap * gap >> _dropped(width)).sum(axis=1)
                kernel = self.curve.run(shifted(distance % (1 << self.distance_bits), self.position_shift))
                total += sign * width.product(
                    kernel >> np.minimum(distance >> self.distance_bits, 63), row[-1]
                )
        return total


def kernel_span(term: KernelSum, low: Floats, high: Floats) -> tuple[float, float]:
    norm = _norm(term)
    below, above = float(np.minimum(term.weights, 0).sum()), float(np.maximum(term.weights, 0).sum())
    return term.intercept + max(below, -norm), term.intercept + min(above, norm)


def lower_kernel(term: KernelSum, request: Request) -> KernelRows:
    signals, width = request.inputs.signals, request.inputs.width
    count = len(signals.step)
    metric = np.sqrt(term.gammas / math.log(2))
    lowest = signals.offset + signals.step * signals.low
    centres = (term.centres - lowest) * metric
    extents = np.maximum(2 * signals.radius * metric, centres.max(axis=0)) - np.minimum(
        centres.min(axis=0), 0
    )

    # Coordinates fill less than half a word, and the squares of their differences sum within the distance's type.
    needed = max(4 * (extents**2).max(), (1 if width.spare else 2) * (extents**2).sum(), 2.0**-40) * 1.01
    top_bits = min(math.floor(32 - math.log2(needed)), _FINEST_DISTANCE_BITS)
    unit = 2.0 ** -((top_bits + width.dropped) / 2)
    distance_bits = top_bits + width.dropped - _dropped(width)

    spans = signals.high - signals.low
    stretches = np.minimum(width.bits - np.frexp(spans)[1], width.bits - 1).astype(np.int64)
    ideal_gains = signals.step * metric / unit * np.ldexp(1.0, width.bits - stretches)
    gains = rounded(np.where(spans > 0, ideal_gains, 0))
    starts = np.ceil(np.maximum(0.5 - centres.min(axis=0) / unit, 0)).astype(np.int64)
    ideal_centres = centres / unit + starts - 0.5
    # Half a unit each from the product's cut and the gain's rounding.
    point_error = np.linalg.norm(unit + signals.error * metric)
    centre_errors = np.linalg.norm(ideal_centres - rounded(ideal_centres), axis=1) * unit

    magnitudes = np.abs(term.weights)
    to_integer = 2.0 ** (request.scale + width.dropped) / width.half
    if (excess := magnitudes.max() * to_integer / width.largest) >= 1:
        raise ScaleTooFineError(excess)
    weights = rounded(magnitudes * to_integer)
    mass = float(weights.sum() / to_integer)
    error = (
        point_error * min(_KERNEL_SLOPE * magnitudes.sum(), _NORM_SLOPE * _norm(term))
        + _KERNEL_SLOPE * magnitudes @ centre_errors
        + np.abs(weights / to_integer - magnitudes).sum()
        # The cuts of the squares, of the kernel's halvings, and of each product and the bias.
        + mass
        * (HALVING.derivatives[0] * count * 2.0**-distance_bits * bool(_dropped(width)) + 1 / width.half)
        + (len(weights) + 1) * 2.0**-request.scale
        + FLOAT64_SLACK * (mass + abs(term.intercept))
    )

    spare = max(request.allowance - error, request.allowance / 100) / max(mass, 1e-300)
    curve = fit_curve(HALVING, 1.0, 0.6 * spare, width, straight_segments=512 if request.unrolled else 0)
    error += mass * curve.error if distance_bits > 0 else math.inf

    rows = np.column_stack([rounded(ideal_centres), weights])
    signed = [
        (sign, bank) for sign in (1, -1) for bank in banks(rows[sign * term.weights > 0], width.bits // 8)
    ]
    bias = round(term.intercept * 2.0**request.scale)
    unrolled = request.unrolled and count <= 16
    return KernelRows(
        request.label,
        unrolled,
        signals.low,
        stretches,
        gains,
        starts,
        distance_bits,
        curve,
        signed,
        bias,
        float(error),
    )


def _dropped(width: Width) -> int:
    """The low bits that a square loses. The widest words keep them all, in a distance of 64 bits."""
    return width.dropped if width.spare else 0


def _norm(term: KernelSum) -> float:
    """A limit on the sum's norm in the kernel's Hilbert space, which sees that weights of opposite sign cancel."""
    mass = float(np.abs(term.weights).sum())
    if len(term.weights) > _MOST_KERNELS_FOR_NORM:
        return mass
    squared = float(term.weights @ (term.evaluate(term.centres) - term.intercept))
    return math.sqrt(max(squared, 0) + FLOAT64_SLACK * mass * (mass + abs(term.intercept)))
