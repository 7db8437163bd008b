"""Proving that a sum of trees stays below a limit on every cell of the threshold grid.

Give each node the largest leaf below it. A block of cells is then at most the value of the deepest node that
holds it whole, in each tree. That is a sum of boxes, so running sums give it for every block of a coarse grid at
once. Only where it is over the limit is the grid refined, down to single cells, where it is exact.
"""

from itertools import combinations, product

import numpy as np

from hhv_codegen.arrays import Ints
from hhv_codegen.integer.trees.rearrange import split_levels
from hhv_codegen.integer.trees.threshold_grid import grid_of, node_boxes
from hhv_codegen.model.terms import Forest

MAX_AXES = 6
_BLOCKS = 1 << 17
# What handling one box costs, in blocks.
_BOX_COST = 25


class Prover:
    """Holds a forest's boxes and the effort that is left for proofs about it."""

    def __init__(self, forest: Forest, accepts_missing: bool, effort: int) -> None:
        self._forest, self._effort = forest, effort
        grid = grid_of(forest)
        self._cells = grid.counts + 1
        self._low, self._high, self._missing = node_boxes(forest, grid)
        # Where every split sends NaN right, it is in the last cell. Other axes are also tried with NaN.
        self._nan_axes = np.unique(grid.axis[forest.missing_left]).tolist() if accepts_missing else []

    def maximum(self, leaves: Ints, limit: int) -> int | None:
        """A proven upper bound on the sum of the leaves reached, or None if none within `limit` was found."""
        forest, tops = self._forest, leaves.copy()
        gains = np.zeros_like(leaves)
        for splits in reversed(split_levels(forest)):
            left, right = forest.left[splits], forest.right[splits]
            tops[splits] = np.maximum(tops[left], tops[right])
            gains[left], gains[right] = tops[left] - tops[splits], tops[right] - tops[splits]
        gains[forest.roots] = tops[forest.roots]

        bounds = []
        for count in range(len(self._nan_axes) + 1):
            for axes in map(list, combinations(self._nan_axes, count)):
                nodes = (gains != 0) & self._missing[:, axes].all(axis=1)
                low, high, cells = self._low[nodes], self._high[nodes], self._cells.copy()
                low[:, axes], high[:, axes], cells[axes] = 0, 1, 1
                if (bound := self._search(low, high, gains[nodes], cells, limit)) is None:
                    return None
                bounds.append(bound)
        return max(bounds)

    def _search(self, low: Ints, high: Ints, gains: Ints, cells: Ints, limit: int) -> int | None:
        best = -(1 << 62)
        pending = [(np.zeros_like(cells), cells, low, high, gains, 0)]
        while pending:
            start, stop, low, high, gains, base = pending.pop()
            low, high = np.maximum(low, start), np.minimum(high, stop)
            whole = ((low == start) & (high == stop)).all(axis=1)
            partly = (low < high).all(axis=1) & ~whole
            base, low, high, gains = base + int(gains[whole].sum()), low[partly], high[partly], gains[partly]

            edges = _edges(start, stop)
            bounds = _block_sums(edges, low, high, gains)
            self._effort -= max(bounds.size, _BLOCKS // 8) + _BOX_COST * len(partly)
            over = bounds > limit - base
            if not over.all():
                best = max(best, base + int(bounds.max(where=~over, initial=np.iinfo(np.int32).min)))
            if not over.any():
                continue
            if bounds.shape == tuple(stop - start) or self._effort < 0:
                return None
            # The quarters of the two longest sides, each shrunk to the blocks in it that are over.
            longest = np.argsort(start - stop, kind="stable")[:2]
            halves = [
                [slice(0, size // 2), slice(size // 2, size)]
                if axis in longest and size > 1
                else [slice(0, size)]
                for axis, size in enumerate(bounds.shape)
            ]
            for quarter in product(*halves):
                if (inside := over[quarter]).any():
                    corners = []
                    for axis, side in enumerate(quarter):
                        others = tuple(other for other in range(inside.ndim) if other != axis)
                        blocks = side.start + np.flatnonzero(inside.any(axis=others))
                        corners.append(edges[axis][[blocks[0], blocks[-1] + 1]])
                    first, last = np.array(corners).T
                    pending.append((first, last, low, high, gains, base))
        return best


def _edges(start: Ints, stop: Ints) -> list[Ints]:
    """Cuts the region into about _BLOCKS blocks, short sides first so that long ones get what they leave."""
    sides, counts, left = stop - start, np.ones_like(start), float(_BLOCKS)
    for done, axis in enumerate(np.argsort(sides, kind="stable")):
        counts[axis] = min(sides[axis], int(left ** (1 / (len(sides) - done)) + 1e-6))
        left /= counts[axis]
    return [
        first + side * np.arange(count + 1) // count
        for first, side, count in zip(start, sides, counts, strict=True)
    ]


def _block_sums(edges: list[Ints], low: Ints, high: Ints, gains: Ints) -> Ints:
    """For each block, the sum of the gains of the boxes that hold it whole."""
    shape = [len(cuts) - 1 for cuts in edges]
    first = np.array([np.searchsorted(cuts, low[:, axis]) for axis, cuts in enumerate(edges)])
    after = np.array([np.searchsorted(cuts, high[:, axis], "right") - 1 for axis, cuts in enumerate(edges)])
    boxes = np.flatnonzero((first < after).all(axis=0))
    places, amounts = np.zeros_like(boxes), gains[boxes]
    for axis, size in enumerate(shape):
        ends = after[axis, boxes] < size
        places = np.concatenate(
            [places * size + first[axis, boxes], places[ends] * size + after[axis, boxes[ends]]]
        )
        boxes, amounts = np.concatenate([boxes, boxes[ends]]), np.concatenate([amounts, -amounts[ends]])
    sums = np.bincount(places, amounts, int(np.prod(shape))).astype(np.int64).reshape(shape)
    for axis in range(len(shape)):
        np.cumsum(sums, axis=axis, out=sums)
    return sums
