"""Trees as tables: what whole-byte nodes and bit streams have in common, and the bit streams.

In both, a split names a page and an index in it. A page is a run of one input's thresholds, short enough that a
rank within it fits a byte. Where NaN may go left, each page comes twice, once for each direction.
Where few splits share a threshold, nodes hold their own: a page is then a whole input, and nothing is ranked.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Ints
from hhv_codegen.fixed_point.constant_arrays import MAX_TABLE_BYTES, ConstantArray, pack_bits, table
from hhv_codegen.fixed_point.formulas import real
from hhv_codegen.integer.trees import costs
from hhv_codegen.integer.trees.base import Walk, value_bytes
from hhv_codegen.integer.trees.ranks import threshold_tables
from hhv_codegen.integer.trees.rearrange import (
    first_leaves,
    in_preorder,
    leaf_counts,
    leaf_ranges,
)
from hhv_codegen.model.terms import LEAF, Forest

# A reader takes a whole window of bytes around a field, so a stream ends with some to spare.
_WINDOW_BYTES = (2, 3, 4, 8)
PAGE_CODE_BYTES = 70


class Pages(NamedTuple):
    index_bits: int
    # For each input, in order.
    counts: Ints
    directions: int
    # Every input is one page, so the ranks themselves are the pages.
    direct: bool

    @property
    def size(self) -> int:
        return min(1 << self.index_bits, 255)

    @property
    def total(self) -> int:
        return len(self.counts) if self.direct else int(self.counts.sum()) * self.directions

    @property
    def page_bits(self) -> int:
        return (self.total - 1).bit_length()

    @property
    def count_bytes(self) -> int:
        return value_bytes(self.counts)

    @property
    def cost(self) -> int:
        """Bytes of code, and of stack, which is worth at least as much."""
        return self.total + (0 if self.direct else PAGE_CODE_BYTES + len(self.counts))


class Bank(NamedTuple):
    """Trees that one call of the walker sums, from the widest leaves to the narrowest."""

    tables: list[ConstantArray]
    leaf_bits: int
    lot: int


def widest_first(forest: Forest) -> Forest:
    return in_preorder(replace(forest, roots=forest.roots[np.argsort(-leaf_bits(forest), kind="stable")]))


def leaf_bits(forest: Forest) -> Ints:
    return np.frexp(leaf_ranges(forest)[1])[1].astype(np.int64)


@dataclass(frozen=True, eq=False)
class Packed(Walk):
    """Each lot is sorted by `widest_first`."""

    @property
    def pages(self) -> Pages:
        raise NotImplementedError

    @property
    def banks(self) -> list[Bank]:
        raise NotImplementedError

    @cached_property
    def thresholds(self) -> list[ConstantArray]:
        return threshold_tables(self.grid, self.input_type)

    @cached_property
    def tables(self) -> list[ConstantArray]:
        ranked = bool(self.pages.index_bits)
        tables = [
            *(self.thresholds if ranked else ()),
            *(item for bank in self.banks for item in bank.tables),
        ]
        tables += map(self._row_table, np.unique(self.lots).tolist() if self.rows else ())
        if ranked and not self.pages.direct:
            counts = pack_bits(self.pages.counts, 8 * self.pages.count_bytes)
            tables.append(table("page_counts", "How many pages each input has.", counts))
        return tables

    @property
    def stack_bytes(self) -> int:
        ranks = self.rank_array_bytes + self.pages.total * (not self.pages.direct)
        return ranks * bool(self.pages.index_bits) + 4 * len(self.sums) * bool(self.rows)

    @cached_property
    def sum_type(self) -> str:
        if self.whole_grid:
            return super().sum_type
        largest = np.maximum.reduceat(self.node_values, self.forest.roots).sum(axis=0)
        return {1: "uint8_t", 2: "uint16_t", 3: "u24_t"}.get(value_bytes(largest), "uint32_t")

    @property
    def value_bytes(self) -> int:
        return max(map(value_bytes, self.rows))

    @property
    def _adding_code_bytes(self) -> int:
        return 45 * (len(self.sums) - 1) + 100 * bool(self.rows)

    def _row_table(self, lot: int) -> ConstantArray:
        rows, size = self.rows[lot], self.value_bytes
        notes = (", ".join(map(real, row)) for row in rows * self.leaf_steps)
        purpose = f"For each kind of leaf: what it adds to each sum, in {size} bytes, the lowest first."
        return table(
            f"leaf_rows{lot}",
            purpose,
            pack_bits(rows.ravel(), 8 * size).reshape(len(rows), -1),
            row_notes=notes,
        )

    @cached_property
    def leaf_bytes(self) -> int:
        """Unless 0, every leaf takes this many whole bytes, where that buys more speed than branching code would."""
        bits = leaf_bits(self.forest)
        size = -(-int(bits.max()) // 8)
        further = leaf_counts(self.forest) @ (size - bits / 8)
        pays = costs.UNPACKING * len(bits) > costs.CYCLES_FOR_A_BYTE_OF_CODE * further
        return size if self.whole_grid and pays else 0

    @cached_property
    def leaf_widths(self) -> Ints:
        """For each tree, in bits."""
        return np.maximum(leaf_bits(self.forest), 8 * self.leaf_bytes)

    @property
    def widest_field(self) -> int:
        return int(self.leaf_widths.max())

    @property
    def window_bytes(self) -> int:
        return next(size for size in _WINDOW_BYTES if self.widest_field + 7 <= 8 * size)

    @cached_property
    def _leaf_stream_bits(self) -> Ints:
        return leaf_counts(self.forest) * self.leaf_widths

    def _page_choices(self) -> list[Pages]:
        directions = 1 + bool(self.missing_left.any())
        thresholds = np.zeros(max(self.grid.inputs) + 1, np.int64)
        thresholds[self.grid.inputs] = self.grid.counts
        choices = []
        for index_bits in range(8, 0, -1):
            counts = -(-thresholds // min(1 << index_bits, 255))
            choices.append(Pages(index_bits, counts, directions, False))
            if directions == 1 and counts.max() == 1:
                choices.append(Pages(index_bits, counts, directions, True))
        return choices

    def _places(self) -> tuple[Ints, Ints]:
        """Each node's page, and its index in that page."""
        pages, feature = self.pages, self.forest.feature
        if not pages.index_bits:
            return feature * pages.directions + self.missing_left, np.zeros_like(feature)
        if pages.direct:
            return feature, self.grid.index
        page, index = np.divmod(self.grid.index, pages.size)
        first = np.cumsum(pages.counts) - pages.counts
        return (first[feature] + page) * pages.directions + self.missing_left, index

    def _stream(self, name: str, purpose: str, values: Ints, bits: Ints | int) -> ConstantArray:
        return table(name, purpose, np.append(pack_bits(values, bits), [0] * (self.window_bytes - 1)))

    def _leaves(self, number: int, trees: slice) -> ConstantArray:
        counts, start = leaf_counts(self.forest)[trees], first_leaves(self.forest)[trees.start]
        values = self.forest.value[self.forest.feature == LEAF][start : start + counts.sum()].astype(np.int64)
        bits = np.repeat(self.leaf_widths[trees], counts)
        return self._stream(
            f"leaves{number}", "The leaves, left to right, in as many bits as each tree needs.", values, bits
        )

    def _nodes_of(self, trees: slice) -> slice:
        ends = np.append(self.forest.roots, len(self.forest.feature))
        return slice(ends[trees.start], ends[trees.stop])

    def _with_marks(self, trees: slice, fields: Ints, bits: Ints, mark_bits: int) -> Ints:
        """The nodes' fields as bytes, with a zero mark each time the leaves narrow by a bit, down to none."""
        nodes = self._nodes_of(trees)
        widths = self.leaf_widths[trees] // (8 * self.leaf_bytes or 1)
        after_tree = np.append(self.forest.roots[trees][1:], nodes.stop) - nodes.start
        places = np.repeat(after_tree * fields.shape[1], -np.diff(widths, append=0))
        return pack_bits(
            np.insert(fields[nodes].ravel(), places, 0), np.insert(bits[nodes].ravel(), places, mark_bits)
        )


