"""The ends of the prediction interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Ints, Singles
from hhv_codegen.fixed_point.float_bits import as_int32, to_float
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.integer.part import Part


@dataclass(frozen=True, eq=False)
class HalfWidth:
    """max(least, (start + the parts' shares) >> own_shift), which is never below the model's half-width."""

    least: int
    start: int
    parts: tuple[Part, ...]
    # How far right the half-width's total and the answer's move, to count in the unit of the ends.
    own_shift: int
    answer_shift: int
    # A limit on the error of each end.
    max_error: float

    @property
    def numbers(self) -> Numbers:
        if not (self.parts or self.start or self.own_shift or self.answer_shift):
            return (self.least,)
        parts = tuple((part.sums, part.numbers) for part in self.parts)
        return self.least, self.start, parts, self.own_shift, self.answer_shift

    def ends(self, x: Singles, words: Ints, totals: Ints, scale: int) -> tuple[Singles, Singles]:
        own = sum((part.run(x, words) for part in self.parts), np.full(totals.shape, self.start))
        half_width = np.maximum(as_int32(own) >> self.own_shift, self.least)
        middle = totals >> self.answer_shift
        return to_float(middle - half_width, scale), to_float(middle + half_width, scale)


def lower_half_width(
    least: float, constant: float, parts: Sequence[Part], own_scale: int, answer_scale: int
) -> tuple[HalfWidth, float]:
    """The half-width, whose `max_error` is yet to be set, and the most by which it exceeds the model's."""
    scale = min(own_scale, answer_scale) if parts else answer_scale
    unit = 2.0**-scale
    if not parts:
        return HalfWidth(math.ceil(math.ldexp(max(least, constant), scale)), 0, (), 0, 0, 0.0), unit
    error = float(sum(part.errors[0] for part in parts))
    # Raised by all that the parts and the shift can lose, so that rounding only ever widens the interval.
    start = math.ceil(math.ldexp(constant + error + unit, own_scale))
    shifts = min(own_scale - scale, 31), min(answer_scale - scale, 31)
    half_width = HalfWidth(math.ceil(math.ldexp(least, scale)), start, tuple(parts), *shifts, 0.0)
    return half_width, 2 * error + 3 * unit
