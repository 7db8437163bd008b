"""Inputs to fixed-point words.

Each input's format is settled at 32 bits from its accepted range alone; a narrower word is its top bits.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, table
from hhv_codegen.fixed_point.formulas import indexed, minus
from hhv_codegen.fixed_point.input_types import InputType
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.words import Signals, Width

# At a finer scale subnormal inputs would stop converting to zero.
_FINEST_SCALE = 125
# The float32 exponent field of a value whose significand, at the top of 32 bits, is that value.
_ALIGNED_EXPONENT = 158
# A range this much narrower than its distance from zero gets the slower conversion that zooms in on it.
_NARROW = 16
# Offsets are multiples of this, so that every width can add them.
_OFFSET_UNIT = 1 << 16


@dataclass(frozen=True, eq=False)
class FixedInputs:
    """word = the top bits of (x · 2**scale, cut to an integer, + offset)"""

    width: Width
    low: Floats
    high: Floats
    scales: Ints
    offsets: Ints
    zoomed: bool

    @property
    def exponents(self) -> Ints:
        return _ALIGNED_EXPONENT - self.scales

    @property
    def signed(self) -> bool:
        return bool((self.low < 0).any())

    @property
    def addends(self) -> Ints:
        """The offsets at the width that the C converts in."""
        return self.offsets if self.zoomed else self.offsets >> self.width.spare

    @property
    def origins(self) -> Floats:
        """The real value at which each word starts."""
        return np.asarray(np.ldexp(-self.offsets.astype(float), -self.scales))

    @property
    def formulas(self) -> list[str]:
        names, exponents = indexed("x", len(self.scales)), self.scales - self.width.spare
        return [
            f"{minus(name, origin)} * 2^{exponent}"
            for name, origin, exponent in zip(names, self.origins, exponents, strict=True)
        ]

    @property
    def table(self) -> ConstantArray:
        notes = [f"word = {formula}" for formula in self.formulas]
        if not self.offsets.any():
            return table(
                "input_formats", "For each input: its fixed-point exponent.", self.exponents, row_notes=notes
            )
        formats = np.column_stack([self.exponents, self.addends])
        purpose = "For each input: its fixed-point exponent and offset."
        if self.zoomed:
            return table("input_formats", purpose, formats, "uint32_t", 4, notes)
        return self.width.table("input_formats", purpose, formats, notes)

    @cached_property
    def signals(self) -> Signals:
        step = np.ldexp(1.0, self.width.spare - self.scales)
        low, high = self.run(np.array([self.low, self.high], np.float32))
        return Signals(
            self.width, step * (0.5 - (self.offsets >> self.width.spare)), step, low, high, step / 2
        )

    @property
    def numbers(self) -> Numbers:
        return self.width.bits, self.scales, self.offsets, self.signed

    def run(self, x: Singles) -> Ints:
        inside = np.where((x >= self.low) & (x <= self.high), x, self.low)
        magnitude = (np.abs(inside) * np.ldexp(1.0, self.scales)).astype(np.int64)
        # The complement, unlike a negation, commutes with dropping low bits.
        signed = np.where(np.signbit(inside) & self.signed, ~magnitude, magnitude)
        return (signed + self.offsets) >> self.width.spare


@dataclass(frozen=True, eq=False)
class IntegerInputs(FixedInputs):
    """word = the top bits of (x − low) · 2**scale. Nothing is lost unless the range is wider than a word."""

    @property
    def is_wide(self) -> bool:
        """Whether some range needs more bits than a word has, so that the C converts in 32."""
        return bool((self.scales < self.width.spare).any())

    @property
    def shifts(self) -> Ints:
        return self.scales if self.is_wide else self.scales - self.width.spare

    @property
    def lowest(self) -> Ints:
        """Modulo the width that the C converts in."""
        return self.low.astype(np.int64) % (1 << (32 if self.is_wide else self.width.bits))

    @property
    def table(self) -> ConstantArray:
        notes = [f"word = {formula}" for formula in self.formulas]
        formats, purpose = (
            np.column_stack([self.shifts, self.lowest]),
            "For each input: its shift and its lowest value.",
        )
        if self.is_wide:
            return table("input_formats", purpose, formats, "uint32_t", 4, notes)
        return self.width.table("input_formats", purpose, formats, notes)

    @cached_property
    def signals(self) -> Signals:
        step = np.ldexp(1.0, self.width.spare - self.scales)
        lost = np.maximum(step - 1, 0) / 2
        low, high = self.run(np.array([self.low, self.high], np.float32))
        return Signals(self.width, self.low + lost, step, low, high, lost)

    @property
    def numbers(self) -> Numbers:
        return "integers", self.width.bits, self.scales, self.offsets

    def run(self, x: Singles) -> Ints:
        inside = np.where((x >= self.low) & (x <= self.high), x, self.low)
        return np.asarray((inside - self.low).astype(np.int64) << self.scales >> self.width.spare)


def lower_inputs(
    low: Singles, high: Singles, width: Width, input_type: InputType, only_weighted: bool = False
) -> FixedInputs:
    """`only_weighted`: the words are only multiplied by weights, so that integers need not fill them."""
    if input_type.is_integer:
        first, last = low.astype(np.int64), high.astype(np.int64)
        shifts = np.array([32 - max(size, 1).bit_length() for size in (last - first).tolist()])
        if only_weighted and not width.dropped:
            shifts -= max(int(shifts.min()) - width.spare, 0)
        return IntegerInputs(width, first.astype(float), last.astype(float), shifts, -first << shifts, False)
    # Where the C looks at sign bits at all, −0.0 is one unit below 0.0, and a range from zero must hold it.
    low, high = np.where(low == 0, np.float32(-0.0 if (low < 0).any() else 0.0), low), high + np.float32(0.0)
    scales, offsets, zoomed = zip(*map(_format, low.tolist(), high.tolist()), strict=True)
    return FixedInputs(
        width, low.astype(float), high.astype(float), np.array(scales), np.array(offsets), any(zoomed)
    )


def _format(low: float, high: float) -> tuple[int, int, bool]:
    largest = max(abs(low), abs(high))
    zoomed = 0 < high - low < largest / _NARROW
    scale = min(32 - math.frexp(high - low if zoomed else largest)[1], _FINEST_SCALE)
    while True:
        lowest, highest = math.floor(math.ldexp(low, scale)), math.floor(math.ldexp(high, scale))
        offset = 0
        if zoomed or np.signbit(low):
            # The complement of a negative input's magnitude can be one below its floor.
            below_every_input = lowest - 1
            offset = -(below_every_input // _OFFSET_UNIT) * _OFFSET_UNIT
        highest_fits = highest + offset < 1 << 32
        # A zoomed conversion wraps at 32 bits, and so may its offset.
        offset_fits = zoomed or offset < 1 << 32
        if highest_fits and offset_fits:
            return scale, offset, zoomed
        scale -= 1
