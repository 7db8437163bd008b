"""Missing inputs: the values that mark one, what stands in for it, and whether the training data had any."""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, table
from hhv_codegen.fixed_point.float_bits import order_keys
from hhv_codegen.fixed_point.formulas import exact
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.model.records import Input

_NO_MARKS = (1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Gaps:
    # For each input: the lowest and the highest value that count as NaN.
    marks: Singles
    # NaN where nothing stands in.
    fills: Singles
    # Where a gap is accepted, but is unlike the training data.
    unusual: Bools

    @property
    def changes_inputs(self) -> bool:
        return bool(self.has_marks or not np.isnan(self.fills).all())

    @property
    def has_marks(self) -> bool:
        return bool((self.marks[:, 0] <= self.marks[:, 1]).any())

    @property
    def numbers(self) -> Numbers:
        return order_keys(self.marks), order_keys(self.fills), self.unusual

    @property
    def table(self) -> ConstantArray:
        marks = "the order keys of the first and last value that count as NaN, then " * self.has_marks
        notes = (
            f"x[{j}]: {f'{exact(low)} to {exact(high)} or ' if low <= high else ''}NaN becomes {exact(fill)}"
            for j, ((low, high), fill) in enumerate(zip(self.marks, self.fills, strict=True))
        )
        rows = np.column_stack([order_keys(self.marks), self.fills.view(np.uint32)])
        purpose = f"For each input: {marks}the bits of what stands in for NaN."
        return table("input_fills", purpose, rows if self.has_marks else rows[:, 2:], "uint32_t", 4, notes)

    @property
    def unusual_table(self) -> ConstantArray:
        return table("unusual_gaps", "For each input: 1 if NaN is unlike the training data.", self.unusual)

    def found(self, x: Singles) -> Bools:
        return np.asarray(np.isnan(x) | ((x >= self.marks[:, 0]) & (x <= self.marks[:, 1])))

    def filled(self, x: Singles) -> Singles:
        return np.where(self.found(x), self.fills, x) if self.changes_inputs else x


def gaps_of(inputs: tuple[Input, ...], accepts_missing: bool) -> Gaps:
    return Gaps(
        np.array([item.missing or _NO_MARKS for item in inputs], np.float32).reshape(-1, 2),
        np.array([np.nan if item.fill is None else item.fill for item in inputs], np.float32),
        np.array([item.complete and (accepts_missing or item.fill is not None) for item in inputs], bool),
    )
