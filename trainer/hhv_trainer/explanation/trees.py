"""Exact interventional Shapley values of a forest (Lundberg and others, 2020), for all trees at once.

A row and a background row go down each tree together. Where they first part on an input, the walk forks: one
branch takes that input from the row, the other from the background. A leaf reached with `a` inputs from the
row and `b` from the background has a closed-form share for each, and the shares are summed on the way up.
"""

import math
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.model.terms import LEAF, Forest

# Walks begun at once: enough to hide NumPy's overhead, and few enough to stay in the processor's cache.
_WALKS = 1 << 13


@dataclass(frozen=True)
class _Reach:
    """For each split, the values of its own input that can arrive there: (low, high], and perhaps NaN."""

    low: Floats
    high: Floats
    missing: Bools


@dataclass(frozen=True)
class _Level:
    # (2, walks): at a leaf, the share of each input from the row, and of each from the background.
    shares: Floats
    onward: Ints  # the walks that are at a split
    forks: Ints  # those among them that also start a second walk
    cells: Ints  # for each fork, the cell of the result that it credits


def forest_values(forest: Forest, x: Floats, background: Floats) -> Floats:
    reach = _reach(forest)
    depth = sum(1 for _ in forest.levels())
    share = np.array(
        [[1 / (a * math.comb(a + b, a)) if a else 0.0 for b in range(depth)] for a in range(depth)]
    )
    values = np.zeros(x.shape)
    step = max(1, _WALKS // max(len(forest.roots), 1))
    for start in range(0, len(x), step):
        rows = np.ascontiguousarray(x[start : start + step])
        for origin in background:
            values[start : start + step] += _walk(forest, reach, share, rows, origin)
    return values / len(background)


def _reach(forest: Forest) -> _Reach:
    nodes = len(forest.feature)
    splits = np.flatnonzero(forest.feature != LEAF)
    parent = np.full(nodes, LEAF)
    parent[forest.left[splits]] = parent[forest.right[splits]] = splits
    low, high, missing = np.full(nodes, -np.inf), np.full(nodes, np.inf), np.ones(nodes, bool)
    climbed = splits
    while len(splits):
        has_parent = parent[climbed] != LEAF
        splits, child = splits[has_parent], climbed[has_parent]
        climbed = parent[child]
        same = forest.feature[climbed] == forest.feature[splits]
        node, ancestor = splits[same], climbed[same]
        on_left = forest.left[ancestor] == child[same]
        high[node] = np.minimum(high[node], np.where(on_left, forest.threshold[ancestor], np.inf))
        low[node] = np.maximum(low[node], np.where(on_left, -np.inf, forest.threshold[ancestor]))
        missing[node] &= forest.missing_left[ancestor] == on_left
    return _Reach(low, high, missing)


def _child(forest: Forest, reach: _Reach, nodes: Ints, values: Floats) -> Ints:
    """Where each value goes next, or LEAF if the walk already takes this input from the other row."""
    absent = np.isnan(values)
    arrives = np.where(
        absent, reach.missing[nodes], (values > reach.low[nodes]) & (values <= reach.high[nodes])
    )
    goes_left = np.where(absent, forest.missing_left[nodes], values <= forest.threshold[nodes])
    return np.where(arrives, np.where(goes_left, forest.left[nodes], forest.right[nodes]), LEAF)


def _walk(forest: Forest, reach: _Reach, share: Floats, x: Floats, origin: Floats) -> Floats:
    nodes = np.tile(forest.roots, len(x))
    row_start = np.repeat(np.arange(0, x.size, x.shape[1]), len(forest.roots))
    from_row = from_origin = np.zeros(len(nodes), np.int64)
    levels = []
    while len(nodes):
        feature = forest.feature[nodes]
        leaf_value = np.where(feature == LEAF, forest.value[nodes], 0.0)
        shares = leaf_value * np.array([share[from_row, from_origin], share[from_origin, from_row]])
        onward = np.flatnonzero(feature != LEAF)
        nodes, feature, row_start = nodes[onward], feature[onward], row_start[onward]
        by_row = _child(forest, reach, nodes, x.take(row_start + feature))
        by_origin = _child(forest, reach, nodes, origin[feature])
        parts = (by_row != by_origin) & (by_row != LEAF) & (by_origin != LEAF)
        forks = np.flatnonzero(parts)
        levels.append(_Level(shares, onward, forks, (row_start + feature)[forks]))
        from_row, from_origin = from_row[onward], from_origin[onward]
        nodes = np.concatenate([np.where(by_row == LEAF, by_origin, by_row), by_origin[forks]])
        row_start = np.concatenate([row_start, row_start[forks]])
        from_row = np.concatenate([from_row + parts, from_row[forks]])
        from_origin = np.concatenate([from_origin, from_origin[forks] + 1])

    values = np.zeros(x.size)
    below = np.zeros((2, 0))
    for level in reversed(levels):
        first, second = np.split(below, [len(level.onward)], axis=1)
        values += np.bincount(level.cells, first[0, level.forks] - second[1], x.size)
        first[:, level.forks] += second
        below = level.shares
        below[:, level.onward] = first
    return values.reshape(x.shape)
