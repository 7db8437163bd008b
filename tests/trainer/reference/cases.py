"""The tables and models on which our algorithms are held against independent programs.

Synthetic ones come from RandomState, whose numbers NumPy keeps the same from release to release.
"""

import csv
import json
from pathlib import Path

import numpy as np

from hhv_codegen.model.terms import LEAF, Forest, HingeSum, KernelSum, Linear, Network, Polynomial

HERE = Path(__file__).parent
BIOMASS = HERE.parents[2] / "trainer" / "hhv_trainer" / "data" / "biomass.csv"
FOLDS = 5


def recorded(program):
    return json.loads((HERE / f"{program}.json").read_text(encoding="utf-8"))


def read_columns(path, inputs):
    with path.open(encoding="utf-8", newline="") as file:
        table = np.array([[float(row[name]) for name in (*inputs, "HHV")] for row in csv.DictReader(file)])
    return table[:, :-1], table[:, -1]


def biomass():
    return read_columns(BIOMASS, "CHNS")


def friedman():
    """Synthetic: the first test function of Friedman's paper, with three inputs that do nothing."""
    random = np.random.RandomState(1)
    x = random.uniform(size=(600, 8)).round(4)
    a, b, c, d, e = x.T[:5]
    return x, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + random.normal(size=600)


def pieces():
    """Synthetic: a kink, a step and a change of slope."""
    random = np.random.RandomState(2)
    x = random.uniform(0, 10, size=(500, 3)).round(2)
    a, b, c = x.T
    return x, np.abs(a - 4) + np.where(b > 6, 5 + 0.3 * c, -0.2 * c) + random.normal(0, 0.5, 500)


def short_series():
    """Synthetic: few rows, with errors that wander and grow, so that no p-value is near 0 or 1."""
    random = np.random.RandomState(3)
    x = random.uniform(0, 10, size=(24, 3)).round(2)
    noise = np.convolve(random.normal(size=25), [1, 0.4], "valid") * (1 + 0.1 * x[:, 0])
    return x, 2 + x @ [0.5, -0.3, 0] + noise


TABLES = {"biomass": biomass, "friedman": friedman, "pieces": pieces}
REGRESSIONS = {"biomass": biomass, "friedman": friedman, "short_series": short_series}


def fold_of(rows):
    return np.arange(rows) % FOLDS


def random_forest(random, inputs, trees, depth, slopes=False):
    """Synthetic ragged trees, in which an input recurs along a path."""
    feature, left, levels = [], [], [0] * trees
    for level in levels:
        splits = level < depth and (level == 0 or random.uniform() < 0.8)
        feature.append(random.randint(inputs) if splits else LEAF)
        left.append(len(levels) if splits else LEAF)
        levels += [level + 1] * (2 * splits)
    feature, left, nodes = np.array(feature), np.array(left), len(levels)
    return Forest(
        intercept=1.0,
        roots=np.arange(trees),
        feature=feature,
        threshold=random.randint(-8, 9, nodes) / 8,
        left=left,
        right=np.where(left == LEAF, LEAF, left + 1),
        missing_left=random.uniform(size=nodes) < 0.5,
        value=random.normal(size=nodes),
        slopes=random.normal(size=(nodes, inputs)) if slopes else None,
    )


def explained(inputs=5):
    """One synthetic term of each kind, the rows to explain, and the background."""
    random = np.random.RandomState(4)

    def normal(*shape):
        return random.normal(size=shape)

    shape = (6, inputs)
    terms = {
        "linear": Linear(intercept=1.0, weights=normal(inputs)),
        "polynomial": Polynomial(
            intercept=1.0, weights=normal(6), powers=random.randint(0, 3, shape), centres=normal(inputs) / 4
        ),
        "hinge_sum": HingeSum(
            intercept=1.0,
            weights=normal(6),
            signs=random.choice([-1, 0, 0, 0, 1], shape),
            knots=normal(*shape),
        ),
        "network": Network(
            intercept=1.0,
            weights=(normal(inputs, 4),),
            biases=(normal(4),),
            activation="tanh",
            output_weights=normal(4),
        ),
        "kernel_sum": KernelSum(
            intercept=1.0, weights=normal(6), centres=normal(*shape), gammas=random.uniform(0.1, 0.4, inputs)
        ),
        "forest": random_forest(random, inputs, trees=12, depth=7),
        "model_tree": random_forest(random, inputs, trees=1, depth=4, slopes=True),
    }
    rows = normal(12, inputs).astype(np.float32).astype(float)
    return terms, rows[:4], rows[4:]
