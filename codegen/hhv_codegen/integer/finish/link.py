"""Links in integers. Their totals stand for the model's sums over ln 2, so that exp is a power of two."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import UnsupportedModelError
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.words import rounded
from hhv_codegen.model.model import Model

LN2 = math.log(2)
# A link's totals have at most this scale.
FINEST_SCALE = 30
_MASK = 0xFFFFFFFF
_FLOAT32_CUT = 2.0**-23
# Beyond this error of a sum, the bounds below that take it for small would not hold.
_MAX_SUM_ERROR = 0.05
# The link's own arithmetic aims for this share of the tolerance: its bits cost less than those of the sums.
_OWN_SHARE = 1 / 8
# Within these powers of two, exp's result is a normal float32.
_LOWEST_EXPONENT, _HIGHEST_EXPONENT = -96, 124


def high_product(a: Ints, b: Ints | int) -> Ints:
    """a · b / 2³² from three products of halves, which is less than 3 short."""
    return np.asarray(
        (a >> 16) * (b >> 16) + ((a >> 16) * (b & 0xFFFF) >> 16) + ((a & 0xFFFF) * (b >> 16) >> 16)
    )


@dataclass(frozen=True, eq=False)
class Power:
    """2³⁰ · 2**(fraction / 2³²), as a polynomial with the highest power first."""

    coefficients: Ints

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def error(self) -> float:
        """Relative: the limit for Chebyshev nodes, each step's cut and rounding, and a unit of the fraction."""
        steps = self.degree + 1
        return 4 * (LN2 / 4) ** steps / math.factorial(steps) + 4 * steps * 2.0**-30

    def run(self, fraction: Ints) -> Ints:
        value = np.full_like(fraction, self.coefficients[0])
        for coefficient in self.coefficients[1:]:
            value = high_product(value, fraction) + coefficient
        return value


# Interpolation at Chebyshev nodes. Written out, so that no machine's last digit can change a program.
POWERS = tuple(
    Power(np.array(coefficients, np.int64))
    for coefficients in (
        (367530709, 700887854, 1076173645),
        (84790447, 241262439, 747673030, 1073634759),
        (14678383, 55560768, 259420703, 744074009, 1073745574),
        (2033403, 9609550, 59979580, 257850314, 744268966, 1073741715),
        (234782, 1330509, 10398316, 59571873, 257945486, 744260852, 1073741827),
    )
)


def _power_within(error: float) -> Power:
    return next((power for power in POWERS if power.error <= error), POWERS[-1])


@dataclass(frozen=True, eq=False)
class Exponential:
    """offset ± 2**sum. The gain's size is in the sum, and an offset is mantissa · 2**(exponent − 28)."""

    template: ClassVar[str] = "exp"
    float_scale: ClassVar[None] = None
    scale: int
    power: Power
    negative: tuple[bool, ...]
    mantissas: tuple[int, ...]
    exponents: tuple[int, ...]
    # In real values, for each output: its offset, and the most that it can be from there.
    offsets: tuple[float, ...]
    reaches: tuple[float, ...]
    relative_errors: tuple[float, ...] = ()

    @property
    def numbers(self) -> Numbers:
        return "exp", self.scale, self.power.coefficients, self.negative, self.mantissas, self.exponents

    @property
    def code_bytes(self) -> float:
        return 420 + 30 * self.power.degree + 40 * len(self.offsets) + 120 * any(self.mantissas)

    @property
    def least_errors(self) -> Floats:
        """What an output may be off by however near its offset it is."""
        return np.asarray(np.abs(self.offsets) * 1.25 * _FLOAT32_CUT + 2.0 ** (_LOWEST_EXPONENT - 26))

    @property
    def _own_error(self) -> float:
        return self.power.error + 1.25 * _FLOAT32_CUT

    def allowances(self, tolerances: Floats) -> Floats:
        relative = (0.998 * tolerances - self.least_errors) / self.reaches
        return np.minimum(np.log1p(np.maximum(relative, 0)) - self._own_error, _MAX_SUM_ERROR) / LN2

    def after(self, errors: Floats, scale: int) -> tuple["Exponential", Floats]:
        """The link for totals with these errors and this scale, and the errors of its outputs."""
        relative = np.expm1(LN2 * errors + self._own_error)
        link = replace(self, scale=scale, relative_errors=tuple(relative.tolist()))
        return link, relative * self.reaches + self.least_errors

    def bounds(self, reference: Floats) -> Floats:
        return np.asarray(np.abs(reference - self.offsets) * self.relative_errors + self.least_errors)

    @property
    def fixed_scales(self) -> tuple[int, ...]:
        """For each output, one that no scale of `run` is below."""
        largest = np.array(self.reaches) * (1 + np.array(self.relative_errors)) + np.abs(self.offsets)
        return tuple((29 - np.frexp(1.01 * largest)[1]).tolist())

    def run(self, totals: Ints) -> tuple[Ints, Ints]:
        """The outputs as integers, and their scales."""
        whole, mantissas = totals >> self.scale, np.array(self.mantissas)
        value = self.power.run(totals << 32 - self.scale & _MASK) >> 2
        top = np.maximum(whole, self.exponents)
        value >>= np.minimum(top - whole, 31)
        offsets = np.sign(mantissas) * (np.abs(mantissas) >> np.minimum(top - self.exponents, 31))
        return offsets + np.where(self.negative, -value, value), 28 - top


