"""The code that only one processor runs, on the models that reach it."""

import numpy as np
import pytest
from msgspec.structs import replace

from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.to_model import model_of
from hhv_codegen.model.terms import KernelSum
from tests.codegen.contract_checks import STRICT_C, assert_twins_bits, assert_within_bound, in_layout
from tests.codegen.drawn import draw_model


@pytest.mark.parametrize("layout", ["speed", "size"])
@pytest.mark.parametrize("gamma", [0.05, 3, 500, 20_000])
def test_avr_multiplies_words_of_32_bits_as_the_twin_does(gamma, layout):
    """The narrower the kernels, the lower the point of a squared distance lies in its 64 bits."""
    random = np.random.default_rng(0)
    centres = random.uniform(-1, 1, (8, 2))
    term = KernelSum(intercept=0.0, centres=centres, gammas=np.full(2, gamma), weights=random.normal(size=8))
    model = model_of(ImportedTerms((term,), 2, "kernels"), random.uniform(-1, 1, (100, 2)))
    compiled = in_layout(model, layout, 2e-6 * max(1, gamma**0.5))
    assert compiled.twin.inputs.width.bits == 32
    near = np.repeat(centres, 20, axis=0) + random.normal(0, min(0.3, gamma**-0.5), (160, 2))
    rows = np.vstack([assert_within_bound(compiled, 1000)[:100], model.rows(near)])
    assert_twins_bits(compiled, rows, "atmega2560")


@pytest.mark.parametrize("level", ["-Os", "-O0"])
@pytest.mark.parametrize("seed", range(6))
def test_an_fpu_makes_the_twins_words(seed, level):
    model = replace(draw_model("linear", seed), constraints=())
    compiled = in_layout(model, "speed", model.tolerance * 30 ** (seed % 2))
    rows = assert_within_bound(compiled, 1000)
    zeros = np.float32([0.0, -0.0, 1e-45, -1e-45, -1e-30])[:, None] * np.ones_like(rows[:1])
    assert_twins_bits(compiled, np.vstack([rows, zeros]), "cortex-m4f", level, *STRICT_C)
