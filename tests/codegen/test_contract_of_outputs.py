"""The numeric contract for links, several outputs, classes, fills and intervals. HHV_SEEDS draws more."""

import functools
import os
import re

import numpy as np
import pytest
from msgspec.structs import replace

from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.compiler.recipe import twin_for
from hhv_codegen.importers.join_trees import forest_of
from hhv_codegen.integer.default_tolerance import with_default_tolerance
from hhv_codegen.integer.finish.link import POWERS
from hhv_codegen.model.model import Constraint, Input, Interval, Model, Output, Target
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Linear
from tests.codegen.contract_checks import (
    SANITIZERS,
    STRICT_C,
    assert_clean_in_clang,
    assert_twins_bits,
    assert_within_bound,
    errors_of,
    files_of,
    function_of,
    in_layout,
)
from tests.codegen.drawn import draw_rows, hinge_sum, network, tree
from tests.codegen.drawn_outputs import WIDE_KINDS, draw_wide_model
from tests.support.processors import RUNNABLE, Function, run

SEEDS = int(os.environ.get("HHV_SEEDS", "1"))
LEVELS = "-Os", "-O2", "-O0", "-O3", "-O1"
LAYOUTS = "speed", "size", "mixed", "dense"

every_kind = pytest.mark.parametrize("kind", WIDE_KINDS)


@functools.cache
def compiled_for(kind, seed, layout):
    model = draw_wide_model(kind, seed)
    return in_layout(
        model, layout, float(f"{model.tolerance * [1, 1, 100, 1, 7][seed % 5]:.3g}"), self_test=True
    )


@every_kind
@pytest.mark.parametrize("seed", range(6 * SEEDS))
def test_outputs_classes_and_ends_are_within_their_bounds(kind, seed):
    compiled = compiled_for(kind, seed, LAYOUTS[seed % 2])
    model, twin = compiled.model, compiled.twin
    rows = np.vstack([assert_within_bound(compiled, 3000), draw_rows(model, 3000, seed=2)])
    rows = rows[model.status(rows) >= Status.OK]
    assert len(rows) > 1000
    if model.classes:
        status, label = twin.classify(rows)
        sure = status != Status.TOO_CLOSE
        np.testing.assert_array_equal(label[sure], np.array(model.classes.codes)[model.classify(rows)][sure])
        np.testing.assert_array_equal(status[sure], model.status(rows)[sure])
        assert sure.mean() > 0.5
    if model.interval:
        answers, reference, half_width = twin.run(rows), model.reference(rows), model.half_width(rows)
        assert np.abs(answers.low - (reference - half_width)).max() <= twin.half_width.max_error
        assert np.abs(answers.high - (reference + half_width)).max() <= twin.half_width.max_error
        width = answers.high.astype(float) - answers.low
        assert (width >= 2 * half_width - 2 * np.spacing(np.maximum(-answers.low, answers.high))).all()


@every_kind
@pytest.mark.parametrize("target", RUNNABLE)
@pytest.mark.parametrize("turn", range(SEEDS))
def test_every_processor_gives_the_same_bits(kind, target, turn):
    """Seeds, layouts and optimisation levels rotate, so that each processor meets them all."""
    place = turn + list(WIDE_KINDS).index(kind) + RUNNABLE.index(target)
    # Tables keep the largest models within an Uno.
    layout, level = ("size", "-Os") if target == "atmega328p" else (LAYOUTS[place % 4], LEVELS[place % 5])
    compiled = compiled_for(kind, 6 * turn + place % 6, layout)
    flags = level, *STRICT_C, *SANITIZERS * (target == "host")
    rows = assert_within_bound(compiled, 1000)[:: 3 if "atmega" in target else 1]
    assert_twins_bits(compiled, rows, target, *flags, with_interval=kind == "interval" or place % 3 == 0)


@every_kind
def test_clang_takes_every_layout_without_a_warning(kind):
    assert_clean_in_clang(*(compiled_for(kind, seed, layout) for seed, layout in enumerate(LAYOUTS)))


@every_kind
def test_the_self_test_passes_and_the_recipe_gives_the_program(kind):
    compiled = compiled_for(kind, 1, "size")
    call = '#include "drawn.h"\nint call(const float *x, float *out) { return drawn_self_test(); }'
    assert run(Function({**files_of(compiled), "call.c": call}, "call"), [[0]], "host").status.tolist() == [0]
    assert twin_for(compiled.model, compiled.recipe, compiled.program_id).id == compiled.program_id


