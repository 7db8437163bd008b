"""A model's errors for each supplier, or for each month."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from hhv_codegen.arrays import Floats, Ints

_CHANCE = 0.01
# Parts differ enough to matter if a bias for each would take a tenth off the scatter.
_WORTHWHILE = 0.9


@dataclass(frozen=True)
class Part:
    name: str
    rows: int
    bias: float
    rmse: float


@dataclass(frozen=True)
class Breakdown:
    # The column's header, or "month".
    by: str
    parts: tuple[Part, ...]
    # Whether the biases are further apart than chance explains.
    differs: bool

    @property
    def extremes(self) -> tuple[Part, Part]:
        """The parts with the lowest and the highest bias, leaving out single rows where that is possible."""
        several = [part for part in self.parts if part.rows > 1]
        ranked = sorted(several if len(several) > 1 else self.parts, key=lambda part: part.bias)
        return ranked[0], ranked[-1]


def break_down(by: str, names: Sequence[str], errors: Floats, samples: Ints) -> Breakdown | None:
    """None unless the names divide the rows. A row with no name is in no part. Replicates share a sample."""
    named = [row for row, name in enumerate(names) if name]
    folded = [names[row].casefold() for row in named]
    _, first, part, rows = np.unique(folded, return_index=True, return_inverse=True, return_counts=True)
    if len(rows) < 2:
        return None
    errors = errors[named]
    bias, rmse = np.bincount(part, errors) / rows, np.sqrt(np.bincount(part, errors**2) / rows)
    parts = tuple(
        Part(names[named[at]], int(rows[k]), float(bias[k]), float(rmse[k])) for k, at in enumerate(first)
    )
    part_of_sample = part[np.unique(samples[named], return_index=True)[1]]
    return Breakdown(by, parts, _differ(sample_means(errors, samples[named]), part_of_sample))


def sample_means(values: Floats, samples: Ints) -> Floats:
    """Replicates are one piece of evidence."""
    sample = np.unique(samples, return_inverse=True)[1]
    return np.asarray(np.bincount(sample, values) / np.bincount(sample))


def _differ(errors: Floats, parts: Ints) -> bool:
    """One-way analysis of variance."""
    _, part, sizes = np.unique(parts, return_inverse=True, return_counts=True)
    if len(sizes) < 2 or (freedom := len(errors) - len(sizes)) < 3:
        return False
    bias = np.bincount(part, errors) / sizes
    within = max(np.sum((errors - bias[part]) ** 2) / freedom, 1e-12)
    between = sizes @ (bias - errors.mean()) ** 2 / (len(sizes) - 1)
    significant = special.fdtrc(len(sizes) - 1, freedom, between / within) < _CHANCE
    return bool(significant and within < _WORTHWHILE**2 * errors.var(ddof=1))