@dataclass(frozen=True, eq=False)
class Bits(Packed):
    """A bit for each node says whether it is a split. The walker scans them all, and reads the tests on its path."""

    template: ClassVar[str] = "bits"
    position_bits: ClassVar[int] = 32

    @cached_property
    def pages(self) -> Pages:
        splits = np.count_nonzero(self.forest.feature != LEAF)
        return min(
            self._page_choices(),
            key=lambda pages: splits * (pages.index_bits + pages.page_bits) / 8 + pages.cost,
        )

    @property
    def test_bits(self) -> int:
        return self.pages.index_bits + self.pages.page_bits

    @property
    def widest_field(self) -> int:
        return max(super().widest_field, self.test_bits)

    @cached_property
    def banks(self) -> list[Bank]:
        is_split = self.forest.feature != LEAF
        page, index = self._places()
        tests, shape = page << self.pages.index_bits | index, is_split.astype(np.int64)[:, None]
        limit = 8 * MAX_TABLE_BYTES
        pieces = self.runs(
            (leaf_counts(self.forest) * max(self.test_bits, 2), limit), (self._leaf_stream_bits, limit)
        )
        purpose = "A bit for each node in preorder, set for a split. A tree of one leaf narrows the leaves by a bit."
        banks = []
        for n, trees in enumerate(pieces):
            nodes = self._nodes_of(trees)
            tables = [
                table(f"shapes{n}", purpose, self._with_marks(trees, shape, np.ones_like(shape), 1)),
                self._stream(
                    f"tests{n}", "Each split's page and index.", tests[nodes][is_split[nodes]], self.test_bits
                ),
                self._leaves(n, trees),
            ]
            banks.append(Bank(tables, int(self.leaf_widths[trees.start]), int(self.lots[trees.start])))
        return banks

    @property
    def code_bytes(self) -> float:
        return (
            750 + self._adding_code_bytes + 40 * len(self.banks) + PAGE_CODE_BYTES * (not self.pages.direct)
        )
