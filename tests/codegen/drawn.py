"""Synthetic models of every kind of term, drawn from a seed, and inputs chosen to catch a compiler out."""

from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import FLOAT32_MAX
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.join_trees import Tree, forest_of, pull_back
from hhv_codegen.importers.to_model import model_of
from hhv_codegen.model.affine_folding import fold_inputs
from hhv_codegen.model.model import Constraint, Interval
from hhv_codegen.model.terms import Forest, HingeSum, KernelSum, Linear, Network, Polynomial

TRAINING_RANGES = np.array(
    [
        (60, 95),
        (0.1, 0.9),
        (0, 1),
        (-40, -5),
        (-1, 0),
        (-3, 3),
        (-1e-3, 500),
        (2e-7, 9e-7),
        (-1e-20, 3e-20),
        (1e9, 4e9),
        (-1e25, 1e24),
        (101_300, 101_400),
        (7, 7),
        (0, 0),
    ]
)
SPECIAL_VALUES = np.array(
    [0.0, -0.0, 1e-45, -1e-45, 1e-39, -1e-39, 1.2e-38, FLOAT32_MAX, -FLOAT32_MAX, np.inf, -np.inf, np.nan],
    np.float32,
)
# A negative NaN, a signalling one, and one with every bit set.
ODD_NANS = np.array([0xFFC00000, 0x7F800001, 0xFFFFFFFF, 0x7FFFFFFF], np.uint32).view(np.float32)


# Each of these draws a term of inputs that run from -1 to 1.
def linear(random, count):
    weights = random.normal(size=count) * 10 ** random.uniform(-2, 0, count) * (random.random(count) > 0.1)
    return Linear(intercept=0.0, weights=weights)


def polynomial(random, count):
    size = random.integers(1, 9)
    powers = random.multinomial(random.integers(0, 5, size), np.full(count, 1 / count))
    centres = random.uniform(-1, 1, count)
    return Polynomial(intercept=0.0, weights=random.normal(size=size), powers=powers, centres=centres)


def hinge_sum(random, count):
    size = random.integers(1, 12)
    used = random.multinomial(random.integers(1, 4, size), np.full(count, 1 / count)) > 0
    signs = used * random.choice([-1, 1], used.shape)
    knots = used * random.uniform(-1, 1, used.shape)
    return HingeSum(intercept=0.0, weights=random.normal(size=size), signs=signs, knots=knots)


def network(activation):
    def draw(random, count):
        sizes = [count, *random.integers(1, 11, random.choice([1, 1, 2, 3]))]
        # A single layer may have the steep, cancelling neurons that Levenberg-Marquardt leaves.
        spread = 10 ** random.uniform(-0.5, 1.2 if len(sizes) == 2 else 0.3)
        return Network(
            intercept=0.0,
            weights=tuple(random.normal(0, spread / a**0.5, (a, b)) for a, b in pairwise(sizes)),
            biases=tuple(random.normal(0, spread / 2, size) for size in sizes[1:]),
            activation=activation,
            output_weights=random.normal(size=sizes[-1]),
        )

    return draw


def kernel_sum(random, count):
    size = random.integers(1, 40)
    return KernelSum(
        intercept=0.0,
        weights=random.normal(size=size),
        centres=random.uniform(-1, 1, (size, count)),
        gammas=10 ** random.uniform(-1.5, 1) * random.uniform(0.2, 2, count) / count,
    )


def tree(random, count, depth, split_chance, grid):
    nodes, depths = [], [0]
    for level in depths:
        # Few distinct values make equal siblings, which a compiler may merge.
        value = random.normal() if random.random() < 0.8 else random.choice([0.0, 1.0])
        if level < depth and random.random() < split_chance:
            threshold = np.round(random.uniform(-1, 1) * grid) / grid
            nodes.append(
                (random.integers(count), threshold, len(depths), len(depths) + 1, random.random() < 0.5, 0)
            )
            depths += [level + 1] * 2
        else:
            nodes.append((-1, 0.0, -1, -1, False, value))
    return Tree(*map(np.array, zip(*nodes, strict=True)))