@every_kind
def test_the_bounds_are_within_reach_of_the_errors(kind):
    shares = []
    for seed in range(6):
        compiled = compiled_for(kind, seed, LAYOUTS[seed % 2])
        rows = draw_rows(compiled.model, 3000)
        shares.append(
            np.nanmax(errors_of(compiled, rows) / compiled.twin.bounds(compiled.model.reference(rows)))
        )
    assert max(shares) > 0.1


@pytest.mark.parametrize("power", POWERS)
def test_each_power_of_two_is_within_its_error(power):
    fractions = np.append(np.arange(0, 1 << 32, 40_503), (1 << 32) - 1)
    found = np.abs(power.run(fractions) / 2.0 ** (30 + fractions / 2**32) - 1).max()
    assert power.error / 10 < found <= power.error


def test_by_default_the_smallest_output_of_an_exp_link_keeps_its_digits():
    model = replace(
        draw_wide_model("exp", 0),
        inputs=(Input(name="x", accepted=(-1.0, 1.0)),),
        terms=(Linear(intercept=2.0, weights=np.array([12.0])),),
    )
    rows = np.linspace(-1, 1, 3000, dtype=np.float32)[:, None]
    compiled = compile_model(with_default_tolerance(model, rows, None), "m")
    stated = float(re.search(r"M_MAX_RELATIVE_ERROR (\S+)f", compiled.header)[1])
    errors = np.abs(compiled.twin.run(rows).value / np.exp(2 + 12 * rows[:, 0].astype(float)) - 1)
    assert errors.max() <= stated <= 1 / 5000


@pytest.mark.parametrize(("layout", "target"), [("size", "atmega2560"), ("dense", "host"), ("mixed", "host")])
def test_shared_trees_with_more_kinds_of_leaf_than_one_table_holds(layout, target):
    random = np.random.default_rng(0)
    trees = forest_of([tree(random, 3, depth, 1.0, 1e6) for depth in (10, 6, 6)], 0.0)
    sums = range(16)
    model = Model(
        target=Target(name="y"),
        inputs=tuple(Input(name=name, accepted=(-2.0, 2.0)) for name in "abc"),
        outputs=tuple(Output(name=f"y{k}") for k in sums),
        tolerance=0.001,
        terms=tuple(replace(trees, value=random.normal(size=len(trees.value)), sum=k) for k in sums),
    )
    compiled = in_layout(model, layout, model.tolerance)
    assert len(compiled.twin.parts[0].rows) > 1
    assert_twins_bits(compiled, assert_within_bound(compiled, 1000)[::3], target, "-O0", *STRICT_C)


def test_a_plain_prediction_skips_the_interval():
    random = np.random.default_rng(0)
    model = Model(
        target=Target(name="y"),
        inputs=tuple(Input(name=name, accepted=(-1.0, 1.0)) for name in "abcd"),
        # A lone table of weights gets a quicker routine. Beside this one, both models have the same.
        constraints=(Constraint(name="sum", weights=(1.0,) * 4, accepted=(-5.0, 5.0)),),
        tolerance=0.001,
        interval=Interval(level=0.9, half_width=0.5, terms=(network("relu")(random, 4),)),
        terms=(hinge_sum(random, 4),),
    )
    rows = draw_rows(model, 40)
    whole, plain, bare = (
        run(function_of(compile_model(item, "m", Options(optimize="size")), ends), rows, "atmega2560")
        for item, ends in ((model, True), (model, False), (replace(model, interval=None), False))
    )
    # What is left is the passing of the words, and of a scale.
    assert plain.flash_bytes - bare.flash_bytes < (whole.flash_bytes - bare.flash_bytes) / 5
    assert plain.cost.mean() - bare.cost.mean() < (whole.cost.mean() - bare.cost.mean()) / 10


@every_kind
def test_the_flash_estimate_is_near_the_linkers_figure(kind):
    """Of tables: in branching code, a compiler drops the many leaves of drawn trees that no input reaches."""
    compiled = compiled_for(kind, 1, "size")
    assert compiled.flash_measured and 1 / 1.4 < compiled.estimated_bytes / compiled.flash_bytes < 1.4
