"""Joining a library's trees into one `Forest`, and moving thresholds without changing a branch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import FLOAT32_MAX, Bools, Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import LEAF, Forest, floor_to_float32

_LARGEST_BITS = 0x7F7FFFFF


class Tree(NamedTuple):
    """Node 0 is the root, a leaf has a negative `left`, and a split goes left on x <= threshold."""

    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    missing_left: Bools
    value: Floats


def forest_of(trees: Sequence[Tree], intercept: float) -> Forest:
    """Nodes are renumbered level by level, which drops those that pruning left unreachable."""
    leaf, zero = np.full(1, LEAF, np.int64), np.zeros(1)
    trees = trees or [Tree(leaf, zero, leaf, leaf, np.zeros(1, bool), zero)]
    sizes = np.array([len(tree.left) for tree in trees])
    starts = np.cumsum(sizes) - sizes
    nodes = Tree(*(np.concatenate(field) for field in zip(*trees, strict=True)))
    is_split = nodes.left >= 0
    children = np.stack([nodes.left, nodes.right], axis=1).astype(np.int64)
    inside = (children > 0) & (children < np.repeat(sizes, sizes)[:, None])
    children += np.repeat(starts, sizes)[:, None]

    levels, reached = [starts], len(starts)
    while len(splits := levels[-1][is_split[levels[-1]]]):
        reached += 2 * len(splits)
        if reached > len(is_split) or not inside[splits].all():
            raise InputError("The model is damaged: its nodes do not form trees.")
        levels.append(children[splits].ravel())
    order = np.concatenate(levels)

    is_split = is_split[order]
    left = len(trees) + 2 * (np.cumsum(is_split) - 1)
    forest = Forest(
        intercept=intercept,
        roots=np.arange(len(trees), dtype=np.int64),
        feature=np.where(is_split, nodes.feature[order], LEAF).astype(np.int64),
        threshold=np.zeros(len(order)),
        left=np.where(is_split, left, LEAF).astype(np.int64),
        right=np.where(is_split, left + 1, LEAF).astype(np.int64),
        missing_left=is_split & nodes.missing_left[order].astype(bool),
        value=np.where(is_split, 0.0, nodes.value[order]).astype(np.float64),
    )
    return _with_thresholds(forest, np.where(is_split, nodes.threshold[order], 0.0).astype(np.float64))


def _with_thresholds(forest: Forest, thresholds: Floats) -> Forest:
    """A split that no finite value passes becomes one that all pass, with its sides exchanged."""
    never = thresholds < -FLOAT32_MAX
    return replace(
        forest,
        threshold=floor_to_float32(np.where(never, FLOAT32_MAX, np.minimum(thresholds, FLOAT32_MAX))),
        left=np.where(never, forest.right, forest.left),
        right=np.where(never, forest.left, forest.right),
        missing_left=forest.missing_left ^ never,
    )


def _float_at(position: Ints) -> Singles:
    """The float32 values in ascending order, with zero at position 0."""
    magnitude = np.abs(position).astype(np.uint32).view(np.float32)
    return np.where(position < 0, -magnitude, magnitude)


def pull_back(forest: Forest, transform: Callable[[Singles], Singles], input_count: int) -> Forest:
    """The forest that takes, on x, the branches that `forest` takes on `transform(x)`.

    `transform` must be non-decreasing in each column. Inverting it on paper would misplace thresholds by a
    rounding error, so each is found by bisection through the transform itself.
    """
    splits = [np.flatnonzero(forest.feature == j) for j in range(input_count)]
    distinct = [np.unique(forest.threshold[nodes], return_inverse=True) for nodes in splits]
    limits = np.zeros((max(1, *(len(values) for values, _ in distinct)), input_count))
    for j, (values, _) in enumerate(distinct):
        limits[: len(values), j] = values

    passes = np.full(limits.shape, -_LARGEST_BITS - 1, np.int64)
    fails = np.full(limits.shape, _LARGEST_BITS + 1, np.int64)
    while (undecided := fails - passes > 1).any():
        middle = np.where(undecided, (passes + fails) // 2, 0)
        goes_left = np.clip(transform(_float_at(middle)), -FLOAT32_MAX, FLOAT32_MAX) <= limits
        passes = np.where(undecided & goes_left, middle, passes)
        fails = np.where(undecided & ~goes_left, middle, fails)

    found, thresholds = _float_at(passes), np.zeros(len(forest.threshold))
    for j, (nodes, (_, rows)) in enumerate(zip(splits, distinct, strict=True)):
        thresholds[nodes] = found[rows, j]
    return _with_thresholds(forest, thresholds)
