"""Model trees: branching code picks a row of weights, which is then summed as any linear term."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, bank_ranges, banks
from hhv_codegen.fixed_point.formulas import exact, indexed
from hhv_codegen.fixed_point.input_types import InputType
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.weighted_sums import Dense, lower_dense
from hhv_codegen.fixed_point.words import affine_span
from hhv_codegen.integer.smooth.part_spec import PartSpec
from hhv_codegen.integer.trees.base import split_numbers, tree_count
from hhv_codegen.integer.trees.nested_ifs import nested_ifs
from hhv_codegen.integer.trees.rearrange import first_leaves, in_preorder
from hhv_codegen.model.terms import LEAF, Forest


@dataclass(frozen=True, eq=False)
class LinearLeaves:
    template: ClassVar[str] = "linear_leaves"
    label: str
    sums: tuple[int, ...]
    forest: Forest
    # A row for each leaf, in the order of the nodes.
    dense: Dense
    errors: Floats

    @property
    def tables(self) -> list[ConstantArray]:
        width = self.dense.width
        pieces = banks(self.dense.rows, width.bits // 8)
        return [
            width.table(
                f"{self.label}_rows{n}", "For each leaf: its bias and weights.", rows, map(self._line, leaves)
            )
            for n, (rows, leaves) in enumerate(zip(pieces, bank_ranges(pieces), strict=True))
        ]

    @property
    def stack_bytes(self) -> int:
        return 4 * len(self.tested_inputs)

    @property
    def code_bytes(self) -> float:
        return 30 * len(self.dense.biases) + 40 * len(self.forest.roots) + 20 * len(self.tested_inputs)

    @property
    def tested_inputs(self) -> list[int]:
        return sorted(set(self.forest.feature.tolist()) - {LEAF})

    def trees(self, input_type: InputType) -> Iterator[list[str]]:
        tables, columns = self.tables, self.dense.rows.shape[1]
        keys, rows = input_type.keys(self.forest.threshold).tolist(), self._rows

        def pick(leaves: list[int]) -> str:
            bank, place = divmod(int(rows[leaves[0]]) * columns, len(tables[0].values))
            return (
                f"row = START({tables[bank].name}) + {place} * sizeof(word_t); /* leaf {rows[leaves[0]]} */"
            )

        def goes_left(node: int) -> str:
            j, threshold = self.forest.feature[node], exact(self.forest.threshold[node])
            return f"key{j} <= {input_type.literal(keys[node])} /* x[{j}] <= {threshold} */"

        return nested_ifs(self.forest, [[root] for root in self.forest.roots.tolist()], goes_left, pick)

    @property
    def summary(self) -> str:
        return f"the linear formula at the leaf that the inputs reach in {tree_count(self.forest)}"

    @property
    def numbers(self) -> Numbers:
        return "linear leaves", split_numbers(self.forest), self.dense.numbers

    def run(self, x: Singles, words: Ints) -> Ints:
        reached = self._rows[self.forest.leaves(x.astype(np.float64))]
        return np.asarray(
            np.take_along_axis(self.dense.run(words), reached, axis=1).sum(axis=1, keepdims=True)
        )

    def _line(self, leaf: int) -> str:
        return f"leaf {leaf}: {self.dense.formula(leaf, indexed('x', self.dense.weights.shape[1]))}"

    @property
    def _rows(self) -> Ints:
        return np.cumsum(self.forest.feature == LEAF, dtype=np.int64) - np.int64(1)


def linear_leaves_span(forest: Forest, low: Floats, high: Floats) -> tuple[float, float]:
    forest = in_preorder(forest)
    lowest, highest = affine_span(*_leaf_lines(forest), low, high)
    starts = first_leaves(forest)
    return np.minimum.reduceat(lowest, starts).sum(), np.maximum.reduceat(highest, starts).sum()


def lower_linear_leaves(forest: Forest, spec: PartSpec) -> LinearLeaves:
    forest = in_preorder(forest)
    slopes, values = _leaf_lines(forest)
    dense = lower_dense(
        slopes, values, spec.inputs.signals, np.full(len(values), spec.units[0]), unrolled=False
    )
    return LinearLeaves(
        spec.label,
        spec.sums,
        forest,
        dense,
        np.maximum.reduceat(dense.error, first_leaves(forest)).sum(keepdims=True),
    )


def _leaf_lines(forest: Forest) -> tuple[Floats, Floats]:
    assert forest.slopes is not None
    is_leaf = forest.feature == LEAF
    return forest.slopes[is_leaf].T, forest.value[is_leaf] + forest.intercept / len(forest.roots)