def forest(random, count):
    trees, depth = [(1, 0), (1, 9), (40, 1), (25, 3), (10, 6), (3, 8)][random.integers(6)]
    split_chance, grid = random.choice([0.75, 0.9, 1.0]), random.choice([2, 20, 1e6])
    return forest_of([tree(random, count, depth, split_chance, grid) for _ in range(trees)], 0.0)


def model_tree(random, count):
    term = forest_of([tree(random, count, 4, 0.8, 20) for _ in range(random.choice([1, 1, 3]))], 0.0)
    shape = len(term.value), count
    return replace(
        term, slopes=random.normal(size=shape) * (random.random(shape) < 0.7) * (term.left < 0)[:, None]
    )


KINDS = {
    "linear": [linear],
    "polynomial": [polynomial],
    "hinges": [hinge_sum],
    "tanh": [network("tanh")],
    "relu": [network("relu")],
    "logistic": [network("logistic")],
    "kernels": [kernel_sum],
    "forest": [forest],
    "model-tree": [model_tree],
    "linear-and-forest": [linear, forest],
    "mixture": [forest, kernel_sum, network("tanh"), hinge_sum, forest, linear],
}


def draw_model(kind, seed):
    """Every odd seed has a constraint and an interval, as a fuel model does."""
    random = np.random.default_rng([seed, *kind.encode()])
    count = random.choice([1, 2, 3, 4, 7, 20])
    low, high = TRAINING_RANGES[random.integers(len(TRAINING_RANGES), size=count)].T
    gains = 2 / np.where(high > low, high - low, 2)
    offsets = -gains * (low + high) / 2

    terms = [fold_inputs(draw(random, count), gains, offsets) for draw in KINDS[kind]]
    terms = [
        pull_back(t, lambda x: gains * x + offsets, count) if isinstance(t, Forest) else t for t in terms
    ]
    scale = random.choice([1e-12, 1e-3, 1, 1, 30, 1e5, 1e15])
    imported = ImportedTerms(tuple(terms), count, kind, accepts_missing=random.random() < 0.6)
    imported = imported.scaled(scale, scale * random.choice([0, 0, -3, 30, 2000]))
    data = np.vstack([low, high, random.uniform(low, high, (200, count))])
    model = model_of(imported, None if kind == "forest" and seed % 4 == 2 else data)
    if seed % 2 == 0:
        return model
    weights = gains * random.choice([-1, 0, 1, 1], count)
    centre = float(weights @ (low + high) / 2)
    trained, accepted = ((centre - reach * count**0.5, centre + reach * count**0.5) for reach in (0.8, 1.2))
    return replace(
        model,
        accepts_missing=False,
        constraints=(Constraint(name="sum", weights=tuple(weights), accepted=accepted, trained=trained),),
        interval=Interval(level=0.9, half_width=0.37 * scale),
    )


def with_neighbours(values):
    with np.errstate(over="ignore"):
        values = np.asarray(values, np.float32)
        return np.concatenate([values, *(np.nextafter(values, np.float32(end)) for end in (-np.inf, np.inf))])


def draw_rows(model, count, seed=0):
    """Half spread over the accepted range, and half with inputs at ends, thresholds or special values."""
    random = np.random.default_rng(seed)
    rows = np.empty((count, len(model.inputs)), np.float32)
    for j, item in enumerate(model.inputs):
        thresholds = [t.threshold[t.feature == j] for t in model.terms if isinstance(t, Forest)]
        thresholds = np.concatenate([[], *thresholds])
        span = item.accepted
        if span[1] == FLOAT32_MAX:
            finite = np.append(thresholds[np.abs(thresholds) < FLOAT32_MAX], item.trained or 0)
            span = finite.min() - np.ptp(finite) / 4, finite.max() + np.ptp(finite) / 4
        rows[:, j] = random.uniform(*span, count)
        edges = with_neighbours([*item.accepted, *(item.trained or ()), *(item.missing or ())])
        rarely = 0.3 / len(model.inputs)
        for values, chance in [
            (with_neighbours(thresholds), 0.5),
            (np.array(span, np.float32), 0.25),
            (edges, rarely),
            (np.concatenate([SPECIAL_VALUES, ODD_NANS]), rarely),
        ]:
            chosen = np.flatnonzero(random.random(count // 2) < chance) if len(values) else []
            rows[chosen, j] = random.choice(values, len(chosen))
    return rows
