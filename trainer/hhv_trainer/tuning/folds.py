"""Seeded splits that keep each group of rows on one side."""

import numpy as np

from hhv_codegen.arrays import Ints
from hhv_codegen.errors import InputError

# The rows to fit, and the rows to score.
Split = tuple[Ints, Ints]


_MAX_SEED = 2**31 - 2


def require_seed(seed: int) -> None:
    if not 0 <= seed <= _MAX_SEED:
        raise InputError(f"The seed must be from 0 to {_MAX_SEED}.")


def split_by_shares(groups: Ints, shares: tuple[float, ...], seed: int) -> list[Ints]:
    """Row indices of parts that come near `shares` of the rows. No part is empty."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < len(shares):
        raise InputError(
            f"The rows form {len(sizes)} independent samples or groups, and the split needs {len(shares)}."
        )
    order = np.random.default_rng(seed).permutation(len(sizes))
    # Large groups go first, so that the small ones can even the parts out.
    is_large = sizes[order] > len(groups) * min(shares) / sum(shares) / 4
    order = order[np.argsort(~is_large, kind="stable")]
    filled = np.zeros(len(shares))
    part_of_group = np.empty(len(sizes), np.int64)
    for group in order:
        part = part_of_group[group] = np.argmin(filled)
        filled[part] += sizes[group] / shares[part]
    return [np.flatnonzero(part_of_group[group_of_row] == part) for part in range(len(shares))]


def hold_out(groups: Ints, share: float, seed: int) -> Split:
    kept, held = split_by_shares(groups, (1 - share, share), seed)
    return kept, held


def folds(groups: Ints, count: int, seed: int) -> list[Split]:
    """`count` folds, or one for each group where there are fewer groups."""
    count = max(2, min(count, len(np.unique(groups))))
    rows = np.arange(len(groups))
    return [(np.delete(rows, held), held) for held in split_by_shares(groups, (1.0,) * count, seed)]
