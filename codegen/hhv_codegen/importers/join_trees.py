"""Joining a library's trees into a `Forest`, and moving thresholds without changing a branch.

A reader's forest has float64 thresholds on the columns that its trees were given. `pull_back` makes them
float32 thresholds on the user's inputs, as a model needs.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from hhv_codegen.arrays import FLOAT32_MAX, Bools, Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import LEAF, Forest, floor_to_float32

_LARGEST_BITS = 0x7F7FFFFF
_HUGE = 2 * FLOAT32_MAX


class Tree(NamedTuple):
    """Node 0 is the root, a leaf has a negative `left`, and a split goes left on x <= threshold."""

    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    missing_left: Bools
    # With a column for each sum, if the tree adds to several.
    value: Floats
    slopes: Floats | None = None


def forest_of(trees: Sequence[Tree], intercept: float) -> Forest:
    """For trees that compare the float32 inputs themselves."""
    (forest,) = forests_of(trees, [intercept])
    return with_thresholds(forest, forest.threshold)


def forests_of(trees: Sequence[Tree], intercepts: ArrayLike, first_sum: int = 0) -> tuple[Forest, ...]:
    """A forest for each sum. Nodes are renumbered level by level, which drops those that pruning left behind."""
    intercepts = np.ravel(intercepts)
    leaf = np.full(1, LEAF, np.int64)
    trees = trees or [Tree(leaf, np.zeros(1), leaf, leaf, np.zeros(1, bool), np.zeros((1, len(intercepts))))]
    if any(
        len({len(field) for field in tree if field is not None}) != 1 or not len(tree.left) for tree in trees
    ):
        raise InputError("The model is damaged: a tree's arrays differ in length.")
    sizes = np.array([len(tree.left) for tree in trees])
    starts = np.cumsum(sizes) - sizes
    nodes = Tree(*(np.concatenate(field) for field in zip(*trees, strict=True) if field[0] is not None))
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
    values = np.where(is_split, 0.0, nodes.value[order].reshape(len(order), len(intercepts)).T)
    shared = Forest(
        intercept=0.0,
        roots=np.arange(len(trees), dtype=np.int64),
        feature=np.where(is_split, nodes.feature[order], LEAF).astype(np.int64),
        threshold=np.where(is_split, nodes.threshold[order], 0.0).astype(np.float64),
        left=np.where(is_split, left, LEAF).astype(np.int64),
        right=np.where(is_split, left + 1, LEAF).astype(np.int64),
        missing_left=is_split & nodes.missing_left[order].astype(bool),
        value=values[0],
        slopes=None if nodes.slopes is None or not nodes.slopes.any() else nodes.slopes[order],
    )
    return tuple(
        replace(shared, intercept=float(intercept), value=np.array(value, np.float64), sum=first_sum + k)
        for k, (intercept, value) in enumerate(zip(intercepts, values, strict=True))
    )


@np.errstate(all="ignore")
def comparing_singles(forests: Sequence[Forest]) -> tuple[Forest, ...]:
    """For a library that rounds to float32 before it compares: the same tests, on values not yet rounded."""
    moved: dict[int, Floats] = {}
    for forest in forests:
        if id(forest.threshold) not in moved:
            below = floor_to_float32(forest.threshold)
            halfway = (below + np.nextafter(below.astype(np.float32), np.float32(np.inf))) / 2
            rounds_down = halfway.astype(np.float32) == below
            edges = np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))
            moved[id(forest.threshold)] = np.where(forest.feature == LEAF, 0.0, edges)
    return tuple(replace(forest, threshold=moved[id(forest.threshold)]) for forest in forests)


@np.errstate(all="ignore")
def with_thresholds(forest: Forest, thresholds: Floats) -> Forest:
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


def _position_of(values: Floats) -> Ints:
    magnitude = np.abs(values).astype(np.float32).view(np.uint32).astype(np.int64)
    return np.where(values < 0, -magnitude, magnitude)


@np.errstate(all="ignore")
def pull_back(
    forest: Forest,
    transform: Callable[[NDArray[Any]], NDArray[Any]] | None,
    input_count: int,
    sources: Ints | None = None,
    stands_for: Callable[[Singles], Floats] | None = None,
) -> Forest:
    """The forest that takes, on float32 x, the branches that `forest` takes on `transform(stands_for(x))`.

    Column k of `transform` must never fall as input `sources[k]` rises, and `stands_for` must give a value
    that rounds to x. Inverting a transform on paper would misplace thresholds by a rounding error, so each
    is found by bisection through the transform itself.
    """
    splits = np.flatnonzero(forest.feature != LEAF)
    if not len(splits):
        return forest
    # A complex number sorts by its real part first, which makes a quick key of a column and a threshold.
    keys = np.empty(len(splits), complex)
    keys.real, keys.imag = forest.feature[splits], np.clip(forest.threshold[splits], -_HUGE, _HUGE)
    tests, test_of_split = np.unique(keys, return_inverse=True)
    columns, limits = tests.real.astype(np.int64), tests.imag
    inputs = columns if sources is None else sources[columns]
    # Each input's tests take a row each, so that one call of `transform` tries a value for all of them.
    rows = np.zeros(len(tests), np.int64)
    for j in np.unique(inputs):
        rows[inputs == j] = np.arange((inputs == j).sum())

    def goes_left(positions: Ints, exactly: bool = False) -> Bools:
        x = np.zeros((rows.max() + 1, input_count), np.float32)
        x[rows, inputs] = _float_at(np.clip(positions, -_LARGEST_BITS, _LARGEST_BITS))
        values = stands_for(x) if exactly and stands_for else x
        seen = (transform(values) if transform else values)[rows, columns]
        return np.asarray(np.clip(seen, -FLOAT32_MAX, FLOAT32_MAX) <= limits)

    if transform:
        passes, fails = np.full(len(tests), -_LARGEST_BITS - 1), np.full(len(tests), _LARGEST_BITS + 1)
        while (undecided := fails - passes > 1).any():
            middle = (passes + fails) // 2
            left = goes_left(middle)
            passes, fails = (
                np.where(undecided & left, middle, passes),
                np.where(undecided & ~left, middle, fails),
            )
    else:
        passes = _position_of(floor_to_float32(limits))
    if stands_for:
        # What a float32 stands for is nearer to it than its neighbours are, so the answer moves by one at most.
        passes += np.where(goes_left(passes, True), goes_left(passes + 1, True), -1)

    feature, thresholds = forest.feature.copy(), np.zeros(len(forest.threshold))
    feature[splits] = inputs[test_of_split]
    thresholds[splits] = _float_at(np.clip(passes, -_LARGEST_BITS - 1, _LARGEST_BITS))[test_of_split]
    return with_thresholds(replace(forest, feature=feature), thresholds)
