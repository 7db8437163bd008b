"""Finding each input's rank among its thresholds: by branching code, or by a search in compact tables."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.fixed_point.constant_arrays import (
    MAX_NOTED_VALUES,
    MAX_TABLE_BYTES,
    ConstantArray,
    bank_ranges,
    pack_bits,
    runs,
    table,
)
from hhv_codegen.fixed_point.formulas import exact
from hhv_codegen.fixed_point.input_types import InputType
from hhv_codegen.integer.trees.nested_ifs import with_leeway
from hhv_codegen.integer.trees.threshold_grid import ThresholdGrid

_MAX_IN_GROUP = 255


def input_index_bytes(grid: ThresholdGrid) -> int:
    return 1 if max(grid.inputs) < 255 else 2


def threshold_tables(grid: ThresholdGrid, input_type: InputType) -> list[ConstantArray]:
    """An input's thresholds that share a top byte form a group, so each takes three bytes and stays exact."""
    lists, listed = [], []
    for j, thresholds in zip(grid.inputs, grid.thresholds, strict=True):
        groups = list(_groups(thresholds, input_type))
        for run in runs(([len(group) for group in groups], MAX_TABLE_BYTES)):
            length = input_index_bytes(grid) + 3 + sum(map(len, groups[run]))
            start = pack_bits([j + 1, length], [8 * input_index_bytes(grid), 16])
            lists.append(np.concatenate([start, *groups[run], [0]]))
            listed.append((j, thresholds))
    purpose = (
        "For each input: its number from 1, its bytes, then groups (count, top byte, keys' rests). 0 ends."
    )
    banks, end = runs(([len(item) for item in lists], MAX_TABLE_BYTES)), [0] * input_index_bytes(grid)
    tables = []
    for n, bank in enumerate(banks):
        notes = {}
        if grid.counts.sum() <= MAX_NOTED_VALUES:
            for places, (j, thresholds) in zip(bank_ranges(lists[bank]), listed[bank], strict=True):
                notes[places.start] = f"x[{j}]: {', '.join(map(exact, thresholds))}"
        tables.append(
            replace(table(f"thresholds{n}", purpose, np.concatenate([*lists[bank], end])), notes=notes)
        )
    return tables


def _by_top_byte(thresholds: Floats, input_type: InputType) -> list[Ints]:
    keys = input_type.keys(thresholds) - input_type.lowest_key
    return np.split(keys, np.flatnonzero(np.diff(keys >> 24)) + 1)


def has_long_groups(grid: ThresholdGrid, input_type: InputType) -> bool:
    return any(
        len(keys) > _MAX_IN_GROUP for item in grid.thresholds for keys in _by_top_byte(item, input_type)
    )


def _groups(thresholds: Floats, input_type: InputType) -> Iterator[Ints]:
    rest_bits = 8 * min(input_type.key_bytes, 3)
    for same_top in _by_top_byte(thresholds, input_type):
        for start in range(0, len(same_top), _MAX_IN_GROUP):
            group = same_top[start : start + _MAX_IN_GROUP]
            yield pack_bits([len(group), group[0] >> 24, *group], [8, 8, *[rest_bits] * len(group)])


def search_lines(thresholds: Floats, input_type: InputType, found: Callable[[int], str]) -> Iterator[str]:
    """A binary search of `key`, unrolled into branches that end in `found(rank)`."""
    keys = input_type.keys(thresholds).tolist()

    def between(low: int, high: int, indent: str) -> Iterator[str]:
        if low == high:
            yield indent + found(low)
            return
        middle = (low + high) // 2
        yield f"{indent}if (key <= {input_type.literal(keys[middle])} /* {exact(thresholds[middle])} */) {{"
        yield from between(low, middle, indent + "  ")
        yield indent + "} else {"
        yield from between(middle + 1, high, indent + "  ")
        yield indent + "}"

    return with_leeway(between(0, len(keys), ""))
