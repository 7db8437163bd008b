"""What the three ways of walking trees have in common. They all give the same sum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hhv_codegen.arrays import Bools, Ints, Singles
from hhv_codegen.fixed_point.float_bits import order_keys
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.words import shifted
from hhv_codegen.integer.trees.ranks import input_index_bytes
from hhv_codegen.integer.trees.threshold_grid import ThresholdGrid, grid_of
from hhv_codegen.model.terms import LEAF, Forest


@dataclass(frozen=True, eq=False)
class Walk:
    # In preorder, with non-negative integer leaves.
    forest: Forest
    accepts_missing: bool
    # How far left the sum of the leaves moves to reach the total's scale.
    shift: int
    error: float
    # The real value of a leaf's unit.
    leaf_step: float

    @cached_property
    def grid(self) -> ThresholdGrid:
        return grid_of(self.forest)

    @property
    def missing_left(self) -> Bools:
        return self.forest.missing_left & self.accepts_missing

    @property
    def input_index_bits(self) -> int:
        return 8 * input_index_bytes(self.grid)

    @property
    def rank_array_bytes(self) -> int:
        return (max(self.grid.inputs) + 1) * np.min_scalar_type(self.grid.counts.max()).itemsize

    @property
    def summary(self) -> str:
        return f"the leaf that the inputs reach in {tree_count(self.forest)}: the model's, rearranged"

    @property
    def numbers(self) -> Numbers:
        forest = self.forest
        is_leaf = forest.feature == LEAF
        leaves = forest.value[is_leaf].astype(np.int64)
        return "trees", split_numbers(forest), self.missing_left[~is_leaf], leaves, self.shift

    def run(self, x: Singles, words: Ints) -> Ints:
        total = self.forest.evaluate(x.astype(np.float64)).astype(np.int64)
        return shifted(total, self.shift)


def split_numbers(forest: Forest) -> Numbers:
    thresholds = order_keys(forest.threshold[forest.feature != LEAF])
    return forest.roots, forest.feature, forest.left, forest.right, thresholds


def tree_count(forest: Forest) -> str:
    return "one tree" if len(forest.roots) == 1 else f"each of {len(forest.roots)} trees"
