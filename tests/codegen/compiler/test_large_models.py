"""Models at and past the sizes where an index, a stack or a chip runs out."""

import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from xgboost import XGBRegressor

from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.errors import BudgetError
from hhv_codegen.importers import import_model
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.join_trees import Tree, forest_of
from hhv_codegen.importers.to_model import model_of
from hhv_codegen.model.terms import KernelSum, Network
from hhv_codegen.model_file import save_model
from tests.codegen.contract_checks import STRICT_C, assert_twins_bits, assert_within_bound, in_layout
from tests.codegen.drawn import tree
from tests.support import hhv_json, require

every_layout = pytest.mark.parametrize("layout", ["speed", "size"])
UNOPTIMISED = "-O0", *STRICT_C


def model_of_trees(trees, input_count):
    return model_of(
        ImportedTerms((forest_of(trees, 20.0),), input_count, "synthetic trees", accepts_missing=True)
    )


def drawn_forest(trees, depth, input_count=4, grid=100):
    random = np.random.default_rng(trees)
    return model_of_trees([tree(random, input_count, depth, 1.0, grid) for _ in range(trees)], input_count)


def staircase(splits):
    """One balanced tree on one input, with every threshold different and every leaf within reach."""
    nodes, spans = [], [(0, splits)]
    for low, high in spans:
        if low == high:
            nodes.append((-1, 0.0, -1, -1, False, np.sin(low)))
        else:
            middle = (low + high) // 2
            nodes.append((0, 0.37 * (middle - splits / 3), len(spans), len(spans) + 1, middle % 2, 0.0))
            spans += [(low, middle), (middle + 1, high)]
    return model_of_trees([Tree(*map(np.array, zip(*nodes, strict=True)))], 1)


def assert_every_step(splits, options, target, *flags):
    model = staircase(splits)
    compiled = compile_model(model, "stairs", options)
    (forest,) = model.terms
    rows = np.append(forest.threshold[forest.feature == 0], [1e9, np.nan])[:, None]
    result = assert_twins_bits(compiled, rows, target, *flags)
    assert np.abs(result.value - model.reference(rows)).max() <= compiled.max_error
    return result


@every_layout
@pytest.mark.parametrize("splits", [126, 127, 128, 254, 255, 256, 257, 1024])
def test_around_255_nodes_and_thresholds(splits, layout):
    assert_every_step(splits, Options(optimize=layout), "atmega2560")


@pytest.mark.parametrize("splits", [16_383, 16_384, 32_767, 32_768, 65_535, 65_536])
def test_around_32767_and_65535_nodes_and_thresholds(splits):
    assert_every_step(splits, Options(optimize="size"), "host", *UNOPTIMISED)


@pytest.mark.parametrize("seed", [2, 3, 6])
def test_trees_longer_than_an_avrs_short_jump(seed):
    x, y = make_friedman1(1000, noise=1.0, random_state=seed)
    model = import_model(XGBRegressor(n_estimators=10, max_depth=10, n_jobs=1).fit(20 * x - 10, y))
    compiled = compile_model(model, "deep", Options(optimize="speed"))
    assert_twins_bits(compiled, assert_within_bound(compiled, 500)[:50], "atmega2560")


def test_branching_code_past_32767_nodes():
    assert_every_step(16_384, Options(optimize="speed"), "host", *UNOPTIMISED)


@every_layout
@pytest.mark.parametrize("input_count", [255, 300])
def test_around_255_inputs(input_count, layout):
    compiled = compile_model(drawn_forest(40, 5, input_count), "wide", Options(optimize=layout))
    assert_twins_bits(compiled, assert_within_bound(compiled, 500), "host", *UNOPTIMISED)


@every_layout
def test_a_tree_deeper_than_pythons_stack(layout):
    depth = 1500
    node = np.arange(2 * depth + 1)
    left = np.where((node % 2 == 0) & (node < 2 * depth), node + 1, -1)
    comb = Tree(0 * node, node / 2.0, left, left + 1, node % 3 == 0, np.sin(node))
    compiled = compile_model(model_of_trees([comb], 1), "comb", Options(optimize=layout))
    assert_twins_bits(compiled, assert_within_bound(compiled, 500), "host", *UNOPTIMISED)


