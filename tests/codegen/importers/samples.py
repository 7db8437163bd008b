"""Synthetic tables whose columns are the awkward kinds: large, small, negative and around zero."""

import numpy as np

from hhv_codegen.model.terms import Forest


def table(rows=200, seed=0):
    random = np.random.default_rng(seed)
    x = np.column_stack(
        [
            random.uniform(60, 95, rows).round(1),
            random.uniform(0.1, 0.9, rows).round(2),
            random.uniform(-40, -5, rows),
            random.integers(-3, 4, rows),
        ]
    )
    y = 0.3 * x[:, 0] + 4 * np.sin(6 * x[:, 1]) + 0.05 * x[:, 2] * x[:, 3] + 2 * (x[:, 3] < 0)
    return x, y + random.normal(0, 0.2, rows)


def with_gaps(x, seed=1):
    return np.where(np.random.default_rng(seed).random(x.shape) < 0.15, np.nan, x).astype(x.dtype)


def beside_thresholds(model, x, repeats=3):
    """The rows of `x`, and others with one input on a threshold or up to two float32 steps from it."""
    random = np.random.default_rng(2)
    blocks = [x.astype(np.float32)]
    for forest in (term for term in model.terms if isinstance(term, Forest)):
        for j in range(x.shape[1]):
            on = np.unique(forest.threshold[forest.feature == j]).astype(np.float32)
            on = on[np.abs(on) < 1e30]
            up, down = np.nextafter(on, np.float32(np.inf)), np.nextafter(on, np.float32(-np.inf))
            values = np.tile(np.concatenate([down, on, up, np.nextafter(up, up + 1), [-0.0]]), repeats)
            rows = blocks[0][random.integers(len(x), size=len(values))]
            rows[:, j] = values
            blocks.append(rows)
    return np.vstack(blocks)