@dataclass(frozen=True, eq=False)
class Shares:
    """The logistic function, softmax, or normalised logistics: each a quotient of powers of two."""

    template: ClassVar[str] = "shares"
    function: str
    has_complement: bool
    scale: int
    power: Power
    # 2**-t counts in units of 2**(headroom − 31), so that a sum of them fits, and a quotient in 2**-bits.
    headroom: int
    bits: int
    # For each output, if any has a gain or an offset: (offset ± high_product(share · 2³¹, |gain|)) / 2**scale.
    gains: tuple[int, ...]
    offsets: tuple[int, ...]
    output_scales: tuple[int, ...]
    # In real values, for each output: the size of its gain, and what the last steps lose.
    real_gains: tuple[float, ...]
    last_errors: tuple[float, ...]

    @property
    def numbers(self) -> Numbers:
        arithmetic = self.scale, self.power.coefficients, self.headroom, self.bits
        return self.function, self.has_complement, arithmetic, self.gains, self.offsets, self.output_scales

    @property
    def code_bytes(self) -> float:
        return 560 + 30 * self.power.degree + 70 * len(self.gains) + 150 * (self.function != "logistic")

    @property
    def float_scale(self) -> int | None:
        return None if self.gains else self.bits

    @property
    def slope(self) -> float:
        """The most that a share moves when each sum moves by 1."""
        return 0.25 if self.function == "logistic" else 0.5

    @property
    def own_error(self) -> float:
        """Of a share. The powers' relative error acts as an error of the sums does, and each cut is a unit."""
        count = 2 if self.function == "logistic" else len(self.real_gains)
        cuts = (count + 1) * 2.0 ** (self.headroom - 31)
        if self.function == "normalised_logistic":
            # The largest logistic, which is at least a half, is itself a quotient of two powers.
            return 1.05 * (0.75 * self.power.error + (2 * count + 3) * 2.0**-self.bits + 4 * cuts)
        return 1.05 * (self.slope * self.power.error + 2.0**-self.bits + cuts)

    def allowances(self, tolerances: Floats) -> Floats:
        left = (0.999 * tolerances - self.last_errors) / self.real_gains - self.own_error
        if self.function != "logistic" or self.has_complement:
            left = np.full(1 if self.has_complement else len(left), left.min())
        return np.asarray(left / self.slope / LN2)

    def after(self, errors: Floats, scale: int) -> tuple["Shares", Floats]:
        """The link for totals with these errors and this scale, and the errors of its outputs."""
        moved = self.slope * LN2 * (errors if self.function == "logistic" else errors.max())
        return replace(self, scale=scale), np.asarray(
            (moved + self.own_error) * np.array(self.real_gains) + self.last_errors
        )

    @property
    def fixed_scales(self) -> tuple[int, ...]:
        return self.output_scales or (self.bits,) * len(self.real_gains)

    def run(self, totals: Ints) -> tuple[Ints, Ints]:
        """The outputs as integers, and their scales."""
        if self.function == "softmax":
            weights = self._halving(totals.max(axis=1, keepdims=True) - totals)
        else:
            one, small = 1 << 31 - self.headroom, self._halving(np.abs(totals))
            if self.function == "logistic":
                return self._outputs((np.where(totals < 0, small, one) << self.bits) // (one + small))
            below = np.minimum(totals, 0)
            weights = (self._halving(below.max(axis=1, keepdims=True) - below) << self.bits) // (one + small)
        return self._outputs((weights << self.bits) // weights.sum(axis=1, keepdims=True))

    def _halving(self, t: Ints) -> Ints:
        value = self.power.run(~(t << 32 - self.scale) & _MASK)
        return np.asarray(value >> np.minimum((t >> self.scale) + self.headroom, 32))

    def _outputs(self, shares: Ints) -> tuple[Ints, Ints]:
        if self.has_complement:
            shares = np.hstack([(1 << self.bits) - shares, shares])
        if not self.gains:
            return shares, np.array(self.bits)
        gains: Ints = np.array(self.gains, np.int64)
        moved = np.sign(gains) * high_product(shares << 31 - self.bits, np.abs(gains))
        return moved + self.offsets, np.array(self.output_scales)


IntegerLink = Exponential | Shares


def plan_link(model: Model, tolerances: Floats, highest_sums: Floats) -> IntegerLink:
    """A link exact enough for the outputs' tolerances. `after` completes it once the sums are lowered."""
    gains = np.array([model.link.gain(k) for k in range(model.output_count)])
    offsets = np.array([model.link.offset(k) for k in range(model.output_count)])
    if model.link.function == "exp":
        return _plan_exponential(gains, offsets, tolerances, highest_sums)

    reaches, scaled = np.abs(gains) + np.abs(offsets), bool((gains != 1).any() or offsets.any())
    scales = 30 - np.frexp(reaches)[1].astype(np.int64)
    if np.abs(scales).max() > -_LOWEST_EXPONENT:
        raise UnsupportedModelError("The gain or offset of the model's link is beyond what a float32 holds.")
    last_errors = reaches * _FLOAT32_CUT + scaled * np.ldexp(4.0, -scales)
    aim = _OWN_SHARE * float((tolerances / np.abs(gains)).min())
    headroom = model.output_count.bit_length() + 1
    link = Shares(
        function=model.link.function,
        has_complement=model.has_complement,
        scale=0,
        power=_power_within(min(aim, 1e-3)),
        headroom=headroom,
        bits=min(12, 31 - headroom),
        gains=tuple(rounded(np.ldexp(gains, scales + 1)).tolist()) * scaled,
        offsets=tuple(rounded(np.ldexp(offsets, scales)).tolist()) * scaled,
        output_scales=tuple(scales.tolist()) * scaled,
        real_gains=tuple(np.abs(gains).tolist()),
        last_errors=tuple(last_errors.tolist()),
    )
    while link.own_error > min(aim, 0.002) and link.bits < 31 - headroom:
        link = replace(link, bits=link.bits + 1)
    return link


def _plan_exponential(
    gains: Floats, offsets: Floats, tolerances: Floats, highest_sums: Floats
) -> Exponential:
    exponents = np.where(offsets, np.frexp(offsets)[1] - 1, _LOWEST_EXPONENT).clip(_LOWEST_EXPONENT)
    if not max(float(highest_sums.max()) + 1, float(exponents.max())) <= _HIGHEST_EXPONENT:
        raise UnsupportedModelError(
            "After its exp link, the model's output can be too large for a float32 within the range that it accepts."
        )
    reaches = np.exp2(np.maximum(highest_sums, _LOWEST_EXPONENT))
    return Exponential(
        scale=0,
        power=_power_within(_OWN_SHARE * min(float((tolerances / reaches).min()), _MAX_SUM_ERROR)),
        negative=tuple((gains < 0).tolist()),
        mantissas=tuple(rounded(np.ldexp(offsets, 28 - exponents)).tolist()),
        exponents=tuple(exponents.tolist()),
        offsets=tuple(offsets.tolist()),
        reaches=tuple(reaches.tolist()),
    )