@every_layout
def test_5000_stumps(layout):
    compiled = compile_model(drawn_forest(5000, 1, 12, grid=300), "stumps", Options(optimize=layout))
    assert_twins_bits(compiled, assert_within_bound(compiled, 500), "host", *UNOPTIMISED)


@every_layout
def test_3000_support_vectors_on_a_mega(layout):
    random = np.random.default_rng(0)
    centres = random.normal(size=(3000, 8))
    term = KernelSum(intercept=3.0, weights=random.normal(size=3000), centres=centres, gammas=np.full(8, 0.1))
    model = model_of(ImportedTerms((term,), 8, "synthetic kernels"), centres)
    compiled = compile_model(model, "kernels", Options(board="mega", optimize=layout))
    assert (
        np.abs(compiled.twin.run(centres[:50]).value - model.reference(centres[:50])).max()
        <= compiled.max_error
    )
    assert assert_twins_bits(compiled, centres[:8], "atmega2560").flash_bytes > 1 << 16


def test_more_than_64_kb_of_trees_on_a_mega():
    compiled = compile_model(drawn_forest(300, 7, 20), "far", Options(board="mega", optimize="size"))
    result = assert_twins_bits(compiled, assert_within_bound(compiled, 500)[::20], "atmega2560")
    assert result.flash_bytes > 2 << 16
    assert compiled.flash_bytes == pytest.approx(result.flash_bytes, rel=0.05)


def test_a_model_that_does_not_fit_is_refused_with_the_numbers_and_a_way_forward():
    with pytest.raises(BudgetError) as refusal:
        compile_model(drawn_forest(150, 7, 20), "big", Options(board="uno"))
    message = str(refusal.value)
    needed, free = (int(text.replace(",", "")) for text in re.findall(r"\d[\d,]{4,}", message)[:2])
    assert 20_000 < free <= 32_256 < needed and "mega" in message


def wide_network(neurons):
    random = np.random.default_rng(0)
    weights, biases, output = random.normal(size=(2, neurons)), *random.normal(size=(2, neurons))
    term = Network(
        intercept=0.0, weights=(weights,), biases=(biases,), activation="tanh", output_weights=output
    )
    return model_of(ImportedTerms((term,), 2, "synthetic network"), random.normal(size=(20, 2)))


def test_a_model_whose_stack_would_overflow_is_refused():
    with pytest.raises(BudgetError, match=r"needs [\d,]+ bytes of RAM, and the uno has 2,048.*mega"):
        compile_model(wide_network(1000), "wide", Options(board="uno"))
    compiled = compile_model(wide_network(1000), "wide", Options(board="mega"))
    assert assert_twins_bits(compiled, np.float32([[0.1, -0.2]]), "atmega2560").stack_bytes > 2048


@pytest.mark.parametrize(
    ("layout", "ranks_all"), [("speed", False), ("mixed", True), ("size", False), ("dense", True)]
)
def test_the_stack_of_a_forest_on_many_inputs(layout, ranks_all):
    model = drawn_forest(40, 5, 200)
    compiled = in_layout(model, layout, model.tolerance)
    result = assert_twins_bits(compiled, assert_within_bound(compiled, 500)[:5], "atmega2560")
    assert (result.stack_bytes > 150) == ranks_all


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory in Linux's unit")
@every_layout
def test_exporting_5000_trees_takes_under_a_gigabyte(layout, tmp_path):
    save_model(drawn_forest(5000, 4), tmp_path / "many.json")
    script = (
        f"import resource, hhv_codegen; hhv_codegen.export('many.json', '.', optimize={layout!r});"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    kilobytes = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True
    ).stdout
    assert int(kilobytes) < 1 << 20


def test_many_small_models_whose_tables_pass_64_kb_together_on_a_mega(tmp_path):
    require("avr-gcc", "avrdude")
    paths = [tmp_path / f"forest{trees}.json" for trees in range(80, 92)]
    for trees, path in enumerate(paths, 80):
        save_model(drawn_forest(trees, 4, 6), path)
    result = hhv_json("flash", *paths, "--board", "mega", "--optimize", "size", "--port", "sim")
    assert result["flash_bytes"] > 85_000
    assert [item["bits_compared"] for item in result["verifications"]] == [True] * 12
