"""Splits on sets of values, such as categories, rewritten as splits on thresholds."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from itertools import pairwise
from math import inf, nextafter
from typing import NamedTuple

import numpy as np

from hhv_codegen.errors import InputError
from hhv_codegen.importers.imported_terms import unsupported
from hhv_codegen.importers.join_trees import Tree
from hhv_codegen.model.terms import LEAF

MAX_NODES = 50_000


class Regions(NamedTuple):
    """The side changes just above each edge. Values up to the first edge go left if `starts_left`."""

    edges: list[float]
    starts_left: bool


class _Span(NamedTuple):
    """The values of one input that can reach a node: low < x <= high, and perhaps NaN."""

    low: float = -inf
    high: float = inf
    has_nan: bool = True


def exactly(values: Iterable[float], go_left: bool) -> Regions:
    """These values take one side, and all others the other."""
    return _regions([(nextafter(value, -inf), value) for value in map(float, values)], go_left)


def truncated(codes: Iterable[int], go_left: bool, from_zero: bool) -> Regions:
    """For a library that drops a value's fraction. `from_zero` keeps values between -1 and 0 out of code 0."""
    spans = [
        (nextafter(code, -inf) if code or from_zero else -1.0, nextafter(code + 1, -inf)) for code in codes
    ]
    return _regions(spans, go_left)


def _regions(spans: list[tuple[float, float]], go_left: bool) -> Regions:
    edges: set[float] = set()
    for span in set(spans):
        edges ^= set(span)
    return Regions(sorted(edges), not go_left)


def without_sets(tree: Tree, sets: Mapping[int, Regions]) -> Tree:
    """The tree in which each node of `sets` tests its regions. What follows such a node is repeated in each."""
    if not sets:
        return tree
    feature, left, right = tree.feature.tolist(), tree.left.tolist(), tree.right.tolist()
    threshold, missing_left = tree.threshold.tolist(), tree.missing_left.astype(bool).tolist()
    children = [child for node, first in enumerate(left) if first >= 0 for child in (first, right[node])]
    if any(a == b for a, b in pairwise(sorted([0, *children]))) or not 0 < min(children) <= max(
        children
    ) < len(left):
        raise InputError("The model is damaged: its nodes do not form trees.")

    made = []
    pending: list[tuple[int, dict[int, _Span]]] = [(0, {})]
    for node, spans in pending:
        while left[node] >= 0:
            span = spans.get(feature[node], _Span())
            regions = sets.get(node) or Regions([threshold[node]], True)
            division = _divide(regions, missing_left[node], span)
            if not isinstance(division, bool):
                edge, nan_left = division
                made.append((node, edge, len(pending), len(pending) + 1, nan_left))
                pending += [
                    (node, spans | {feature[node]: part})
                    for part in (
                        _Span(span.low, min(edge, span.high), span.has_nan and nan_left),
                        _Span(edge, span.high, span.has_nan and not nan_left),
                    )
                ]
                break
            node = left[node] if division else right[node]
        else:
            made.append((node, 0.0, LEAF, LEAF, False))
        if len(pending) > MAX_NODES:
            raise too_many_categories()
    origin, edges, lefts, rights, nans = map(np.array, zip(*made, strict=True))
    slopes = None if tree.slopes is None else tree.slopes[origin]
    return Tree(tree.feature[origin], edges, lefts, rights, nans, tree.value[origin], slopes)


def too_many_categories() -> InputError:
    return unsupported(
        "these categorical splits",
        f"as tests of thresholds, one tree takes more than {MAX_NODES:,} nodes. Use fewer categories, "
        "shallower trees, or plain numbers",
    )


def _divide(regions: Regions, nan_left: bool, span: _Span) -> bool | tuple[float, bool]:
    """Whether all of the span goes left, or else a threshold that divides it and whether NaN goes below that."""
    if span.low >= span.high:
        return nan_left
    first, end = bisect_right(regions.edges, span.low), bisect_left(regions.edges, span.high)
    starts_left = regions.starts_left != bool(first % 2)
    if first < end:
        middle = (first + end) // 2
        # NaN stays with a neighbour that goes its way, and so needs no test of its own.
        return regions.edges[middle], nan_left == (regions.starts_left != bool(middle % 2))
    return (inf, False) if span.has_nan and nan_left != starts_left else starts_left
