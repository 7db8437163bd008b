"""The numeric contract, over drawn models of every kind. HHV_SEEDS=50 draws more of them."""

import functools
import os
from dataclasses import replace

import numpy as np
import pytest

from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.model.status import Status
from tests.codegen.contract_checks import (
    SANITIZERS,
    STRICT_C,
    WARNINGS,
    assert_clean_in_clang,
    assert_twins_bits,
    assert_within_bound,
    errors_of,
    files_of,
)
from tests.codegen.drawn import KINDS, draw_model, draw_rows
from tests.support import require
from tests.support.processors import PROCESSORS, RUNNABLE, Function, compile_only

SEEDS = int(os.environ.get("HHV_SEEDS", "1"))
LEVELS = "-Os", "-O2", "-O0", "-O3", "-O1"
LAYOUTS = "speed", "size"
# What a compiler may call for plain integer arithmetic, and for copying or clearing an array.
INTEGER_HELPERS = "mul", "shl", "shr", "lsl", "lsr", "asr", "clz", "mem", "_case_", "tablejump", "bswap"

every_kind = pytest.mark.parametrize("kind", KINDS)
every_layout = pytest.mark.parametrize("layout", LAYOUTS)


@functools.cache
def compiled_for(kind, seed, layout):
    """The tolerance runs from the default to a hundred times that."""
    model = draw_model(kind, seed)
    tolerance = model.tolerance * [1, 100, 7][seed % 3]
    compiled = compile_model(model, "drawn", Options(optimize=layout, tolerance=tolerance))
    assert compiled.proven and compiled.max_error <= tolerance
    return compiled


@every_kind
@every_layout
@pytest.mark.parametrize("seed", range(6 * SEEDS))
def test_the_error_is_within_the_bound(kind, layout, seed):
    compiled = compiled_for(kind, seed, layout)
    rows = assert_within_bound(compiled, 6000)
    answers = compiled.twin.run(rows)
    assert (answers.status >= Status.OK).mean() > 0.3
    assert np.array_equal(np.isnan(answers.value), answers.status < Status.OK)
    if interval := compiled.model.interval:
        for distance in (answers.high - answers.value, answers.value - answers.low):
            usable = distance[answers.status >= Status.OK]
            np.testing.assert_allclose(usable, interval.half_width, rtol=0, atol=2 * compiled.max_error)


@every_kind
@every_layout
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_c_gives_the_twins_bits_with_no_undefined_behaviour(kind, layout, seed):
    compiled = compiled_for(kind, 2 * seed + LAYOUTS.index(layout), layout)
    rows = np.vstack([assert_within_bound(compiled, 1000), draw_rows(compiled.model, 10_000, seed=1)])
    assert_twins_bits(compiled, rows, "host", "-O1", *STRICT_C, *SANITIZERS, with_interval=True)


@every_kind
@every_layout
@pytest.mark.parametrize("target", [name for name in RUNNABLE if name not in ("host", "atmega328p")])
@pytest.mark.parametrize("turn", range(SEEDS))
def test_every_processor_gives_the_same_bits(kind, layout, target, turn):
    """Seeds and optimisation levels rotate, so that each processor meets them all."""
    place = turn + list(KINDS).index(kind) + RUNNABLE.index(target) + LAYOUTS.index(layout)
    compiled = compiled_for(kind, 6 * turn + place % 6, layout)
    flags = LEVELS[place % len(LEVELS)], *STRICT_C
    assert_twins_bits(
        compiled, assert_within_bound(compiled, 1000), target, *flags, with_interval=place % 2 == 1
    )


@every_layout
@pytest.mark.parametrize("level", LEVELS)
def test_every_optimisation_level_gives_the_same_bits_on_an_uno(layout, level):
    for kind in ("tanh", "linear-and-forest"):
        compiled = compiled_for(kind, 0, layout)
        assert_twins_bits(compiled, assert_within_bound(compiled, 1000), "atmega328p", level, *STRICT_C)


@every_layout
@pytest.mark.parametrize("target", [name for name in PROCESSORS if name not in ("atmega328p", "cortex-m4f")])
def test_it_is_clean_cpp_and_needs_no_floating_point_library(layout, target):
    require(PROCESSORS[target].tools[0])
    kinds = "mixture", "model-tree", "polynomial", "relu"
    options = Options(optimize=layout, self_test=True)
    files = files_of(*(compile_model(draw_model(kind, 3), kind, options) for kind in kinds))
    language = STRICT_C if target == "xtensa" else ("-xc++", "-std=c++11", *WARNINGS)
    needed = compile_only(Function(files, ""), target, ("-Os", *language))
    assert not [name for name in needed if "sf" in name or not any(word in name for word in INTEGER_HELPERS)]


@every_kind
def test_clang_takes_both_layouts_without_a_warning(kind):
    assert_clean_in_clang(
        *(compiled_for(kind, seed, layout) for seed in range(3 * SEEDS) for layout in LAYOUTS)
    )


@every_kind
def test_an_understated_bound_is_caught(kind):
    """The bound is within reach of the errors found: a tenth of it would fail these tests."""
    candidates = [compiled_for(kind, seed, "size") for seed in range(6)]
    shares = [errors_of(item, draw_rows(item.model, 6000)).max() / item.max_error for item in candidates]
    tightest = candidates[np.argmax(shares)]
    with pytest.raises(AssertionError, match="beyond the bound"):
        assert_within_bound(replace(tightest, max_error=tightest.max_error / 10), 6000)
