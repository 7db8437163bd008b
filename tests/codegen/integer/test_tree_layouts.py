"""Every layout of trees, the two that only a small board chooses included, on every cell of a small grid."""

import itertools
import os
from dataclasses import replace

import numpy as np
import pytest

from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.join_trees import forest_of
from hhv_codegen.importers.to_model import model_of
from hhv_codegen.integer.layouts import LAYOUTS
from tests.codegen.contract_checks import (
    SANITIZERS,
    STRICT_C,
    assert_twins_bits,
    assert_within_bound,
    errors_of,
    in_layout,
)
from tests.codegen.drawn import draw_model, tree

SEEDS = int(os.environ.get("HHV_SEEDS", "1"))
STEPS = 6


def forest_and_cells(seed):
    """Many trees on few thresholds, where the trees' worst roundings cannot all meet in one cell."""
    random = np.random.default_rng(seed)
    count, accepts_missing = 1 + seed % 3, seed % 2 == 0
    trees = [tree(random, count, random.integers(1, 6), 0.9, STEPS) for _ in range(120)]
    model = model_of(ImportedTerms((forest_of(trees, 5.0),), count, "synthetic trees", None, accepts_missing))
    values = [*(np.arange(-STEPS - 1, STEPS + 1) + 0.5) / STEPS, *[np.nan] * accepts_missing]
    return model, np.array(list(itertools.product(values, repeat=count)), np.float32)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(6 * SEEDS))
def test_the_bound_holds_on_every_cell(layout, seed):
    model, cells = forest_and_cells(seed)
    compiled = in_layout(model, layout, [0.003, 0.05, 0.9, 7][seed % 4])
    assert errors_of(compiled, cells).max() <= compiled.max_error


def test_a_bound_understated_by_a_twentieth_is_caught():
    model, _ = forest_and_cells(1)
    compiled = in_layout(model, "dense", 0.05)
    assert_within_bound(compiled)
    with pytest.raises(AssertionError, match="beyond the bound"):
        assert_within_bound(replace(compiled, max_error=0.95 * compiled.max_error))


@pytest.mark.parametrize("layout", ["mixed", "dense"])
@pytest.mark.parametrize("target", ["host", "atmega2560", "rv32imc", "cortex-m0", "cortex-m4f"])
@pytest.mark.parametrize("turn", range(SEEDS))
def test_the_layouts_for_small_boards_give_the_twins_bits(layout, target, turn):
    seed = 5 * turn + len(target)
    model = draw_model("linear-and-forest" if seed % 3 == 0 else "forest", seed)
    compiled = in_layout(model, layout, model.tolerance * [1, 100][turn % 2])
    flags = SANITIZERS if target == "host" else ()
    assert_twins_bits(compiled, assert_within_bound(compiled, 1000), target, "-Os", *STRICT_C, *flags)
