"""Each form that the cost model can give trees, held to the twin on rows at and beside the thresholds."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.importers import import_model
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.join_trees import forest_of
from hhv_codegen.importers.to_model import model_of
from hhv_codegen.integer.trees.mixed import Mixed
from hhv_codegen.model.terms import LEAF
from tests.codegen.contract_checks import SANITIZERS, STRICT_C, assert_twins_bits, in_layout
from tests.codegen.drawn import draw_rows, tree
from tests.codegen.drawn_outputs import draw_wide_model

ODD_VALUES = np.array(
    [0, 1, 0x7F7FFFFF, 0x7F000000, 0x7F800000, 0x7F800001, 0x7FC00000, 0x7FFFFFFF], np.uint32
)
ODD_VALUES = np.append(ODD_VALUES, ODD_VALUES | 0x80000000).view(np.float32)
# Trees, inputs, depth and thresholds on each side of 0; then what the size layout should make of them.
SHAPES = {
    "one tree": ((1, 10, 8, 10**6), lambda part: part.is_short),
    "own thresholds": ((6, 5, 7, 10**6), lambda part: part.format.key_bytes and part.format.escapes),
    "own thresholds, long": ((2, 3, 11, 10**6), lambda part: part.format.key_bytes and part.count_bits == 16),
    "many inputs": ((8, 150, 4, 10**6), lambda part: part.format.key_bytes and not part.has_short_fields),
    "ranks": ((60, 3, 4, 20), lambda part: not part.format.key_bytes),
    "ranks, long": ((3, 6, 11, 40), lambda part: not part.format.key_bytes and part.count_bits == 16),
    "long groups": ((150, 1, 6, 900), lambda part: not part.format.key_bytes and part.has_long_groups),
}


def shaped_model(trees, inputs, depth, steps, accepts_missing=True):
    random = np.random.default_rng(trees)
    forest = forest_of([tree(random, inputs, depth, 0.97, steps) for _ in range(trees)], 5.0)
    return model_of(ImportedTerms((forest,), inputs, "synthetic trees", None, accepts_missing))


def rows_at_thresholds(model, count=300):
    random, forest = np.random.default_rng(0), model.terms[0]
    columns = []
    for j in range(len(model.inputs)):
        at = np.append(forest.threshold[forest.feature == j], 0).astype(np.float32)
        at = np.append(at, forest.threshold[forest.roots].repeat(len(at) // len(forest.roots) // 2))
        near = random.choice(at, count).astype(np.float32)
        near = np.nextafter(near, near + random.integers(-1, 2, count).astype(np.float32))
        odd = random.random(count) < 0.5 / len(model.inputs)
        columns.append(np.where(odd, random.choice(ODD_VALUES, count), near))
    return np.column_stack(columns)


def assert_on_host_and_avr(compiled, rows, chip="atmega2560"):
    assert_twins_bits(compiled, rows, "host", "-O1", *STRICT_C, *SANITIZERS)
    return assert_twins_bits(compiled, rows, chip)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("accepts_missing", [False, True])
def test_each_kind_of_node_gives_the_twins_bits(shape, accepts_missing):
    sizes, is_expected = SHAPES[shape]
    model = shaped_model(*sizes, accepts_missing)
    compiled = compile_model(model, "m", Options(optimize="size", tolerance=model.tolerance))
    assert is_expected(compiled.twin.parts[0])
    assert_on_host_and_avr(compiled, rows_at_thresholds(model))
    level = ["-O0", "-O2"][accepts_missing]
    assert_twins_bits(compiled, rows_at_thresholds(model, 30), "atmega2560", level, *STRICT_C)


@pytest.mark.parametrize("steps", [100, 10**6])
def test_a_walk_crosses_each_64_kb_of_a_megas_flash(steps):
    model = shaped_model(90, 8, 9, steps)
    compiled = compile_model(model, "m", Options(optimize="size"))
    assert assert_twins_bits(compiled, rows_at_thresholds(model, 60), "atmega2560").flash_bytes > 0x11000


@pytest.mark.parametrize("accepts_missing", [False, True])
@pytest.mark.parametrize(("trees", "ranked"), [(1, range(1)), (9, range(1, 10))])
def test_code_ranks_only_the_inputs_that_it_often_tests(trees, ranked, accepts_missing):
    model = shaped_model(trees, 10, 5, 8, accepts_missing)
    compiled = compile_model(model, "m", Options(optimize="speed"))
    assert len(compiled.twin.parts[0].ranked_axes) in ranked
    assert_on_host_and_avr(compiled, rows_at_thresholds(model))


@pytest.mark.parametrize("input_type", ["uint8", "int16", "uint16", "int32"])
def test_nodes_hold_whole_thresholds_for_integer_inputs(input_type):
    random, limits = np.random.default_rng(0), np.iinfo(input_type)
    x = random.integers(max(limits.min, -(10**6)), min(limits.max, 10**6), (300, 4))
    model = import_model(DecisionTreeRegressor(max_depth=7, random_state=0).fit(x, random.random(300)), x)
    compiled = compile_model(model, "m", Options(optimize="size", input_type=input_type))
    assert compiled.twin.parts[0].is_short
    assert_on_host_and_avr(compiled, x.astype(np.float32))


def test_more_flash_buys_more_speed_under_one_recipe():
    model = shaped_model(60, 3, 5, 40)
    rows, smallest = rows_at_thresholds(model), compile_model(model, "m", Options(optimize="size"))
    budgets = [smallest.flash_bytes + more for more in (1000, 2200)]
    mixes = [compile_model(model, "m", Options(max_flash=budget)) for budget in budgets]
    for compiled, budget in zip(mixes, budgets, strict=True):
        assert 0.93 * budget < compiled.flash_bytes <= budget
        assert (
            compiled.program_id == in_layout(model, "mixed", float(compiled.recipe.split(",")[1])).program_id
        )
    cycles = [assert_on_host_and_avr(item, rows).cost.mean() for item in (smallest, *mixes)]
    assert cycles == sorted(cycles, reverse=True)


def test_ranks_are_not_bought_for_one_tree():
    model = shaped_model(1, 10, 8, 10**6)
    fastest = compile_model(model, "m", Options(optimize="speed"))
    assert compile_model(model, "m", Options(max_flash=fastest.flash_bytes - 1)).layout == "size"


@pytest.mark.parametrize("kind", ["logistic-link", "outputs", "class-shares"])
@pytest.mark.parametrize("every", [2, 1000])
def test_trees_of_several_sums_mix_too(kind, every):
    model = draw_wide_model(kind, 1)
    compiled = in_layout(model, "mixed", model.tolerance, self_test=True)
    *others, walk = compiled.twin.parts
    assert (walk.forest.feature != LEAF).any()
    mixed = Mixed(**walk.fields, in_code=np.arange(1, len(walk.forest.roots), every))
    program = replace(compiled.twin, parts=(*others, mixed))
    assert_on_host_and_avr(
        replace(compiled, code=replace(compiled.code, program=program)), draw_rows(model, 100)
    )
