"""What each form of trees costs on AVR, from profiles of the benchmark's cases. Other processors rank them alike."""

import numpy as np

from hhv_codegen.arrays import Floats, Ints

# Cycles for a split: in code on a rank; in a table on a rank; in a table with its own threshold.
RANK_BRANCH, RANK_NODE, KEY_NODE = 3, 28, 40
# Cycles for a packed tree beside its splits: finding it, and fetching its leaf.
PACKED_TREE = 85
# The part of that which a leaf of whole bytes saves.
UNPACKING = 45
# Cycles for each input, below which a walk is short.
SHORT_WALK = 900
# The time that a further byte saves by turning a packed tree into code.
CYCLES_FOR_A_BYTE_OF_CODE = 2
# The time that one more byte of a table must save.
CYCLES_FOR_A_BYTE = 20
# Bytes for a split in code, with its leaf, and about what it takes in a table.
RANK_BRANCH_BYTES, NODE_BYTES = 8.6, 3.4


def key_branch(key_bytes: int) -> float:
    """Cycles for a split in code on the input itself. A short input stays in registers."""
    return {1: 3, 2: 4.5, 4: 18}[key_bytes]


def search_in_code(thresholds: Ints, key_bytes: int) -> Floats:
    """Cycles for each input. Its range check has loaded it, but would be quicker without the search."""
    return np.asarray((2 + 1.5 * key_bytes) * np.log2(thresholds + 1) + 4 * key_bytes)


def search_in_table(thresholds: Ints) -> Floats:
    return np.asarray(110 + 30 * np.log2(thresholds + 1))
