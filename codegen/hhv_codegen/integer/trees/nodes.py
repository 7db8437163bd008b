"""Packed trees as whole-byte nodes that a walker jumps through."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np

from hhv_codegen.arrays import Ints
from hhv_codegen.fixed_point.constant_arrays import MAX_TABLE_BYTES, table
from hhv_codegen.integer.trees import costs
from hhv_codegen.integer.trees.packed import PAGE_CODE_BYTES, Bank, Packed, Pages
from hhv_codegen.integer.trees.rearrange import (
    leaf_counts,
    node_trees,
    subtree_sums,
)
from hhv_codegen.model.terms import LEAF

_ESCAPE_CODE_BYTES = 30
_RANK_CODE_BYTES, _KEY_CODE_BYTES = 250, 80


def _field(values: Ints, first: int, count: int) -> Ints:
    """The values in their place in a node. A short field that spans two bytes has its low bits in the second."""
    in_second = first % 8 + count - 8
    if count <= 8 and in_second > 0:
        values = values >> in_second | (values & (1 << in_second) - 1) << count - in_second
    return values << first


class NodeFormat(NamedTuple):
    """From the lowest bit: the number of splits in the left subtree, the page, and the index."""

    pages: Pages
    node_bytes: int
    left_bits: int
    # Some left subtrees do not fit the field. It is then all ones, and two counts follow the node.
    escapes: bool
    # Of the threshold itself, which follows the node if the pages have no index.
    key_bytes: int


@dataclass(frozen=True, eq=False)
class Nodes(Packed):
    """Only splits are stored, in preorder. Counting the splits passed over gives the place of the leaf."""

    template: ClassVar[str] = "nodes"

    @property
    def count_bits(self) -> int:
        return 8 if leaf_counts(self.forest).max() <= 256 else 16

    @property
    def position_bits(self) -> int:
        return 16 if self._leaf_stream_bits.max() <= 0xFFFF else 32

    @cached_property
    def _left_splits(self) -> Ints:
        forest = self.forest
        return np.where(forest.feature == LEAF, 0, (forest.right - forest.left) // 2)

    @cached_property
    def format(self) -> NodeFormat:
        left = np.sort(self._left_splits[self.forest.feature != LEAF])
        ranked = self._page_choices()
        keyed = Pages(0, np.ones_like(ranked[0].counts), ranked[0].directions, False)
        # What ranking costs beyond its pages: its tables, its code and its time.
        ranking = (
            sum(item.avr_bytes for item in self.thresholds)
            + _RANK_CODE_BYTES
            + costs.search_in_table(self.grid.counts).sum() / costs.CYCLES_FOR_A_BYTE
        )
        choices = []
        for pages, node_bytes in product(ranked if self.whole_grid else [*ranked, keyed], (1, 2, 3, 4)):
            left_bits = min(8 * node_bytes - pages.index_bits - pages.page_bits, 8)
            escapes = bool(left[-1] >= min(1 << max(left_bits, 0), 255))
            key_bytes = 0 if pages.index_bits else self.input_type.key_bytes
            largest_tree = leaf_counts(self.forest).max() * (node_bytes + key_bytes + 4 * escapes)
            if left_bits >= escapes and largest_tree <= MAX_TABLE_BYTES:
                long = len(left) - int(np.searchsorted(left, (1 << left_bits) - 1))
                extra = (2 * long + len(self.forest.roots)) * self.count_bits // 8 + _ESCAPE_CODE_BYTES
                size: float = len(left) * (node_bytes + key_bytes) + escapes * extra
                # Fields that do not end on a byte take a little more code, and more time.
                size += _KEY_CODE_BYTES if key_bytes else ranking + pages.cost + 24 * (pages.index_bits < 8)
                choices.append((size, NodeFormat(pages, node_bytes, left_bits, escapes, key_bytes)))
        return min(choices, key=lambda choice: choice[0])[1]

    @property
    def cycles(self) -> float:
        walking = (costs.PACKED_TREE - costs.UNPACKING * bool(self.leaf_bytes)) * len(self.forest.roots)
        if self.format.key_bytes:
            return float(walking + costs.KEY_NODE * self.tests.sum())
        return float(
            walking + costs.RANK_NODE * self.tests.sum() + costs.search_in_table(self.grid.counts).sum()
        )

    @cached_property
    def is_short(self) -> bool:
        most = costs.SHORT_WALK * len(self.grid.inputs)
        return (
            costs.PACKED_TREE * len(self.forest.roots) < most
            and bool(self.format.key_bytes)
            and self.cycles < most
        )

    @property
    def gap_bits(self) -> int:
        """Whether a node that holds its threshold starts its page with the way that NaN goes."""
        return self.pages.directions - 1 if self.format.key_bytes else 0

    @property
    def has_short_fields(self) -> bool:
        """Whether a byte reaches every page or input, as the AVR's assembly needs."""
        return max(self.format.key_bytes, 1) << self.pages.page_bits - self.gap_bits <= 256

    @property
    def has_negative_keys(self) -> bool:
        return bool(self.forest.threshold.min() < 0)

    def _keys(self) -> Ints:
        """A float's key has its high half first, since that nearly always decides."""
        keys = self.input_type.keys(self.forest.threshold)
        if self.input_type.is_integer:
            return keys & 0xFFFFFFFF
        keys -= keys < 0
        return (keys & 0xFFFF) << 16 | keys >> 16 & 0xFFFF

    @property
    def pages(self) -> Pages:
        return self.format.pages

    @cached_property
    def banks(self) -> list[Bank]:
        forest, (pages, node_bytes, left_bits, escapes, key_bytes) = self.forest, self.format
        is_split, left, count = forest.feature != LEAF, self._left_splits, self.count_bits
        field = np.minimum(left, (1 << left_bits) - 1)
        long = is_split & escapes & (field == (1 << left_bits) - 1)
        longs = subtree_sums(forest, long.astype(np.int64))
        is_root = np.zeros_like(is_split)
        is_root[forest.roots] = True
        page, index = self._places()
        gap_bits = self.gap_bits
        node = (
            _field(field, 0, left_bits)
            | _field(page & gap_bits, left_bits, gap_bits)
            | _field(page >> gap_bits, left_bits + gap_bits, pages.page_bits - gap_bits)
            | _field(index, 8 * node_bytes - pages.index_bits, pages.index_bits)
        ) * is_split
        splits = leaf_counts(forest)[node_trees(forest)] - 1
        fields = np.column_stack([splits, longs, node, self._keys(), left, longs[forest.left]])
        bits = np.column_stack(
            [
                is_root * count,
                is_root * escapes * count,
                is_split * 8 * node_bytes,
                is_split * 8 * key_bytes,
                long * count,
                long * count,
            ]
        )

        tree_bytes = np.add.reduceat(bits.sum(axis=1), forest.roots) // 8
        leaf_limit = min((1 << self.position_bits) - 1, 8 * MAX_TABLE_BYTES)
        zero = "ends" if self.leaf_bytes else "narrows the leaves by a bit"
        purpose = f"For each tree: its number of splits, then the splits. A count of 0 {zero}."
        return [
            Bank(
                [
                    table(f"splits{n}", purpose, self._with_marks(trees, fields, bits, count)),
                    self._leaves(n, trees),
                ],
                int(self.leaf_widths[trees.start]),
                int(self.lots[trees.start]),
            )
            for n, trees in enumerate(
                self.runs((tree_bytes, MAX_TABLE_BYTES), (self._leaf_stream_bits, leaf_limit))
            )
        ]

    @property
    def code_bytes(self) -> float:
        return (
            250
            + (_KEY_CODE_BYTES if self.format.key_bytes else _RANK_CODE_BYTES)
            + self._adding_code_bytes
            + 30 * len(self.banks)
            + PAGE_CODE_BYTES * (not self.pages.direct and not self.format.key_bytes)
            + _ESCAPE_CODE_BYTES * self.format.escapes
        )
