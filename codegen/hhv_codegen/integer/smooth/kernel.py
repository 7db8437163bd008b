"""Sums of Gaussian kernels. Inputs are scaled once so that each kernel is 2**-(squared distance)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, bank_ranges, banks
from hhv_codegen.fixed_point.formulas import real, sum_of
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.words import FLOAT64_SLACK, ScaleTooFineError, Signals, Width, rounded, shifted
from hhv_codegen.integer.smooth.curve_tables import HALVING, Curve, fit_curve
from hhv_codegen.integer.smooth.part_spec import PartSpec
from hhv_codegen.model.terms import KernelSum

# The steepest slope of 2**-(r²) is √(2 ln 2 / e), and that of a sum of them is √(2 ln 2) times its norm.
_KERNEL_SLOPE = 0.71419
_NORM_SLOPE = 1.17742
_FINEST_DISTANCE_BITS = 26
_MAX_KERNELS_FOR_NORM = 5000
_MAX_UNROLLED_INPUTS = 16


@dataclass(frozen=True, eq=False)
class KernelRows:
    """coordinate = times((word − low) << stretch, gain) + start"""

    template: ClassVar[str] = "kernel"
    label: str
    sums: tuple[int, ...]
    unrolled: bool
    lows: Ints
    stretches: Ints
    gains: Ints
    starts: Ints
    # A squared distance has this many bits after the point.
    distance_bits: int
    curve: Curve
    # A sign, and rows of a centre's coordinates followed by the magnitude of its weight.
    # With several sums the sign is 0, and a row has a magnitude for each, which is odd for a negative weight.
    banks: list[tuple[int, Ints]]
    biases: tuple[int, ...]
    errors: Floats
    # What the integers stand for.
    terms: tuple[KernelSum, ...]

    @property
    def position_shift(self) -> int:
        """How far left a squared distance's fraction moves to become a position on the curve."""
        return self.curve.step_bits + self.curve.fraction_bits - self.distance_bits

    @property
    def tables(self) -> list[ConstantArray]:
        several = " in each sum, made odd if it is negative" * (len(self.sums) > 1)
        purpose = f"For each kernel: its centre, then the magnitude of its weight{several}."
        term, pieces = self.terms[0], [rows for _, rows in self.banks]
        order = np.concatenate([chosen for _, chosen in _by_sign(self.terms)])

        def note(row: int) -> str:
            centre = ", ".join(map(real, term.centres[order[row]]))
            return f"centre ({centre}), weight {', '.join(real(item.weights[order[row]]) for item in self.terms)}"

        rows = [
            self.curve.width.table(f"{self.label}_rows{n}", purpose, piece, map(note, kernels))
            for n, (piece, kernels) in enumerate(zip(pieces, bank_ranges(pieces), strict=True))
        ]
        return [self.curve.table(f"{self.label}_curve"), *rows]

    @property
    def stack_bytes(self) -> int:
        return len(self.gains) * self.curve.width.bits // 8 * (1 + self.unrolled) + 4 * len(self.sums)

    @property
    def code_bytes(self) -> float:
        return (
            400
            + 70 * (len(self.sums) - 1)
            + 30 * len(self.banks)
            + (240 if self.unrolled else 70) * len(self.gains)
        )

    @property
    def summary(self) -> str:
        gaps = [f"(x[{j}] - centre[{j}])^2" for j in range(len(self.gains))]
        count = sum(len(rows) for _, rows in self.banks)
        constants = ", ".join(real(term.intercept) for term in self.terms)
        return f"{count} kernels, each weight * exp({sum_of(-self.terms[0].gammas, gaps)}), and {constants}"

    @property
    def numbers(self) -> Numbers:
        point = self.lows, self.stretches, self.gains, self.starts
        return "kernels", point, self.distance_bits, self.curve.numbers, tuple(self.banks), *self.biases

    def run(self, x: Singles, words: Ints) -> Ints:
        width = self.curve.width
        point = width.times(words - self.lows << self.stretches, self.gains) + self.starts
        totals = np.tile(np.array(self.biases, np.int64), (len(words), 1))
        for sign, rows in self.banks:
            for row in rows:
                centre, weights = np.split(row, [len(self.gains)])
                gap = np.abs(point - centre)
                distance = (gap * gap >> _dropped(width)).sum(axis=1)
                kernel = self.curve.run(shifted(distance % (1 << self.distance_bits), self.position_shift))
                kernel >>= np.minimum(distance >> self.distance_bits, 63)
                totals += (sign or 1 - 2 * (weights & 1)) * width.product(kernel[:, None], weights)
        return totals


def kernel_span(term: KernelSum, low: Floats, high: Floats) -> tuple[float, float]:
    norm = _norm(term)
    below, above = float(np.minimum(term.weights, 0).sum()), float(np.maximum(term.weights, 0).sum())
    return term.intercept + max(below, -norm), term.intercept + min(above, norm)


class _Space(NamedTuple):
    """Where the inputs and the centres lie as integer coordinates. Errors are distances."""

    stretches: Ints
    gains: Ints
    starts: Ints
    centres: Ints
    distance_bits: int
    point_error: float
    centre_errors: Floats


