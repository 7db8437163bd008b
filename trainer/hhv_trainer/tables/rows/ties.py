"""Ties between rows, each an array that gives every row the first one like it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hhv_codegen.arrays import Floats, Ints


def first_alike(rows: Floats | Ints) -> Ints:
    """For each row, the index of the first that equals it."""
    _, first, inverse = np.unique(rows.round(9) + 0.0, axis=0, return_index=True, return_inverse=True)
    return first[inverse.ravel()].astype(np.int64)


def first_named_alike(names: pl.Series) -> Ints:
    """The same for text, whatever its case. A row with no name is like no other."""
    first: dict[str, int] = {}
    return np.array(
        [
            first.setdefault(name, row) if name else row
            for row, name in enumerate(names.str.to_lowercase().replace(["-", "?", "n/a"], ""))
        ]
    )


def link(ties: Sequence[Ints]) -> Ints:
    """Number the groups that the ties join up, in the order of their first rows."""
    leader = np.arange(len(ties[0]))
    while True:
        before = leader.copy()
        for tie in ties:
            np.minimum.at(leader, tie, leader.copy())
            leader = leader[tie]
        np.minimum.at(leader, before, leader.copy())
        leader = leader[leader]
        if (leader == before).all():
            return np.unique(leader, return_inverse=True)[1].astype(np.int64)
