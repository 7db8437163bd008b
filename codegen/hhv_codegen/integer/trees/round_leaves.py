"""Rounding leaves to integers as coarsely as an error allowance permits."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.fixed_point.words import FLOAT64_SLACK
from hhv_codegen.integer.trees.branch_likelihood import drawn_cells
from hhv_codegen.integer.trees.rearrange import first_leaves, leaf_counts, leaf_ranges, node_trees
from hhv_codegen.integer.trees.threshold_grid import grid_of
from hhv_codegen.integer.trees.tight_bound import MAX_AXES, Prover
from hhv_codegen.model.terms import LEAF, Forest

# Proofs count errors in this many parts of a leaf step, rounded up, so that they are exact.
_PARTS = 1 << 12
_SAMPLED_CELLS = 2000
# How much coarser the tighter bound may make the leaves.
MAX_BITS_PROVED = 6
# Beyond this the boxes of a proof would take too much memory.
_MAX_PROOF_NODES = 400_000


@dataclass(frozen=True, eq=False)
class IntegerLeaves:
    """offset + the sum of these non-negative integer leaves / 2**scale is within `error` of the original."""

    forest: Forest
    scale: int
    offset: float
    error: float


def round_leaves(
    forest: Forest, allowance: float, accepts_missing: bool, effort: int, known_scale: int | None
) -> IntegerLeaves:
    """`forest` is in preorder. With `known_scale`, from an earlier search, only that scale is proved."""
    lowest, highest = leaf_ranges(forest)
    finest = min(math.floor(math.log2((2**32 - 1 - len(lowest)) / (highest - lowest).sum())), 120)
    # Half a step for each tree is always enough.
    scale = min(math.ceil(math.log2(len(lowest) / 2 / allowance)), finest)
    best = _Rounding(forest, scale)
    while best.span > 1 and (coarser := _Rounding(forest, best.scale - 1)).summed_error <= allowance:
        best = coarser

    if effort and is_provable(forest) and known_scale != best.scale:
        scales = [known_scale] if known_scale is not None else range(best.scale - MAX_BITS_PROVED, best.scale)
        if tighter := _prove_coarser(forest, list(scales), allowance, accepts_missing, effort):
            return tighter
    return best.result(best.summed_centre, best.summed_error)


def is_provable(forest: Forest) -> bool:
    return len(forest.feature) <= _MAX_PROOF_NODES and len(np.unique(forest.feature)) - 1 <= MAX_AXES


def _prove_coarser(
    forest: Forest, scales: list[int], allowance: float, accepts_missing: bool, effort: int
) -> IntegerLeaves | None:
    reached = forest.leaves(drawn_cells(grid_of(forest), _SAMPLED_CELLS))

    for scale in scales:
        rounding = _Rounding(forest, scale)
        parts = rounding.errors * _PARTS
        sampled = parts[reached].sum(axis=1)
        centre = round((sampled.max() + sampled.min()) / 2)
        limit = math.floor((allowance - rounding.slack) * 2.0**scale * _PARTS)
        # The sample only rules scales out: the worst cell is seldom within a tenth of the worst one sampled.
        if 1.1 * (sampled.max() - centre) > limit:
            continue
        prover = Prover(forest, accepts_missing, effort)
        above = prover.maximum(np.ceil(parts).astype(np.int64), limit + centre)
        below = None if above is None else prover.maximum(np.ceil(-parts).astype(np.int64), limit - centre)
        if above is not None and below is not None:
            error = max(above - centre, below + centre) / _PARTS / 2.0**scale + rounding.slack
            return rounding.result(centre / _PARTS, error)
    return None


class _Rounding:
    """The leaves in steps of 2**-scale. Errors are in steps."""

    def __init__(self, forest: Forest, scale: int) -> None:
        self.forest, self.scale = forest, scale
        self._is_leaf, self._starts = forest.feature == LEAF, first_leaves(forest)
        trees = node_trees(forest)[self._is_leaf]
        lowest = leaf_ranges(forest)[0]
        steps = np.ldexp(forest.value[self._is_leaf] - lowest[trees], scale)
        # A tree's steps may start anywhere. Rounding flips in the widest gap between its leaves' fractions.
        fractions = steps % 1
        fractions = fractions[np.argsort(trees + fractions / 2, kind="stable")]
        following = np.roll(fractions, -1)
        following[self._starts + leaf_counts(forest) - 1] = fractions[self._starts] + 1
        gaps = following - fractions
        widest = np.flatnonzero(gaps == np.maximum.reduceat(gaps, self._starts)[trees])
        widest = widest[np.unique(trees[widest], return_index=True)[1]]
        integers = np.floor(steps - (fractions + gaps / 2)[widest][trees])
        self._integers = integers - np.minimum.reduceat(integers, self._starts)[trees]
        self._leaf_errors = steps - self._integers
        self._base = forest.intercept + lowest.sum()
        self.span = self._integers.max()
        self.slack = FLOAT64_SLACK * (
            np.abs(lowest).sum() + abs(forest.intercept) + 2.0**-scale * (self.span + 1) * len(lowest)
        )

    @cached_property
    def _summed(self) -> tuple[float, float]:
        errors, starts = self._leaf_errors, self._starts
        return np.minimum.reduceat(errors, starts).sum(), np.maximum.reduceat(errors, starts).sum()

    @property
    def summed_centre(self) -> float:
        return sum(self._summed) / 2

    @property
    def summed_error(self) -> float:
        """The bound if every tree were at its worst at once, in the output's unit."""
        return float((self._summed[1] - self._summed[0]) / 2 / 2.0**self.scale + self.slack)

    @property
    def errors(self) -> Floats:
        return self._by_node(self._leaf_errors)

    def result(self, centre: float, error: float) -> IntegerLeaves:
        integers = replace(self.forest, intercept=0.0, value=self._by_node(self._integers))
        return IntegerLeaves(integers, self.scale, self._base + centre / 2.0**self.scale, error)

    def _by_node(self, leaf_values: Floats) -> Floats:
        values = np.zeros(len(self._is_leaf))
        values[self._is_leaf] = leaf_values
        return values
