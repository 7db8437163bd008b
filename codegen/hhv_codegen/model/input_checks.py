"""Deciding whether a model accepts a row of inputs.

The decision depends on the model alone, never on a tolerance or a layout, so the host and every device agree.
"""

from dataclasses import dataclass, replace

import numpy as np

from hhv_codegen.arrays import FLOAT32_MAX, Bools, Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, table
from hhv_codegen.fixed_point.formulas import indexed, real, span
from hhv_codegen.fixed_point.input_types import InputType
from hhv_codegen.fixed_point.inputs import FixedInputs, lower_inputs
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.weighted_sums import Dense, finest_scales, lower_dense
from hhv_codegen.fixed_point.words import Width
from hhv_codegen.model.gaps import Gaps, gaps_of
from hhv_codegen.model.records import Constraint, Input
from hhv_codegen.model.status import Status

_MAX_UNROLLED_PRODUCTS = 16
_FEWEST_HALVES = 32
# One short of the real limit, since a table holds each upper limit plus one.
_INT32_MAX = (1 << 31) - 2
_OUTWARDS = np.array([-1, 1, -1, 1])


@dataclass(frozen=True, eq=False)
class Sums:
    """The constraints, as 16-bit weights on the top 16 bits of each input."""

    inputs: FixedInputs
    dense: Dense
    limits: Ints
    # An integer sum stands for (the constraint's formula − centre) · scale.
    centres: Floats
    scales: Floats

    @property
    def real_limits(self) -> Floats:
        """The limits as they are tested: a little outside the stated ones."""
        real_limits = self.limits / self.scales[:, None] + self.centres[:, None]
        return np.where(np.abs(self.limits) < _INT32_MAX, real_limits, np.copysign(np.inf, self.limits))

    @property
    def formulas(self) -> list[str]:
        names = indexed("x", len(self.inputs.scales))
        return [
            f"({self.dense.formula(row, names)}) * {real(scale)}" for row, scale in enumerate(self.scales)
        ]

    @property
    def numbers(self) -> Numbers:
        return self.inputs.numbers, self.dense.numbers, self.limits

    def unrolled(self, layout_unrolled: bool) -> bool:
        return layout_unrolled and self.dense.products <= _MAX_UNROLLED_PRODUCTS

    def tables(self, width: Width) -> list[ConstantArray]:
        rows = replace(self.dense, width=width, weights=self.dense.weights << width.bits - 16).rows
        names = [f"rule {row + 1}" for row in range(len(rows))]
        return [
            width.table(
                "constraint_weights", "For each rule: its bias, then its weights.", rows, self.formulas
            ),
            _limits_table("constraint_limits", "rule's sum", self.limits, names, self.real_limits),
        ]


