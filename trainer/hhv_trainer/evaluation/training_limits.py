"""Where the training data lies, as limits on a few sums of the inputs, which a device can check cheaply.

A fuel can be within every input's range and still be unlike any that was seen: much carbon with much oxygen,
say. The directions in which the data varies least are the ones in which such a fuel stands out.
"""

import numpy as np
from msgspec.structs import replace
from scipy.linalg import null_space

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Constraint, Range

_MAX_PATTERNS = 2
_MIN_ROWS = 40
# A limit earns its flash if the data spans less than this share of what the inputs' own ranges allow.
_NARROW = 0.5
_SMALLEST_LOADING = 0.15
# In wt%. Oxygen by difference makes every training sum exactly 100, which a rounded analysis need not be.
_CLOSURE_MARGIN = 1.0


def _span(sums: Floats, margin: float) -> Range:
    digits = 2 - int(np.floor(np.log10(margin)))
    return round(float(sums.min() - margin), digits), round(float(sums.max() + margin), digits)


def with_trained_limits(x: Floats, closure: tuple[Constraint, ...]) -> tuple[Constraint, ...]:
    """The closure constraints with the sums that were seen, then the data's narrowest other directions."""
    limits = []
    for constraint in closure:
        low, high = _span(x @ constraint.weights, _CLOSURE_MARGIN)
        accepted_low, accepted_high = constraint.accepted or (low, high)
        limits.append(replace(constraint, trained=(max(low, accepted_low), min(high, accepted_high))))
    return (*limits, *_patterns(x, closure))


def _patterns(x: Floats, closure: tuple[Constraint, ...]) -> list[Constraint]:
    varies = np.ptp(x, axis=0) > 0
    if len(x) < _MIN_ROWS or varies.sum() < 2:
        return []
    scale = x[:, varies].std(axis=0)
    z = (x[:, varies] - x[:, varies].mean(axis=0)) / scale
    # A sum that hardly varies is the narrowest direction of all, and already has its limit.
    fixed = [np.array(c.weights)[varies] * scale for c in closure if np.std(x @ c.weights) < _CLOSURE_MARGIN]
    free = null_space(np.array(fixed)) if fixed else np.eye(z.shape[1])
    directions = free @ np.linalg.eigh(free.T @ z.T @ z @ free)[1]

    patterns: list[Constraint] = []
    for direction in directions.T[: min(_MAX_PATTERNS, free.shape[1] - 1)]:
        direction = direction * np.sign(direction[np.argmax(np.abs(direction))])
        weights = np.zeros(x.shape[1])
        weights[varies] = np.where(np.abs(direction) < _SMALLEST_LOADING, 0, direction / scale)
        if np.count_nonzero(weights) < 2:
            continue
        weights = np.array([float(f"{weight:.3g}") for weight in weights / np.abs(weights).max()])
        sums, reach = x @ weights, np.abs(weights) @ np.ptp(x, axis=0)
        if np.ptp(sums) < _NARROW * reach:
            margin = max(np.ptp(sums) / 10, reach / 100)
            name = f"pattern {len(patterns) + 1}"
            patterns.append(
                Constraint(name=name, weights=tuple(weights.tolist()), trained=_span(sums, margin))
            )
    return patterns
