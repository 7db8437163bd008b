"""Rows that are determinations of one sample, told by their names or by their numbers."""

import re

import numpy as np
import polars as pl

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer.tables.rows.ties import first_named_alike, link

# More rows than this are one sample only if their numbers agree.
_MAX_REPLICATES = 6
# Distances are root mean squares of differences, each in its column's standard deviations.
_ALIKE = 0.35
# Replicates are this many times nearer to each other than to any other row.
_APART = 2.5
# How likely it may be that a table with no replicates seems to have some.
_CHANCE = 0.05
_ADJACENT = 2
_NEIGHBOURS = 9
_MAX_DIRECTIONS = 8
_REPLICATED_SHARE = 0.4

_REPEAT = r"(?:rep(?:l|licate|eat)?|dup(?:l|licate|lo)?|run|det|trial|wdh|bis)"
_SUFFIX = re.compile(
    rf"""(?ix) ^(.+?) (?:
        (?:[\s_\-/.,(]+ | (?<=\d)) {_REPEAT} [\s_\-.#]* \w{{0,2}} \)?  # S1 rep 2, S1dup
        | (?<=\d) (?:r\d | [a-z] | ['*]+)  # S1r2, S1a, S1'
        | [\s_\-/.,(\#]+ (?:r?\d\d? | [a-z] | i{{2,3}} | iv) \)?  # S1-2, S1 (b), S1/II
    )$"""
)


def standardised(numbers: Floats) -> Floats:
    varying = numbers[:, np.ptp(numbers, axis=0) > 0]
    z: Floats = (varying - varying.mean(axis=0)) / varying.std(axis=0) / np.sqrt(max(varying.shape[1], 1))
    return z


def by_name(names: pl.Series, numbers: Floats) -> Ints:
    """For each row, the first whose name differs at most by a replicate's mark, as S1a does from S1b."""
    stems = [found[1] if (found := _SUFFIX.match(name)) else name for name in names]
    tie, z = first_named_alike(pl.Series(stems, dtype=pl.String)), standardised(numbers)
    # "Coal-1" to "Coal-40" are a series.
    sizes = np.bincount(tie)[tie]
    spread = np.sqrt(np.bincount(tie, np.sum((z - z[tie]) ** 2, axis=1))[tie] / sizes)
    return np.where((sizes <= _MAX_REPLICATES) | (spread < _ALIKE), tie, np.arange(len(tie)))


def by_numbers(numbers: Floats) -> Ints:
    """For each row, the first of those that are much nearer to it than the table's other rows are."""
    from scipy.spatial import KDTree

    z, rows = standardised(numbers), np.arange(len(numbers))
    if len(z) <= _NEIGHBOURS or z.shape[1] < 3:
        return rows
    if z.shape[1] > _MAX_DIRECTIONS and len(z) > 2_000:
        z = z @ np.linalg.eigh(z.T @ z)[1][:, -_MAX_DIRECTIONS:]
    distance, neighbour = (part[:, 1:] for part in KDTree(z).query(z, _NEIGHBOURS + 1, eps=0.3))
    gaps = np.where(distance[:, :-1] < _ALIKE, distance[:, 1:] / np.maximum(distance[:, :-1], 1e-3), 0)
    last, gap = gaps.argmax(axis=1), gaps.max(axis=1)
    reach = distance[rows, last]

    def within(limit: Floats) -> Ints:
        first = link(list(np.where(distance <= limit[:, None], neighbour, rows[:, None]).T))
        tie: Ints = np.unique(first, return_index=True)[1][first]
        return tie

    if np.mean(gap > _APART) > _REPLICATED_SHARE:
        # Most rows show how closely this lab repeats, which also finds the replicates in a crowd.
        repeatability = np.quantile(reach[gap > _APART], 0.9)
        for least in (repeatability, repeatability / 2, 0.0):
            tie = within(np.maximum(np.where(gap > _APART, reach, 0), least))
            if np.bincount(tie).max() <= max(2 * _NEIGHBOURS, len(z) / 10):
                return tie
    # Among scattered rows, a gap this wide has the chance gap ** -dimensions.
    ratios = np.log(np.maximum(distance[:, 7], 1e-9) / np.maximum(distance[:, 3], 1e-9))
    dimensions = min(np.log(2) / max(ratios.mean(), 1e-9), z.shape[1])
    adjacent = np.abs(neighbour[:, 0] - rows) <= _ADJACENT
    odds = np.where(adjacent, 2 * _ADJACENT, len(z)) / _CHANCE
    sure = (gap > _APART) & (gap**dimensions > odds)
    return within(np.where(sure, reach, 0))
