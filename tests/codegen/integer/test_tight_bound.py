"""The search for a forest's largest sum, against trying every cell."""

from itertools import product

import numpy as np
import pytest

from hhv_codegen.importers.join_trees import forest_of
from hhv_codegen.integer.trees import tight_bound
from hhv_codegen.integer.trees.rearrange import in_preorder, merged
from hhv_codegen.integer.trees.round_leaves import round_leaves
from hhv_codegen.integer.trees.threshold_grid import grid_of
from tests.codegen.drawn import tree


def drawn_forest(seed, inputs, trees=40):
    random = np.random.default_rng(seed)
    return merged(forest_of([tree(random, inputs, 4, 0.9, 8) for _ in range(trees)], 0.0))


def every_cell(forest, with_missing):
    extra = [9.0, np.nan] if with_missing else [9.0]
    return np.array(list(product(*([*values, *extra] for values in grid_of(forest).thresholds))))


@pytest.mark.parametrize("with_missing", [False, True])
@pytest.mark.parametrize(("seed", "inputs"), [(0, 1), (1, 2), (2, 3), (3, 3)])
def test_it_proves_the_true_maximum_and_nothing_less(seed, inputs, with_missing, monkeypatch):
    # So few blocks that the grid has to be refined several times.
    monkeypatch.setattr(tight_bound, "_BLOCKS", 32)
    forest = in_preorder(drawn_forest(seed, inputs))
    leaves = np.rint(1000 * forest.value).astype(np.int64)
    largest = leaves[forest.leaves(every_cell(forest, with_missing))].sum(axis=1).max()
    prover = tight_bound.Prover(forest, with_missing, effort=10**9)
    assert prover.maximum(leaves, largest) == largest
    assert prover.maximum(leaves, largest - 1) is None


def test_it_gives_up_when_its_effort_is_spent(monkeypatch):
    monkeypatch.setattr(tight_bound, "_BLOCKS", 32)
    forest = drawn_forest(2, 3)
    leaves = np.rint(1000 * forest.value).astype(np.int64)
    largest = leaves[forest.leaves(every_cell(forest, False))].sum(axis=1).max()
    assert tight_bound.Prover(forest, False, effort=1).maximum(leaves, largest) is None


@pytest.mark.parametrize("seed", range(3))
def test_it_allows_coarser_leaves_whose_bound_holds_on_every_cell(seed):
    forest = drawn_forest(seed, 3, trees=200)
    summed, tight = (round_leaves(forest, 0.05, True, effort, None) for effort in (0, 10**9))
    assert tight.scale <= summed.scale - 2
    cells = every_cell(forest, True)
    rounded = tight.offset + tight.forest.evaluate(cells) / 2.0**tight.scale
    assert np.abs(rounded - forest.evaluate(cells)).max() <= tight.error <= 0.05
