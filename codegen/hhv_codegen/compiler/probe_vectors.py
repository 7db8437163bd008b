"""Input vectors that would show a fault in a model's C: over its range, at its edges, and in each of its leaves."""

import numpy as np

from hhv_codegen.arrays import FLOAT32_MAX, Bools, Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.integer.trees.rearrange import in_preorder
from hhv_codegen.integer.trees.threshold_grid import grid_of, node_boxes
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import LEAF, Forest, sharing

# A forest with more leaves than these reach is only sampled.
MAX_LEAF_VECTORS = 2000
_MAX_BOXES = 4_000_000
_BATCH = 64


def spread_vectors(model: Model, count: int, seed: int = 0) -> Singles:
    """Accepted rows, spread over the training range."""
    random, (low, high) = np.random.default_rng(seed), _usual_range(model)
    rows = _accepted(model, random.uniform(low, high, (4 * count + 50, len(low))), low, high)
    if not len(rows):
        raise InputError("The model's constraints leave no input that it accepts.")
    return np.resize(rows, (count, len(low)))


@np.errstate(all="ignore")
def probe_vectors(model: Model, count: int = 200, seed: int = 0) -> Singles:
    """At least `count` accepted rows, and some that must be refused."""
    random = np.random.default_rng(seed)
    spread = spread_vectors(model, count, seed)
    low, high = _usual_range(model, accepted=True)
    wide = random.uniform(low, high, (count // 4 + 1, len(low)))
    pieces = [_edges(model, spread), wide.astype(np.float32)[:8], _accepted(model, wide, low, high)]
    terms = [model.terms[first] for first, *_ in sharing(model.terms)]
    for forest in (in_preorder(term) for term in terms if isinstance(term, Forest) and len(term.roots)):
        pieces += [_ties(model, forest, spread, random), _leaf_vectors(model, forest, random)]
    if model.classes:
        pieces.append(_between_classes(model, spread[:_BATCH]))
    accepted = np.count_nonzero(model.status(np.concatenate(pieces)) >= Status.OK)
    return np.concatenate([spread[: max(count - accepted, count // 2)], *pieces])


def _usual_range(model: Model, accepted: bool = False) -> tuple[Floats, Floats]:
    """The trained or accepted range of each input; where that is unlimited, the neighbourhood of its thresholds."""
    limits = model.guard.limits.astype(np.float64)
    low, high = limits[:, :2].T.copy() if accepted else limits[:, 2:].T.copy()
    forests = [term for term in model.terms if isinstance(term, Forest)]
    for j in np.flatnonzero(np.maximum(-low, high) >= FLOAT32_MAX):
        cuts = np.concatenate([[], *(forest.threshold[forest.feature == j] for forest in forests)])
        cuts = cuts[np.abs(cuts) < FLOAT32_MAX]
        first, last = (cuts.min(), cuts.max()) if len(cuts) else (0.0, 0.0)
        margin = (last - first or abs(last) or 1.0) / 4
        low[j], high[j] = np.clip([first - margin, last + margin], low[j], high[j])
    return low, high


def _accepted(model: Model, rows: Floats, low: Floats, high: Floats) -> Singles:
    moved = _within_constraints(model, rows, low, high)
    if not model.input_type.is_float:
        moved = np.rint(moved)
    return moved[model.status(moved) >= Status.OK]


def _within_constraints(model: Model, rows: Floats, low: Floats, high: Floats) -> Singles:
    """The rows, moved towards what the constraints accept without leaving the box."""
    binding = [
        (np.array(item.weights), item.accepted)
        for item in model.constraints
        if item.accepted and any(item.weights)
    ]
    for _ in range(30 * bool(binding)):
        for weights, (minimum, maximum) in binding:
            sums, inset = (
                rows @ weights,
                min(maximum - minimum, np.abs(weights) @ np.abs(rows).max(axis=0)) / 100,
            )
            # Each input takes a share of the correction in proportion to its room.
            direction = weights * (high - low) ** 2
            shortfall = (np.clip(sums, minimum + inset, maximum - inset) - sums) / np.maximum(
                direction @ weights, 1e-300
            )
            rows = np.clip(rows + shortfall[:, None] * direction, low, high)
    return rows.astype(np.float32)


def _neighbours(values: Singles) -> Singles:
    return np.stack(
        [np.nextafter(values, np.float32(-np.inf)), values, np.nextafter(values, np.float32(np.inf))], -1
    )


def _edges(model: Model, spread: Singles) -> Singles:
    """One input at a time: at and just beyond the ends of its ranges, at both zeros, infinite, and NaN of each sign."""
    special = np.array([0.0, -0.0, np.inf, np.nan, -np.nan], np.float32)
    pieces = []
    for j, limits in enumerate(model.guard.limits):
        around = _neighbours(limits)
        marks = _neighbours(np.array(model.inputs[j].missing or (), np.float32)).ravel()
        values = np.concatenate(
            [np.unique(np.concatenate([around[::2, :2], around[1::2, 1:]])), special, marks]
        )
        rows = spread[(j + np.arange(len(values))) % len(spread)]
        rows[:, j] = values
        pieces.append(rows)
    return np.concatenate(pieces)


def _between_classes(model: Model, spread: Singles) -> Singles:
    """Rows that close in, by halving, on where the class changes between two rows of `spread`."""
    own = model.classify(spread)
    differs = np.flatnonzero(own != np.roll(own, 1))[:8]
    inside, outside, own = spread[differs], np.roll(spread, 1, axis=0)[differs], own[differs]
    rows = []
    for _ in range(24):
        rows.append(middle := inside / np.float32(2) + outside / np.float32(2))
        same = (model.classify(middle) == own)[:, None]
        inside, outside = np.where(same, middle, inside), np.where(same, outside, middle)
    return np.concatenate(rows[5::3])


def _ties(model: Model, forest: Forest, spread: Singles, random: np.random.Generator) -> Singles:
    """Rows with every tested input on, then just above, one of its thresholds."""
    grid = grid_of(forest)
    count = min(int(grid.counts.max(initial=0)), 2 * len(spread))
    rows = np.repeat(np.resize(spread, (count, spread.shape[1])), 2, axis=0)
    base = rows.copy()
    for j, thresholds in zip(grid.inputs, grid.thresholds, strict=True):
        rows[:, j] = _neighbours(np.resize(random.permutation(thresholds), count).astype(np.float32))[
            :, 1:
        ].ravel()
    # Where those are impossible together, one input is enough.
    for row in np.flatnonzero(model.status(rows) == Status.INCONSISTENT):
        j = grid.inputs[row // 2 % len(grid.inputs)]
        base[row, j] = rows[row, j]
        rows[row] = base[row]
    return rows


def _leaf_vectors(model: Model, forest: Forest, random: np.random.Generator) -> Singles:
    """Few rows that between them reach every leaf which a finite accepted input can."""
    inputs, grid = len(model.inputs), grid_of(forest)
    if len(forest.feature) * len(grid.inputs) > _MAX_BOXES:
        return np.empty((0, inputs), np.float32)
    first, after, _ = node_boxes(forest, grid)
    minimum, maximum = model.guard.limits[:, :2].T
    usual_low, usual_high = _usual_range(model, accepted=True)
    unreached = (forest.feature == LEAF) & (first < after).all(axis=1)
    attempts = np.zeros(len(unreached), np.int64)
    chosen = [np.empty((0, inputs), np.float32)]
    while sum(map(len, chosen)) < MAX_LEAF_VECTORS and len(
        open_leaves := np.flatnonzero(unreached & (attempts < 3))
    ):
        targets = random.permutation(open_leaves)[:_BATCH]
        attempts[targets] += 1
        low, high = np.tile(usual_low, (len(targets), 1)), np.tile(usual_high, (len(targets), 1))
        rows = random.uniform(low, high)
        for axis, (j, thresholds) in enumerate(zip(grid.inputs, grid.thresholds, strict=True)):
            starts = np.clip(
                np.append(min(usual_low[j], thresholds[0]), _neighbours(thresholds.astype(np.float32))[:, 2]),
                minimum[j],
                maximum[j],
            )
            ends = np.clip(np.append(thresholds, max(usual_high[j], starts[-1])), minimum[j], maximum[j])
            low[:, j], high[:, j] = starts[first[targets, axis]], ends[after[targets, axis] - 1]
            ranks = random.integers(first[targets, axis], after[targets, axis])
            rows[:, j] = (starts[ranks] + ends[ranks]) / 2
        candidates = _accepted(model, rows, low, high)
        chosen.append(candidates[_adding_leaves(forest.leaves(candidates.astype(np.float64)), unreached)])
    return np.concatenate(chosen)


def _adding_leaves(reached: Ints, unreached: Bools) -> list[int]:
    """The rows that each reach a leaf which none before them did. Those leaves are struck off."""
    rows = []
    for row, leaves in enumerate(reached):
        if unreached[leaves].any():
            unreached[leaves] = False
            rows.append(row)
    return rows
