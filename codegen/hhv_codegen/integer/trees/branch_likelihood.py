"""A guess at which way inputs usually go, so that the usual path can be the quick one."""

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.integer.trees.rearrange import subtree_sums
from hhv_codegen.integer.trees.threshold_grid import ThresholdGrid
from hhv_codegen.model.terms import Forest

DRAWN_ROWS = 1000


def drawn_cells(grid: ThresholdGrid, count: int) -> Floats:
    """Rows with every rank equally likely. Thresholds crowd where the training data did, so these do too."""
    # The legacy generator's stream is frozen, so a model gives the same program in every NumPy.
    random = np.random.RandomState(0)
    cells = np.zeros((count, max(grid.inputs) + 1))
    for j, thresholds in zip(grid.inputs, grid.thresholds, strict=True):
        cells[:, j] = np.append(thresholds, np.inf)[
            random.randint(len(thresholds) + 1, size=count, dtype=np.int64)
        ]
    return cells


def visits(forest: Forest, grid: ThresholdGrid) -> Ints:
    """How many of some such rows pass each node."""
    reached = forest.leaves(drawn_cells(grid, DRAWN_ROWS))
    return subtree_sums(forest, np.bincount(reached.ravel(), minlength=len(forest.feature)))
