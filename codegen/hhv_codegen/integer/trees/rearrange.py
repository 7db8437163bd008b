"""Rearranging forests without changing what they compute."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.terms import LEAF, Forest

# The most leaves whose nodes are sure to fit one table.
MAX_LEAVES = 3500


def joined(forests: Sequence[Forest]) -> Forest:
    """One forest of all the trees, which have constant leaves."""
    starts = np.cumsum([0, *(len(forest.feature) for forest in forests[:-1])])

    def moved(name: str) -> Ints:
        links = [getattr(forest, name) for forest in forests]
        return np.concatenate(
            [np.where(to == LEAF, LEAF, to + start) for to, start in zip(links, starts, strict=True)]
        )

    fields: dict[str, Any] = {
        name: np.concatenate([getattr(forest, name) for forest in forests])
        for name in ("feature", "threshold", "missing_left", "value")
    }
    return Forest(
        intercept=sum(forest.intercept for forest in forests),
        roots=moved("roots"),
        left=moved("left"),
        right=moved("right"),
        **fields,
    )


def split_levels(forest: Forest) -> list[Ints]:
    return [nodes[forest.feature[nodes] != LEAF] for nodes in forest.levels()]


def subtree_sums(forest: Forest, amounts: Ints) -> Ints:
    """For each node, its own amount plus those of all nodes below it."""
    sums = amounts.astype(np.int64)
    for splits in reversed(split_levels(forest)):
        sums[splits] += sums[forest.left[splits]] + sums[forest.right[splits]]
    return sums


def in_preorder(forest: Forest) -> Forest:
    """The reachable nodes, tree after tree, each split followed by its left subtree and then its right."""
    sizes = subtree_sums(forest, np.ones_like(forest.feature))
    place = np.full(len(sizes), LEAF)
    place[forest.roots] = np.cumsum(sizes[forest.roots]) - sizes[forest.roots]
    for splits in split_levels(forest):
        place[forest.left[splits]] = place[splits] + 1
        place[forest.right[splits]] = place[splits] + 1 + sizes[forest.left[splits]]
    reachable = np.flatnonzero(place != LEAF)
    order = np.empty_like(reachable)
    order[place[reachable]] = reachable
    is_leaf = forest.feature[order] == LEAF
    return Forest(
        intercept=forest.intercept,
        roots=place[forest.roots],
        feature=forest.feature[order],
        threshold=np.where(is_leaf, 0.0, forest.threshold[order]),
        left=np.where(is_leaf, LEAF, place[forest.left[order]]),
        right=np.where(is_leaf, LEAF, place[forest.right[order]]),
        missing_left=forest.missing_left[order] & ~is_leaf,
        value=np.where(is_leaf, forest.value[order], 0.0),
        slopes=None if forest.slopes is None else forest.slopes[order],
    )


def merged(forest: Forest) -> Forest:
    """In preorder, with equal sibling leaves as one, and trees of one leaf in the intercept."""
    feature, value = forest.feature.copy(), forest.value.copy()
    for splits in reversed(split_levels(forest)):
        left, right = forest.left[splits], forest.right[splits]
        same = (feature[left] == LEAF) & (feature[right] == LEAF) & (value[left] == value[right])
        feature[splits[same]], value[splits[same]] = LEAF, value[left[same]]
    constant = feature[forest.roots] == LEAF
    intercept = forest.intercept + value[forest.roots[constant]].sum()
    return in_preorder(
        replace(forest, intercept=intercept, roots=forest.roots[~constant], feature=feature, value=value)
    )


def with_small_trees(forest: Forest, max_leaves: int = MAX_LEAVES) -> Forest:
    """Each tree of too many leaves as several, each of which keeps a run of the leaves and is zero elsewhere."""
    large = leaf_counts(forest) > max_leaves
    if not large.any():
        return forest
    pieces = [replace(forest, roots=forest.roots[~large])]
    for root, size in zip(forest.roots[large], 2 * leaf_counts(forest)[large] - 1, strict=True):
        tree = _one_tree(forest, slice(root, root + size))
        run = (np.cumsum(tree.feature == LEAF) - 1) // max_leaves
        pieces += [merged(replace(tree, value=tree.value * (run == n))) for n in range(run[-1] + 1)]
    return in_preorder(joined(pieces))


# The functions below take a forest in preorder.


def _one_tree(forest: Forest, nodes: slice) -> Forest:
    fields: dict[str, Any] = {
        name: getattr(forest, name)[nodes] for name in ("feature", "threshold", "missing_left", "value")
    }
    left, right = (
        np.where(to[nodes] == LEAF, LEAF, to[nodes] - nodes.start) for to in (forest.left, forest.right)
    )
    return Forest(intercept=0.0, roots=np.zeros(1, np.int64), left=left, right=right, **fields)


def node_trees(forest: Forest) -> Ints:
    return np.repeat(np.arange(len(forest.roots)), np.diff(forest.roots, append=len(forest.feature)))


def leaf_counts(forest: Forest) -> Ints:
    return np.asarray((np.diff(forest.roots, append=len(forest.feature)) + 1) // 2, np.int64)


def first_leaves(forest: Forest) -> Ints:
    """Where each tree starts in a list of all the leaves."""
    counts = leaf_counts(forest)
    return np.cumsum(counts) - counts


def leaf_ranges(forest: Forest) -> tuple[Floats, Floats]:
    """Each tree's lowest and highest leaf."""
    leaves, starts = forest.value[forest.feature == LEAF], first_leaves(forest)
    return np.minimum.reduceat(leaves, starts), np.maximum.reduceat(leaves, starts)
