"""Some trees as branching code and the rest as nodes, on the same ranks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.fixed_point.constant_arrays import ConstantArray
from hhv_codegen.integer.trees import costs
from hhv_codegen.integer.trees.base import Walk
from hhv_codegen.integer.trees.branches import Branches
from hhv_codegen.integer.trees.nodes import Nodes
from hhv_codegen.integer.trees.packed import leaf_bits
from hhv_codegen.integer.trees.rearrange import in_preorder, leaf_counts

# Both forms count the code that finds the ranks.
_SHARED_CODE_BYTES = 250


def best_as_code(walk: Walk) -> tuple[Ints, Floats]:
    """The trees, from those whose code saves most time for each further byte; and those bytes, as a running sum."""
    tests = np.add.reduceat(walk.tests, walk.forest.roots)
    saved = costs.PACKED_TREE + (costs.RANK_NODE - costs.RANK_BRANCH) * tests
    further = (costs.RANK_BRANCH_BYTES - costs.NODE_BYTES) * (leaf_counts(walk.forest) - 1)
    order = np.argsort(further / saved, kind="stable")
    return order, np.cumsum(further[order])


@dataclass(frozen=True, eq=False)
class Mixed(Walk):
    template: ClassVar[str] = "mixed"
    # The numbers of some of the trees, but not of all.
    in_code: Ints

    @cached_property
    def code(self) -> Branches:
        return Branches(**self._only(np.sort(self.in_code)), unrolled=False)

    @cached_property
    def packed(self) -> Nodes:
        order = np.lexsort((-leaf_bits(self.forest), self.lots))
        return Nodes(**self._only(order[~np.isin(order, self.in_code)]))

    @property
    def tables(self) -> list[ConstantArray]:
        return self.packed.tables

    @property
    def code_bytes(self) -> float:
        return self.code.code_bytes + self.packed.code_bytes - _SHARED_CODE_BYTES

    @property
    def stack_bytes(self) -> int:
        return self.code.stack_bytes + self.packed.stack_bytes

    @property
    def cycles(self) -> float:
        return self.packed.cycles + costs.RANK_BRANCH * float(self.code.tests.sum())

    def _only(self, trees: Ints) -> dict[str, Any]:
        forest = in_preorder(replace(self.forest, roots=self.forest.roots[trees]))
        return {**self.fields, "forest": forest, "lots": self.lots[trees], "whole_grid": self.grid}