def lower_kernel(terms: Sequence[KernelSum], spec: PartSpec) -> KernelRows:
    """One for each sum, with the same centres."""
    signals, width = spec.inputs.signals, spec.inputs.width
    count, several = len(signals.step), len(terms) > 1
    space = _place(terms[0], signals)

    real_weights = np.array([term.weights for term in terms])
    intercepts = np.array([term.intercept for term in terms])
    magnitudes = np.abs(real_weights)
    to_integer = spec.units * 2.0**width.dropped / width.half
    if (excess := magnitudes.max(axis=1) * to_integer / (width.largest - several)).max() >= 1:
        raise ScaleTooFineError(excess)
    ideal, negative = magnitudes * to_integer[:, None], real_weights < 0
    weights = 2 * rounded((ideal - negative) / 2) + negative if several else rounded(ideal)
    mass = weights.sum(axis=1) / to_integer

    norms = np.array([_norm(term) for term in terms])
    steepest_slope = np.minimum(_KERNEL_SLOPE * magnitudes.sum(axis=1), _NORM_SLOPE * norms)
    from_point = space.point_error * steepest_slope
    from_centres = _KERNEL_SLOPE * magnitudes @ space.centre_errors
    from_weights = np.abs(weights / to_integer[:, None] - magnitudes).sum(axis=1)
    # What each kernel loses by the cuts of its squares, and of its halvings.
    square_cuts = HALVING.derivatives[0] * count * 2.0**-space.distance_bits if _dropped(width) else 0.0
    halving_cut = 1 / width.half
    from_kernel_cuts = mass * (square_cuts + halving_cut)
    from_products_and_bias = (weights.shape[1] + 1) / spec.units
    from_float64 = FLOAT64_SLACK * (mass + np.abs(intercepts))
    errors = (
        from_point + from_centres + from_weights + from_kernel_cuts + from_products_and_bias + from_float64
    )

    with np.errstate(over="ignore"):
        left_for_curve = np.maximum(spec.allowances - errors, spec.allowances / 100) / np.maximum(
            mass, 1e-300
        )
    curve = fit_curve(
        HALVING, 1.0, 0.6 * left_for_curve.min(), width, straight_segments=512 if spec.unrolled else 0
    )
    from_curve = mass * curve.error if space.distance_bits > 0 else math.inf

    rows = np.column_stack([space.centres, weights.T])
    return KernelRows(
        label=spec.label,
        sums=spec.sums,
        unrolled=spec.unrolled and count <= _MAX_UNROLLED_INPUTS,
        lows=signals.low,
        stretches=space.stretches,
        gains=space.gains,
        starts=space.starts,
        distance_bits=space.distance_bits,
        curve=curve,
        banks=[
            (sign, bank) for sign, chosen in _by_sign(terms) for bank in banks(rows[chosen], width.bits // 8)
        ],
        biases=tuple(round(bias) for bias in (intercepts * spec.units).tolist()),
        errors=errors + from_curve,
        terms=tuple(terms),
    )


def _by_sign(terms: Sequence[KernelSum]) -> list[tuple[int, Ints]]:
    """The kernels that count: for a lone sum those of each sign, and otherwise all together."""
    if len(terms) > 1:
        return [(0, np.flatnonzero(np.any([term.weights for term in terms], axis=0)))]
    return [(sign, np.flatnonzero(sign * terms[0].weights > 0)) for sign in (1, -1)]


def _place(term: KernelSum, signals: Signals) -> _Space:
    width = signals.width
    metric = np.sqrt(term.gammas / math.log(2))
    lowest_input = signals.offset + signals.step * signals.low
    centres = (term.centres - lowest_input) * metric
    highest = np.maximum(2 * signals.radius * metric, centres.max(axis=0))
    lowest = np.minimum(centres.min(axis=0), 0)
    squared_extents = (highest - lowest) ** 2

    # Coordinates fill less than half a word, and the squares of their differences sum within the distance's type.
    for_coordinates = 4 * squared_extents.max()
    for_distance = (1 if width.spare else 2) * squared_extents.sum()
    needed = max(for_coordinates, for_distance, 2.0**-40) * 1.01
    top_bits = min(math.floor(32 - math.log2(needed)), _FINEST_DISTANCE_BITS)
    unit = 2.0 ** -((top_bits + width.dropped) / 2)

    spans = signals.high - signals.low
    stretches = np.minimum(width.bits - np.frexp(spans)[1], width.bits - 1).astype(np.int64)
    ideal_gains = signals.step * metric / unit * np.ldexp(1.0, width.bits - stretches)
    starts = np.ceil(np.maximum(0.5 - centres.min(axis=0) / unit, 0)).astype(np.int64)
    ideal_centres = centres / unit + starts - 0.5
    # Half a unit each from the product's cut and the gain's rounding.
    from_cut_and_gain = unit
    from_inputs = signals.error * metric
    return _Space(
        stretches=stretches,
        gains=rounded(np.where(spans > 0, ideal_gains, 0)),
        starts=starts,
        centres=rounded(ideal_centres),
        distance_bits=top_bits + width.dropped - _dropped(width),
        point_error=float(np.linalg.norm(from_cut_and_gain + from_inputs)),
        centre_errors=np.linalg.norm(ideal_centres - rounded(ideal_centres), axis=1) * unit,
    )


def _dropped(width: Width) -> int:
    """The low bits that a square loses. The widest words keep them all, in a distance of 64 bits."""
    return width.dropped if width.spare else 0


def _norm(term: KernelSum) -> float:
    """A limit on the sum's norm in the kernel's Hilbert space, which sees that weights of opposite sign cancel."""
    mass = float(np.abs(term.weights).sum())
    if len(term.weights) > _MAX_KERNELS_FOR_NORM:
        return mass
    squared = float(term.weights @ (term.evaluate(term.centres) - term.intercept))
    return math.sqrt(max(squared, 0) + FLOAT64_SLACK * mass * (mass + abs(term.intercept)))
