"""Trees as branching code: on an input's rank, or on the input itself where a call seldom tests it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Bools, Ints
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, runs
from hhv_codegen.fixed_point.formulas import exact, real
from hhv_codegen.integer.trees import costs
from hhv_codegen.integer.trees.base import Walk
from hhv_codegen.integer.trees.nested_ifs import nested_ifs
from hhv_codegen.integer.trees.ranks import search_lines, threshold_tables
from hhv_codegen.integer.trees.rearrange import leaf_counts, node_trees
from hhv_codegen.model.terms import LEAF

# A compiler's time and memory grow faster than a function's length.
_LEAVES_IN_FUNCTION = 4000
_MAX_UNROLLED_THRESHOLDS = 3000
_GROUP_LIMIT = 0xFFFF
# Leaves that span no more than this are summed in bytes.
_MAX_SPAN_FOR_BYTES = 7


@dataclass(frozen=True)
class Rank:
    """Where NaN may go left its rank is −1: the lowest to a signed comparison, and the highest to an unsigned one."""

    input: int
    bits: int
    signed: bool

    @property
    def c_type(self) -> str:
        return f"{'' if self.signed else 'u'}int_fast{self.bits}_t"


@dataclass(frozen=True)
class Group:
    """Trees whose leaves sum within 16 bits, or one that needs more."""

    narrow: bool
    # The sum of each tree's usual leaf, which then needs no code. The others add their difference, and may wrap.
    starts: list[int]
    lines: list[str]


@dataclass(frozen=True, eq=False)
class Function:
    """Trees of one lot, as many as compilers take easily, and the ranks that they read."""

    lot: int
    ranks: list[Rank]
    reads_inputs: bool
    groups: list[Group]


@dataclass(frozen=True, eq=False)
class Branches(Walk):
    template: ClassVar[str] = "branches"
    unrolled: bool

    @cached_property
    def _worth_ranking(self) -> Bools:
        """For each axis, whether a search in code costs less than it saves along the paths."""
        size, grid = self.input_type.key_bytes, self.grid
        tests = np.bincount(grid.axis + 1, self.tests, len(grid.inputs) + 1)[1:]
        return tests * (costs.key_branch(size) - costs.RANK_BRANCH) > costs.search_in_code(grid.counts, size)

    @cached_property
    def searches_in_code(self) -> bool:
        return self.unrolled and int(self.grid.counts[self._worth_ranking].sum()) <= _MAX_UNROLLED_THRESHOLDS

    @cached_property
    def ranked_axes(self) -> dict[int, int]:
        """By input."""
        return {
            j: axis
            for axis, j in enumerate(self.grid.inputs)
            if not self.searches_in_code or self._worth_ranking[axis]
        }

    @property
    def used_ranks(self) -> list[Rank]:
        return [rank for rank in self.ranks if any(rank in function.ranks for function in self.functions)]

    @property
    def cycles(self) -> float:
        """With the ranks from tables."""
        return float(costs.RANK_BRANCH * self.tests.sum() + costs.search_in_table(self.grid.counts).sum())

    @cached_property
    def tables(self) -> list[ConstantArray]:
        return [] if self.searches_in_code else threshold_tables(self.grid, self.input_type)

    @cached_property
    def ranks(self) -> list[Rank]:
        signed = set(self.grid.axis[self.missing_left].tolist())
        return [
            Rank(
                j, next(bits for bits in (8, 16, 32) if count < 1 << bits - (axis in signed)), axis in signed
            )
            for axis, (j, count) in enumerate(zip(self.grid.inputs, self.grid.counts.tolist(), strict=True))
        ]

    @property
    def stack_bytes(self) -> int:
        # Ranks are kept, and passed on to the functions that sum the trees.
        return (
            2 * sum(rank.bits // 8 for rank in self.ranks)
            + self.rank_array_bytes * (not self.searches_in_code)
            + 6 * len(self.sums) * bool(self.rows)
        )

    @property
    def code_bytes(self) -> float:
        wide = np.array([rank.bits > 8 for rank in self.ranks])[self.grid.axis[self.grid.axis != LEAF]]
        ranked = list(self.ranked_axes.values())
        search: float = (
            26 * int(self.grid.counts[ranked].sum()) + 20 * len(ranked) if self.searches_in_code else 250
        )
        on_inputs = len(wide) - int(np.isin(self.grid.axis, ranked).sum())
        search += 1.4 * costs.key_branch(self.input_type.key_bytes) * on_inputs
        first_tests = np.column_stack([self.grid.axis, self.grid.index])[self.forest.roots]
        shared = len(first_tests) - len(np.unique(first_tests, axis=0))
        # Beyond one addition for each leaf and one total.
        further = (1.5 if self.sums_in_bytes else 4.5) * max(
            int(np.count_nonzero(self._differences)) - len(wide), 0
        ) + 60 * (len(self.sums) - 1)
        return float(search + (costs.RANK_BRANCH_BYTES + 3.5 * wide.mean()) * (len(wide) - shared) + further)

    def search(self, axis: int) -> Iterator[str]:
        rank, last = self.ranks[axis], len(self.grid.thresholds[axis])

        def found(value: int) -> str:
            missing = "key > INFINITY_KEY ? -1 : " if rank.signed and value == last else ""
            return f"rank{rank.input} = {missing}{value};"

        return search_lines(self.grid.thresholds[axis], self.input_type, found)

    @cached_property
    def functions(self) -> list[Function]:
        forest, grid = self.forest, self.grid
        # Trees that start with the same test come together, so that they can share it.
        order = np.lexsort((grid.index[forest.roots], grid.axis[forest.roots], self.lots))
        spans, trees = self._spans, node_trees(forest)
        pieces = [order[run] for run in self.runs((leaf_counts(forest)[order], _LEAVES_IN_FUNCTION))]
        grouped = [
            [piece[run] for run in runs((spans[piece], 0xFF if self.sums_in_bytes else _GROUP_LIMIT))]
            for piece in pieces
        ]
        lines = self._lines([forest.roots[group].tolist() for groups in grouped for group in groups])
        functions = []
        for piece, members in zip(pieces, grouped, strict=True):
            groups = [
                Group(
                    int(spans[group].sum()) <= _GROUP_LIMIT,
                    self._usual_leaves[group].sum(axis=0).tolist(),
                    next(lines),
                )
                for group in members
            ]
            used = set(grid.axis[np.isin(trees, piece)].tolist()) - {LEAF}
            ranks = [self.ranks[axis] for axis in self.ranked_axes.values() if axis in used]
            functions.append(Function(int(self.lots[piece[0]]), ranks, len(ranks) < len(used), groups))
        return functions

    @cached_property
    def sums_in_bytes(self) -> bool:
        return bool(self.rows) and int(self._spans.max()) <= _MAX_SPAN_FOR_BYTES

    @cached_property
    def _spans(self) -> Ints:
        return np.maximum.reduceat(self.node_values.max(axis=1), self.forest.roots)

    @cached_property
    def _usual_leaves(self) -> Ints:
        forest = self.forest
        busiest_first = np.lexsort((-self.visits, forest.feature != LEAF, node_trees(forest)))
        return self.node_values[busiest_first[forest.roots]]

    @cached_property
    def _differences(self) -> Ints:
        differences = self.node_values - self._usual_leaves[node_trees(self.forest)]
        return np.asarray(differences * (self.forest.feature == LEAF)[:, None])

    def columns(self, lot: int) -> list[tuple[str, str, float]]:
        """For each sum that the lot adds to: its C variable, that of its group, and its leaves' real unit."""
        if self.rows:
            return [(f"sums[{k}]", f"group{k}", step) for k, step in enumerate(self.leaf_steps)]
        return [("sum", "group", self.leaf_steps[lot])]

    def _lines(self, groups: list[list[int]]) -> Iterator[list[str]]:
        """The code of each group of roots. The likelier side comes first, since a branch not taken is the quicker."""
        forest, trees = self.forest, node_trees(self.forest)
        swap = self.visits[forest.right] > self.visits[forest.left]
        left, right = np.where(swap, [forest.right, forest.left], [forest.left, forest.right])
        axes, indexes, swapped = self.grid.axis.tolist(), self.grid.index.tolist(), swap.tolist()
        missing_left, wide = (
            self.missing_left.tolist(),
            (self._spans > _GROUP_LIMIT)[trees].tolist(),
        )
        values, lots = self._differences.tolist(), self.lots[trees].tolist()
        columns = [self.columns(lot) for lot in range(lots[-1] + 1)]
        keys = self.input_type.keys(forest.threshold).tolist()
        thresholds = [list(map(exact, on_axis)) for on_axis in self.grid.thresholds]

        def goes_first(node: int) -> str:
            rank = self.ranks[axes[node]]
            cast = f"(u{rank.c_type})" if rank.signed and not missing_left[node] else ""
            test, threshold = ">" if swapped[node] else "<=", thresholds[axes[node]][indexes[node]]
            # Where NaN is accepted, it takes the side of the highest values unless it goes left.
            missing = " or NaN" if self.accepts_missing and missing_left[node] != swapped[node] else ""
            note = f"/* x[{rank.input}] {test} {threshold}{missing} */"
            if rank.input in self.ranked_axes:
                return f"{cast}rank{rank.input} {test} {indexes[node]} {note}"
            key = self.input_type.literal(keys[node])
            if self.input_type.is_integer:
                return f"order_key(x + {rank.input}) {test} {key} {note}"
            way = f", {int(missing_left[node])}" if self.accepts_missing else ""
            return f"{'!' * swapped[node]}at_most(x + {rank.input}, {key}{way}) {note}"

        def changed(name: str, value: int) -> str:
            sign = "-" if value < 0 else "+"
            if self.sums_in_bytes:
                return f"{name} = (uint_fast8_t)({name} {sign} {abs(value)}u)"
            return f"{name} {sign}= {abs(value)}u"

        def add(leaves: list[int]) -> str:
            amounts = map(sum, zip(*(values[leaf] for leaf in leaves), strict=True))
            statements = [
                f"{changed(total if wide[leaves[0]] else group, value)}; /* {real(value * step)} */"
                for value, (total, group, step) in zip(amounts, columns[lots[leaves[0]]], strict=True)
                if value
            ]
            return " ".join(statements) or ";"

        settle = " ".join(f"SETTLE({group});" for _, group, _ in columns[0])
        return nested_ifs(replace(forest, left=left, right=right), groups, goes_first, add, settle)
