"""Making one part of the trees of all sums, so that they share the ranks and the code that walks them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Ints
from hhv_codegen.fixed_point.constant_arrays import MAX_TABLE_BYTES, runs
from hhv_codegen.integer.layouts import Layout
from hhv_codegen.integer.trees.base import value_bytes
from hhv_codegen.integer.trees.branches import Branches
from hhv_codegen.integer.trees.nodes import Nodes
from hhv_codegen.integer.trees.packed import Bits, widest_first
from hhv_codegen.integer.trees.rearrange import (
    MAX_LEAVES,
    in_preorder,
    joined,
    leaf_counts,
    merged,
    with_small_trees,
)
from hhv_codegen.integer.trees.round_leaves import IntegerLeaves
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import Forest


def lay_out(
    rounded: Mapping[int, IntegerLeaves],
    same_trees: bool,
    scales: Ints,
    model: Model,
    layout: Layout,
) -> Branches | Nodes | Bits:
    """`rounded` has the leaves of each sum that has trees, and `scales` the scale of every total."""
    forests = [leaves.forest for leaves in rounded.values()]
    factors = [1] * len(forests)
    if same_trees and len(forests) > 1:
        # Where each leaf is wholly of one class, this leaves a count of votes.
        factors = [int(np.gcd.reduce(forest.value.astype(np.int64))) for forest in forests]
        forests = [
            replace(item, value=item.value / factor) for item, factor in zip(forests, factors, strict=True)
        ]
        lots, rows = zip(*_with_rows(forests), strict=True)
    else:
        lots, rows = tuple(with_small_trees(merged(forest)) for forest in forests), ()
    if layout.trees != "branches":
        lots = tuple(map(widest_first, lots))
    common: dict[str, Any] = {
        "forest": joined(lots),
        "lots": np.repeat(np.arange(len(lots)), [len(lot.roots) for lot in lots]),
        "rows": rows,
        "whole_grid": None,
        "accepts_missing": model.accepts_missing,
        "input_type": model.input_type,
        "sums": tuple(rounded),
        "factors": tuple(factors),
        "shifts": tuple(int(scales[k]) - leaves.scale for k, leaves in rounded.items()),
        "errors": np.array([leaves.error for leaves in rounded.values()]),
        "leaf_steps": tuple(
            factor * 2.0**-item.scale for factor, item in zip(factors, rounded.values(), strict=True)
        ),
    }
    if layout.trees == "branches":
        return Branches(**common, unrolled=layout.unrolled)
    return (Nodes if layout.trees == "nodes" else Bits)(**common)


def _with_rows(forests: list[Forest]) -> Iterator[tuple[Forest, Ints]]:
    """The trees that the forests share, in lots whose different leaves fit one table, each with that table."""
    values = np.column_stack([forest.value for forest in forests]).astype(np.int64)
    max_rows = max(MAX_TABLE_BYTES // (len(forests) * value_bytes(values)), 3)
    forest, rows = _numbered(forests[0], values)
    forest = with_small_trees(merged(forest), min(MAX_LEAVES, max_rows - 1))
    for trees in runs((leaf_counts(forest), max_rows - 1)) if len(rows) > max_rows else [slice(None)]:
        lot = in_preorder(replace(forest, roots=forest.roots[trees]))
        yield _numbered(lot, rows[lot.value.astype(np.int64)])


def _numbered(forest: Forest, values: Ints) -> tuple[Forest, Ints]:
    """Each leaf as the number of its row. A split's values are zeros, so row 0 adds nothing."""
    rows, numbers = np.unique(values, axis=0, return_inverse=True)
    return replace(forest, value=numbers.ravel().astype(np.float64)), rows
