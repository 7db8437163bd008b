"""Checks of whole columns: one that copies another, and one that is computed from the target."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from hhv_codegen.arrays import Floats, Ints

_ROWS_ENOUGH = 2_000
_SHORTEST_COPY = 6


def copies(columns: Mapping[int, Floats]) -> Iterator[tuple[int, int, Ints]]:
    """Pairs of columns, with the rows in which they are equal for longer than chance allows."""
    for (one, first), (other, second) in combinations(columns.items(), 2):
        equal = first == second
        if equal.sum() < _SHORTEST_COPY:
            continue
        rows = np.flatnonzero(equal)
        if len(rows) < np.isfinite(first + second).sum():
            rows = max(np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1), key=len)
        if len(np.unique(first[rows])) >= _SHORTEST_COPY - 1 and len(rows) >= _SHORTEST_COPY:
            yield one, other, rows


def _typical_miss(design: Floats, y: Floats) -> float:
    """The median residual of least squares, refitted to the closer rows so that bad ones do not count."""
    design = design / np.maximum(np.abs(design).max(axis=0), 1e-300)
    rows = np.ones(len(y), bool)
    for _ in range(6):
        miss = np.abs(design @ np.linalg.lstsq(design[rows], y[rows])[0] - y)
        rows = miss <= np.quantile(miss, 0.7)
    return float(np.median(miss))


def _complete(*columns: Floats) -> list[Floats]:
    rows = np.flatnonzero(np.isfinite(np.sum(columns, axis=0)))
    return [column[rows[:: len(rows) // _ROWS_ENOUGH + 1]] for column in columns]


def rescales(column: Floats, target: Floats) -> bool:
    """Whether the column is the target in another unit, to within rounding."""
    column, target = _complete(column, target)
    if len(np.unique(target)) < 8:
        return False
    return _typical_miss(np.column_stack([np.ones(len(target)), column]), target) < 2e-3 * float(target.std())


def derives_from(column: Floats, target: Floats, parts: list[Floats]) -> bool:
    """Whether the column is the target times a linear function of ash, moisture and the like.

    It must give the target much more closely than the analysis does, and than any calorimeter repeats.
    """
    column, target, *parts = _complete(column, target, *parts)
    if len(target) < 8 * (len(parts) + 1):
        return False
    plain = np.column_stack([np.ones(len(target)), *parts])
    miss = _typical_miss(np.column_stack([plain, plain * column[:, None]]), target)
    return miss < min(3e-3 * float(np.median(target)), _typical_miss(plain, target) / 5)
