"""Weighted sums of words: the one piece of arithmetic behind every smooth term."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, table
from hhv_codegen.fixed_point.formulas import real, sum_of, summands
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.words import FLOAT64_SLACK, ScaleTooFineError, Signals, Width, rounded

_SHORT_BITS = 16
_MAX_TRIED_SCALES = 8192
_MAX_TRIED_WEIGHTS = 1_500_000


@dataclass(frozen=True, eq=False)
class Dense:
    """A 32-bit sum for each row of `weights`.

    Unrolled code adds or subtracts a product by each weight's magnitude. A table of words wider than 16 bits
    holds each weight plus half a word, so that every product is unsigned, and the code takes that excess off.
    A short table holds signed weights of 16 bits whatever the words' width, after the two halves of the bias.
    """

    width: Width
    unrolled: bool
    weights: Ints
    biases: Ints
    # In real units: from rounding here, and that plus what the inputs brought.
    own_error: Floats
    error: Floats
    # Of `own_error`, the weights' rounding gives exactly (values − centres) @ drifts. All else is within `noise`.
    centres: Floats
    drifts: Floats
    noise: Floats
    # What `weights` and `biases` stand for.
    real_weights: Floats
    real_biases: Floats
    short: bool = False
    # How far left each sum moves to count in its total's unit, which short weights may be too coarse for.
    lift: int = 0

    @property
    def element_bytes(self) -> int:
        return _weight_bits(self.width, self.short) // 8

    @property
    def element_type(self) -> str:
        return "uint16_t" if self.short else "word_t"

    def table(self, name: str, purpose: str, rows: Ints, notes: Iterable[str]) -> ConstantArray:
        return table(name, purpose, rows, self.element_type, self.element_bytes, notes)

    def row_table(self, name: str, purpose: str, row: int, notes: Sequence[str]) -> ConstantArray:
        """One row, with a note for its bias and for each weight."""
        lines = [notes[0], "", *notes[1:]] if self.short else notes
        return self.table(name, purpose, self.rows[row][:, None], lines)

    @property
    def rows(self) -> Ints:
        if self.short:
            return np.column_stack([self.biases, self.biases >> _SHORT_BITS, self.weights])
        return np.column_stack(
            [self.biases >> self.width.spare, self.weights + self.width.half * bool(self.width.dropped)]
        )

    @property
    def products(self) -> int:
        return int(np.count_nonzero(self.weights))

    def formula(self, row: int, names: Sequence[str]) -> str:
        return sum_of(self.real_weights[row], names, self.real_biases[row])

    def notes(self, row: int, names: Sequence[str]) -> list[str]:
        """The real bias, and then each real weight with what it multiplies."""
        return [f"constant {real(self.real_biases[row])}", *summands(self.real_weights[row], names)]

    @property
    def numbers(self) -> Numbers:
        form = ("short", self.lift) if self.short or self.lift else ()
        return self.width.bits, self.unrolled, self.weights, self.biases, *form

    def centred(self, low: Floats, high: Floats, units: Floats) -> Self:
        """Given the span of each sum's error, with biases that put 0 in its middle. `units` are the totals'."""
        unit = _bias_unit(self.width, self.unrolled, self.short)
        real_unit = (unit << self.lift) / units
        moves = rounded((low + high) / 2 / real_unit)
        error = np.maximum(high - moves * real_unit, moves * real_unit - low)
        return replace(self, biases=self.biases - moves * unit, error=error)

    def run(self, words: Ints) -> Ints:
        sums = np.tile(self.biases, (len(words), 1))
        for column, weights in zip(words.T[:, :, None], self.weights.T, strict=True):
            if self.unrolled or not self.width.dropped:
                sums += np.sign(weights) * self.width.product(column, np.abs(weights))
            else:
                sums += self.width.product(column, weights + self.width.half) - (
                    column << self.width.spare >> 1
                )
        return sums << self.lift


def _bias_unit(width: Width, unrolled: bool, short: bool) -> int:
    return 1 if unrolled or short else 1 << width.spare


def _weight_bits(width: Width, short: bool) -> int:
    return _SHORT_BITS if short else width.bits


def finest_scales(weights: Floats, biases: Floats, signals: Signals, short: bool = False) -> Floats:
    """For each column of `weights`, the largest scale at which its weights fit words and its sum an int32."""
    room = 2.0**31 - (len(weights) + 2) * 2.0 ** (signals.width.spare + 1)
    largest_sum = np.abs(signals.middle @ weights + biases) + signals.radius @ np.abs(weights)
    largest_weight = np.abs(_ideal(weights, signals, np.ones(1))).max(axis=1)
    half = 1 << _weight_bits(signals.width, short) - 1
    fullness: Floats = np.maximum(largest_sum / room, largest_weight / (half - 1))
    return np.reciprocal(np.maximum(fullness, 2.0**-200))


def roundest_scales(weights: Floats, signals: Signals, finest: Floats) -> Floats:
    """For sums that may have any scale: of those a little below `finest`, each that rounds its weights least."""
    tries = min(_MAX_TRIED_SCALES, _MAX_TRIED_WEIGHTS // weights.size + 1)
    # An irrational step, so that the tries do not repeat one pattern of roundings.
    factors = 1 - np.arange(tries) * (math.sqrt(2) / 16 / tries)
    ideal = _ideal(weights, signals, finest) * factors[:, None, None]
    lost = rounded(np.abs(ideal - np.rint(ideal)) * 2**16) @ (signals.high - signals.low)
    return np.asarray(finest * factors[(lost / factors[:, None]).argmin(axis=0)])


def lower_shares(
    weights: Floats, biases: Floats, signals: Signals, units: Floats, unrolled: bool, short: bool
) -> Dense:
    """Sums that count in the units of their totals."""
    try:
        return lower_dense(weights, biases, signals, units, unrolled, short)
    except ScaleTooFineError as too_fine:
        if not short:
            raise
        lift = min(int(too_fine.bits.max()), signals.width.dropped)
    return replace(lower_dense(weights, biases, signals, units / 2**lift, unrolled, short), lift=lift)


def lower_dense(
    weights: Floats, biases: Floats, signals: Signals, scales: Floats, unrolled: bool, short: bool = False
) -> Dense:
    """Sums that stand for (value @ weights + biases) · scales."""
    width = signals.width
    ideal = _ideal(weights, signals, scales)
    half = 1 << _weight_bits(width, short) - 1
    excess = np.abs(ideal).max(axis=1) / (width.largest if unrolled else half - 0.5)
    if excess.max() >= 1:
        raise ScaleTooFineError(excess)
    integers = rounded(ideal)
    # A weight's rounding costs nothing at the middle of its input's range once the bias makes up for it there.
    lost = (ideal - integers) / 2.0**width.dropped
    centre, spread = _truncation(integers, width, unrolled)
    exact = (biases + signals.offset @ weights) * scales + lost @ (signals.low + signals.high) / 2 + centre
    unit = _bias_unit(width, unrolled, short)
    integer_biases = rounded(exact / unit) * unit
    in_units = np.abs(lost) @ (signals.high - signals.low) / 2 + spread + np.abs(exact - integer_biases)
    magnitude = np.abs(biases) + (np.abs(signals.offset) + signals.step * signals.high) @ np.abs(weights)
    own_error = in_units / scales + FLOAT64_SLACK * magnitude
    return Dense(
        width,
        unrolled,
        integers,
        integer_biases,
        own_error,
        own_error + signals.error @ np.abs(weights),
        signals.middle,
        -(lost / scales[:, None] / signals.step).T,
        (spread + np.abs(exact - integer_biases)) / scales + FLOAT64_SLACK * magnitude,
        weights.T,
        biases,
        short,
    )


def _ideal(weights: Floats, signals: Signals, scales: Floats) -> Floats:
    return (weights * signals.step[:, None] * scales).T * 2.0**signals.width.dropped


def _truncation(weights: Ints, width: Width, unrolled: bool) -> tuple[Floats | float, Floats | float]:
    """The middle and the half-width of what each row's products lose by dropping their low bits."""
    if not width.dropped:
        return 0.0, 0.0
    if unrolled:
        return np.sign(weights).sum(axis=1) / 2, np.count_nonzero(weights, axis=1) / 2
    count = weights.shape[1]
    # At 32 bits the excess is itself cut by half a unit.
    return (count / 2, count / 2) if width.spare else (count / 4, 3 * count / 4)