@dataclass(frozen=True, eq=False)
class Guard:
    # A row for each input: accepted low and high, then trained low and high.
    limits: Singles
    accepts_missing: bool
    sums: Sums | None
    gaps: Gaps
    input_type: InputType

    @property
    def keys(self) -> Ints:
        return self.input_type.keys(self.limits)

    @property
    def accepts_all_finite(self) -> bool:
        return self.input_type.is_float and bool((self.limits[:, :2] == [-FLOAT32_MAX, FLOAT32_MAX]).all())

    @property
    def refuses_any(self) -> bool:
        """Of integers: whether any value of the type is outside an accepted range."""
        return bool((self.keys[:, :2] != [self.input_type.lowest_key, self.input_type.highest_key]).any())

    def outside(self, j: int, trained: bool) -> str:
        """Of integers: the C that tests input j against one of its ranges, or nothing where the type is within it."""
        kind, (low, high) = self.input_type, self.keys[j, 2 * trained :][:2].tolist()
        if low == kind.lowest_key:
            return "" if high == kind.highest_key else f"x[{j}] > {kind.literal(high)}"
        if high == kind.highest_key:
            return f"x[{j}] < {kind.literal(low)}"
        # Below the range the difference wraps, so that one comparison tests both ends.
        difference = f"({'uint32_t' if kind.key_bytes == 4 else 'unsigned'})x[{j}]"
        difference += f" {'+' if low < 0 else '-'} {abs(low)}u" * bool(low)
        return f"{f'(uint8_t)({difference})' if kind.key_bytes == 1 else difference} > {high - low}u"

    @property
    def table(self) -> ConstantArray:
        if self.input_type.is_integer:
            size, ranges = self.input_type.key_bytes, "the accepted and the" if self.refuses_any else "the"
            notes = (
                f"x[{j}]: accepted {span(*row[:2])}, trained {span(*row[2:])}"
                for j, row in enumerate(self.limits.tolist())
            )
            purpose = f"For each input: the ends of {ranges} trained range."
            ends = self.keys if self.refuses_any else self.keys[:, 2:]
            return table("input_limits", purpose, ends, f"uint{8 * size}_t", size, notes)
        names = indexed("x", len(self.limits))
        if not self.accepts_all_finite:
            return _limits_table("input_limits", "input, as order keys", self.keys, names, self.limits)
        notes = (
            f"{name}: trained {span(*row[2:])}" for name, row in zip(names, self.limits.tolist(), strict=True)
        )
        purpose = "For each input, as order keys: the lowest and the highest trained value."
        return table("input_limits", purpose, self.keys[:, 2:], "uint32_t", 4, notes)

    def trained_halves(self, j: int) -> list[range]:
        """The high halves of floats that are sure to be in the input's trained range. None, if they are too coarse."""
        low, high = self.keys[j, 2:].tolist()
        sides = (0, max(low, 0), high), (0x8000, max(-high, 0), -low if low else -1)
        halves = [
            range(sign + (least + 0xFFFF >> 16), sign + (most + 1 >> 16)) for sign, least, most in sides
        ]
        return list(filter(None, halves)) if sum(map(len, halves)) >= _FEWEST_HALVES else []

    @property
    def numbers(self) -> Numbers:
        gaps = self.gaps.numbers if self.gaps.changes_inputs or self.gaps.unusual.any() else ()
        given = () if self.input_type.is_float else (self.input_type.name,)
        return self.keys, self.accepts_missing, self.sums.numbers if self.sums else None, *gaps, *given

    @np.errstate(all="ignore")
    def status(self, x: Singles) -> Ints:
        given, x = x, self.gaps.filled(x)
        refused, unusual = _outside(x, self.limits)
        if self.gaps.unusual.any():
            unusual |= self.gaps.found(given) & self.gaps.unusual
        if not self.input_type.is_float:
            # No device can be given these.
            refused |= ~self.input_type.holds(given) & ~np.isnan(given)
        missing = np.isnan(x)
        if not self.accepts_missing:
            refused |= missing
        status = np.where(unusual.any(axis=1), Status.OUTSIDE_TRAINING, Status.OK)
        if self.sums is not None:
            impossible, unlike = _outside(self.sums.dense.run(self.sums.inputs.run(x)), self.sums.limits)
            status[unlike.any(axis=1)] = Status.OUTSIDE_TRAINING
            status[impossible.any(axis=1)] = Status.INCONSISTENT
        rows = np.flatnonzero(refused.any(axis=1))
        first_is_missing = missing[rows, refused[rows].argmax(axis=1)]
        status[rows] = np.where(first_is_missing, Status.MISSING_INPUT, Status.OUT_OF_RANGE)
        return status


def lower_guard(
    inputs: tuple[Input, ...],
    constraints: tuple[Constraint, ...],
    accepts_missing: bool,
    input_type: InputType,
) -> Guard:
    limits = np.clip(_limits(inputs), -FLOAT32_MAX, FLOAT32_MAX).astype(np.float32)
    sums = _lower_sums(constraints, limits, input_type) if constraints else None
    return Guard(limits, accepts_missing, sums, gaps_of(inputs, accepts_missing), input_type)


def _limits(items: tuple[Input, ...] | tuple[Constraint, ...]) -> Floats:
    accepted = np.array([item.accepted or (-np.inf, np.inf) for item in items], float)
    trained = np.array([item.trained or (-np.inf, np.inf) for item in items], float)
    return np.hstack([accepted, np.clip(trained, accepted[:, :1], accepted[:, 1:])])


def _lower_sums(constraints: tuple[Constraint, ...], input_limits: Singles, input_type: InputType) -> Sums:
    inputs = lower_inputs(input_limits[:, 0], input_limits[:, 1], Width(16), input_type)
    weights = np.array([constraint.weights for constraint in constraints], float).T
    centres = inputs.signals.middle @ weights
    scales = finest_scales(weights, -centres, inputs.signals)
    dense = lower_dense(weights, -centres, inputs.signals, scales, unrolled=False)
    # The limits move outwards by the rounding, so whatever is within the stated ones passes.
    slack = dense.error + np.abs(input_limits[:, :2]).max(axis=1) @ np.abs(weights) * 2.0**-24
    limits = (_limits(constraints) - centres[:, None] + slack[:, None] * _OUTWARDS) * scales[:, None]
    integer_limits = np.rint(np.clip(limits + _OUTWARDS, -_INT32_MAX, _INT32_MAX)).astype(np.int64)
    return Sums(inputs, dense, integer_limits, centres, scales)


def _outside(values: Singles | Ints, limits: Singles | Ints) -> tuple[Bools, Bools]:
    low, high, trained_low, trained_high = limits.T
    return (values < low) | (values > high), (values < trained_low) | (values > trained_high)


def _limits_table(
    name: str, subject: str, limits: Ints, names: list[str], real_limits: Floats | Singles
) -> ConstantArray:
    purpose = (
        f"For each {subject}: where the accepted and the trained range start, then where they have ended."
    )
    notes = (
        f"{row_name}: accepted {span(*row[:2])}, trained {span(*row[2:])}"
        for row_name, row in zip(names, real_limits.tolist(), strict=True)
    )
    return table(name, purpose, limits[:, [0, 2, 3, 1]] + [0, 0, 1, 1], "uint32_t", 4, notes)
