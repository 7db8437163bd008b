"""Telling whether a model was trained on a row, from a Bloom filter that does not hold the rows.

Each row sets a few bits. One row in a hundred that was never seen finds its bits set too, and there are billions
of possible analyses, so the filter cannot be turned back into the table.
"""

import base64
import binascii

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hhv_codegen.arrays import Bools, Floats
from hhv_codegen.model.model import Model

# In a model's provenance.
KEY = "row_filter"
_BITS_PER_ROW, _HASHES = 10, 7
_MIN_BYTES = 32
_FALSE_MATCHES = 0.012


def _positions(x: Floats, y: Floats, bits: int) -> NDArray[np.uint64]:
    # Twelve bits of each number stay the same however the table was saved.
    rounded = (np.column_stack([x, y]) + 0.0).astype(np.float32).view(np.uint32).astype(
        np.uint64
    ) + 0x400 >> 11
    state = np.tile(np.arange(1, _HASHES + 1, dtype=np.uint64), (len(y), 1))
    for column in rounded.T:
        # SplitMix64's mixing.
        state = (state + column[:, None]) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        state ^= state >> 31
    return state % np.uint64(bits)


def row_filter(x: Floats, y: Floats) -> str:
    bits = np.zeros(8 * max(_MIN_BYTES, len(y) * _BITS_PER_ROW // 8), bool)
    bits[_positions(x, y, len(bits))] = True
    return base64.b64encode(np.packbits(bits).tobytes()).decode()


def seen_rows(model: Model, x: Floats, y: Floats) -> Bools:
    """The rows that the model was trained on. None are, unless more of them match than chance explains."""
    try:
        bits = np.unpackbits(np.frombuffer(base64.b64decode(str(model.provenance.get(KEY, ""))), np.uint8))
    except (binascii.Error, ValueError):
        bits = np.zeros(0, np.uint8)
    if not len(bits):
        # A file of release 0.1.0 has only the means, which tell the whole table.
        means = model.provenance.get("input_means")
        whole = len(y) == model.metrics.get("rows") and means and np.allclose(means, x.mean(axis=0), 1e-6, 0)
        return np.full(len(y), bool(whole))
    matches = np.asarray(bits[_positions(x, y, len(bits))].all(axis=1))
    distinct = len(np.unique(np.column_stack([x, y])[matches], axis=0))
    by_chance = not distinct or special.bdtrc(distinct - 1, len(y), _FALSE_MATCHES) > 1e-3
    return matches & (not by_chance)
