"""What the ways of walking trees have in common. They all give the same sum."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import runs
from hhv_codegen.fixed_point.float_bits import order_keys
from hhv_codegen.fixed_point.input_types import InputType
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.words import shifted
from hhv_codegen.integer.trees.branch_likelihood import DRAWN_ROWS, visits
from hhv_codegen.integer.trees.ranks import has_long_groups, input_index_bytes
from hhv_codegen.integer.trees.rearrange import node_trees
from hhv_codegen.integer.trees.threshold_grid import ThresholdGrid, grid_of
from hhv_codegen.model.terms import LEAF, Forest


@dataclass(frozen=True, eq=False)
class Walk:
    # In preorder, with non-negative integer leaves.
    forest: Forest
    # For each tree, in rising order. A lot is the trees of one of the sums, or those of one table of `rows`.
    lots: Ints
    # Empty, unless the sums have the same trees. A leaf is then the number of a row, with a value for each sum.
    rows: tuple[Ints, ...]
    accepts_missing: bool
    input_type: InputType
    sums: tuple[int, ...]
    # For each sum: the factor and the shift left that bring its leaves to the total's scale, their error,
    # and their real unit.
    factors: tuple[int, ...]
    shifts: tuple[int, ...]
    errors: Floats
    leaf_steps: tuple[float, ...]
    # Set where these are only some of the trees, and share their ranks with the others.
    whole_grid: ThresholdGrid | None

    def runs(self, *limited: tuple[Ints, int]) -> list[slice]:
        """Consecutive trees of one lot, in runs that keep each (tree sizes, limit) pair within its limit."""
        starts = np.searchsorted(self.lots, np.arange(self.lots[-1] + 2)).tolist()
        return [
            slice(start + run.start, start + run.stop)
            for start, stop in pairwise(starts)
            for run in runs(*((sizes[start:stop], limit) for sizes, limit in limited))
        ]

    @cached_property
    def node_values(self) -> Ints:
        """What each node adds: a column for each sum if there are `rows`, and otherwise one, for its lot's sum."""
        values = self.forest.value.astype(np.int64)
        if not self.rows:
            return values[:, None]
        first_rows = np.cumsum([0, *map(len, self.rows)])
        return np.asarray(np.concatenate(self.rows)[first_rows[self.lots[node_trees(self.forest)]] + values])

    @cached_property
    def grid(self) -> ThresholdGrid:
        return grid_of(self.forest, self.whole_grid)

    @property
    def fields(self) -> dict[str, Any]:
        """What makes another form of the same trees."""
        return {field.name: getattr(self, field.name) for field in fields(Walk)}

    @property
    def is_short(self) -> bool:
        """Whether the walk ranks nothing, and is so short that the range checks are much of a call."""
        return False

    @property
    def least_bytes(self) -> int:
        """No form is smaller: each threshold is kept once, and a split with its leaf takes four bits or more."""
        splits = int(np.count_nonzero(self.forest.feature != LEAF))
        return min(self.input_type.key_bytes, 3) * int(self.grid.counts.sum()) + splits // 2

    @property
    def tests(self) -> Floats:
        """How often a call is expected to test each node."""
        return np.asarray(self.visits * (self.forest.feature != LEAF) / DRAWN_ROWS)

    @cached_property
    def visits(self) -> Ints:
        """How many of `DRAWN_ROWS` rows pass each node."""
        return visits(self.forest, self.grid)

    @property
    def has_long_groups(self) -> bool:
        return has_long_groups(self.grid, self.input_type)

    @property
    def sum_type(self) -> str:
        """The C type in which leaves are summed."""
        return "uint32_t"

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
        lots = (
            (self.lots, self.rows, self.factors)
            if self.rows or self.lots.any() or self.factors != (1,)
            else ()
        )
        return "trees", split_numbers(forest), self.missing_left[~is_leaf], leaves, *self.shifts, *lots

    def run(self, x: Singles, words: Ints) -> Ints:
        sums = np.empty((len(x), len(self.sums)), np.int64)
        lot_starts = np.searchsorted(self.lots, np.arange(len(self.sums)))
        for block, reached in self.forest.walk(x.astype(np.float64)):
            values = self.node_values[reached]
            sums[block] = (
                values.sum(axis=1) if self.rows else np.add.reduceat(values[..., 0], lot_starts, axis=1)
            )
        return shifted(sums * self.factors, np.array(self.shifts))


def value_bytes(values: Ints) -> int:
    return max(1, -(-int(values.max()).bit_length() // 8))


def split_numbers(forest: Forest) -> Numbers:
    thresholds = order_keys(forest.threshold[forest.feature != LEAF])
    return forest.roots, forest.feature, forest.left, forest.right, thresholds


def tree_count(forest: Forest) -> str:
    return "one tree" if len(forest.roots) == 1 else f"each of {len(forest.roots)} trees"
