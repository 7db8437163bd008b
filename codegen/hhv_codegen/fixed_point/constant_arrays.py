"""Constant arrays of the generated C."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Ints

# avr-gcc allows no array of 32,768 bytes; the rest is room for padding.
MAX_TABLE_BYTES = 32_700
# Nobody reads more real values than this in one table.
MAX_NOTED_VALUES = 4000


@dataclass(frozen=True, eq=False)
class ConstantArray:
    name: str
    purpose: str
    c_type: str
    # On AVR. Other processors keep a 3-byte element in 4.
    element_bytes: int
    values: Ints
    per_line: int
    # Real values, each by the place of the first element that it explains.
    notes: Mapping[int, str]

    @property
    def avr_bytes(self) -> int:
        return len(self.values) * self.element_bytes

    @property
    def wide_bytes(self) -> int:
        return len(self.values) * (4 if self.element_bytes == 3 else self.element_bytes)

    @property
    def byte_sum(self) -> int:
        return int(np.ascontiguousarray(self.values).view(np.uint8).sum())

    def passages(self) -> Iterator[tuple[str, list[str]]]:
        """Each note, and the lines of the elements that it explains."""
        digits = 2 * self.element_bytes
        texts = [f"0x{value:0{digits}X}," for value in self.values.tolist()]
        for start, stop in pairwise(sorted({0, *self.notes, len(texts)})):
            starts = range(start, stop, self.per_line)
            yield (
                self.notes.get(start, ""),
                [" ".join(texts[at : min(at + self.per_line, stop)]) for at in starts],
            )


def table(
    name: str,
    purpose: str,
    values: ArrayLike,
    c_type: str = "uint8_t",
    element_bytes: int = 1,
    row_notes: Iterable[str] = (),
) -> ConstantArray:
    """A table of the values modulo the element's size. A matrix keeps short rows on lines of their own."""
    matrix = np.asarray(values, np.int64) % (1 << 8 * element_bytes)
    row_length = matrix.shape[-1] if matrix.ndim > 1 else 1
    max_per_line = 96 // (2 * element_bytes + 4)
    per_line = min(row_length, max_per_line) if matrix.ndim > 1 else max_per_line
    places = range(0, matrix.size, row_length) if matrix.size <= MAX_NOTED_VALUES else ()
    notes = dict(zip(places, row_notes, strict=False))
    return ConstantArray(name, purpose, c_type, element_bytes, matrix.ravel(), per_line, notes)


def runs(*limited: tuple[ArrayLike, int]) -> Sequence[slice]:
    """Consecutive items in runs that keep each (item sizes, limit) pair within its limit. No run is empty."""
    ends = [(np.concatenate([[0], np.cumsum(sizes)]), limit) for sizes, limit in limited]
    cuts = [0]
    while cuts[-1] < len(ends[0][0]) - 1:
        stop = min(int(np.searchsorted(end, end[cuts[-1]] + limit, "right")) - 1 for end, limit in ends)
        cuts.append(max(stop, cuts[-1] + 1))
    return [slice(start, stop) for start, stop in pairwise(cuts)]


def banks(rows: Ints, element_bytes: int) -> list[Ints]:
    """The rows of a matrix, in pieces that each fit one table."""
    return [rows[run] for run in runs((np.full(len(rows), rows.shape[1] * element_bytes), MAX_TABLE_BYTES))]


def pack_bits(values: ArrayLike, widths: ArrayLike) -> Ints:
    """The bytes of a stream of fields, least significant bit first."""
    fields, sizes = np.broadcast_arrays(np.asarray(values, "<u4"), np.asarray(widths))
    bits = np.unpackbits(np.ascontiguousarray(fields).view(np.uint8), bitorder="little").reshape(-1, 32)
    return np.packbits(bits[np.arange(32) < sizes.reshape(-1, 1)], bitorder="little").astype(np.int64)


def bank_ranges(pieces: Iterable[Ints]) -> list[range]:
    """Which rows of the whole matrix each of its banks holds."""
    return [range(start, stop) for start, stop in pairwise([0, *accumulate(map(len, pieces))])]
