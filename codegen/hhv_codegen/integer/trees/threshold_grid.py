"""The grid that a forest's thresholds cut the input space into.

An input's rank is the number of its thresholds below it, so `x <= threshold` is `rank <= the threshold's index`.
"""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.integer.trees.rearrange import split_levels
from hhv_codegen.model.terms import LEAF, Forest


@dataclass(frozen=True, eq=False)
class ThresholdGrid:
    # An axis for each input that some split tests.
    inputs: list[int]
    thresholds: list[Floats]
    # For each node: its split's axis, and its threshold's index on that axis.
    axis: Ints
    index: Ints

    @property
    def counts(self) -> Ints:
        return np.array([len(values) for values in self.thresholds], np.int64)


def grid_of(forest: Forest, whole: ThresholdGrid | None = None) -> ThresholdGrid:
    """Some trees of a larger forest may keep its `whole` grid."""
    inputs = whole.inputs if whole else np.unique(forest.feature[forest.feature != LEAF]).tolist()
    axis, index = np.full_like(forest.feature, LEAF), np.zeros_like(forest.feature)
    thresholds = []
    for number, feature in enumerate(inputs):
        nodes = np.flatnonzero(forest.feature == feature)
        values = whole.thresholds[number] if whole else np.unique(forest.threshold[nodes])
        axis[nodes], index[nodes] = number, np.searchsorted(values, forest.threshold[nodes])
        thresholds.append(values)
    return ThresholdGrid(inputs, thresholds, axis, index)


def node_boxes(forest: Forest, grid: ThresholdGrid) -> tuple[Ints, Ints, Bools]:
    """For each node and axis: the first rank that reaches it, the rank after the last, and whether NaN does."""
    low = np.zeros((len(forest.feature), len(grid.inputs)), np.int64)
    high = low + grid.counts + 1
    missing = np.ones(low.shape, bool)
    for splits in split_levels(forest):
        left, right, axis, cut = (
            forest.left[splits],
            forest.right[splits],
            grid.axis[splits],
            grid.index[splits] + 1,
        )
        for limits in (low, high, missing):
            limits[left] = limits[right] = limits[splits]
        high[left, axis] = np.minimum(high[left, axis], cut)
        low[right, axis] = np.maximum(low[right, axis], cut)
        missing[left, axis] &= forest.missing_left[splits]
        missing[right, axis] &= ~forest.missing_left[splits]
    return low, high, missing
