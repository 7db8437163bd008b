"""A network's proven bound, against a search for its worst input."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from hhv_codegen.compiler.recipe import Recipe
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.to_model import model_of
from hhv_codegen.integer.layouts import SPEED
from hhv_codegen.integer.smooth import network
from hhv_codegen.model.terms import Network
from tests.codegen.contract_checks import assert_twins_bits, assert_within_bound, in_layout
from tests.codegen.drawn import draw_model
from tests.support.processors import RUNNABLE

KINDS = "tanh", "relu", "logistic"
# Even seeds draw no constraint, so that every input in the accepted box is answered.
DRAWS = [(kind, seed, looser) for kind in KINDS for seed in range(0, 12, 2) for looser in (1, 30)]


def worst_error(program):
    """Keeps the worst rows of each round, and tries ever nearer neighbours of them. Corners are among the first."""
    random, model = np.random.default_rng(0), program.model
    low, high = model.guard.limits[:, :2].T.astype(float)
    rows = low + (high - low) * random.uniform(-0.3, 1.3, (4000, len(low)))
    for reach in np.geomspace(0.2, 1e-5, 10):
        rows = np.clip(rows, low, high).astype(np.float32)
        errors = np.abs(program.run(rows).value - model.reference(rows))
        worst = rows[np.argsort(errors)[-30:]]
        moves = random.normal(0, reach, (1500, len(low))) * (high - low)
        rows = np.vstack([worst, worst[random.integers(30, size=1500)] + moves])
    return errors.max()


def lowered(kind, seed, looser, revision=2):
    model = draw_model(kind, seed)
    return Recipe(SPEED, model.tolerance * looser, None, revision).lower(model)


def coarse_input():
    """|x − 1070|, in a range that uses few of an input word's values."""
    term = Network(
        intercept=0.0,
        weights=(np.array([[1.0, -1.0]]),),
        biases=(np.array([-1070.0, 1070.0]),),
        activation="relu",
        output_weights=np.ones(2),
    )
    model = model_of(ImportedTerms((term,), 1, "relu"), np.linspace(1030, 1110, 50)[:, None])
    return Recipe(SPEED, 0.1).lower(model)


@functools.cache
def share_of_bound(*draw):
    program = lowered(*draw)
    return worst_error(program) / program.max_error


@pytest.mark.parametrize("draw", DRAWS)
def test_the_worst_input_found_is_within_the_bound(draw):
    assert share_of_bound(*draw) <= 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_bound_of_half_the_size_would_be_caught(kind):
    assert max(share_of_bound(*draw) for draw in DRAWS if draw[0] == kind) > 0.5


@pytest.mark.parametrize("forgotten", ["drifts", "inputs"])
def test_a_proof_that_forgets_a_source_of_error_is_caught(forgotten, monkeypatch):
    whole = network.error_span

    def forgetful(activation, inputs, stages, output, effort):
        if forgotten == "inputs":
            return whole(activation, replace(inputs, error=0 * inputs.error), stages, output, effort)
        stages = [item._replace(dense=replace(item.dense, drifts=0 * item.dense.drifts)) for item in stages]
        return whole(activation, inputs, stages, replace(output, drifts=0 * output.drifts), effort)

    monkeypatch.setattr(network, "error_span", forgetful)
    programs = [coarse_input()] if forgotten == "inputs" else (lowered(*draw) for draw in DRAWS)
    assert any(worst_error(program) > program.max_error for program in programs)


def test_the_bound_is_mostly_reached_where_an_input_is_coarse():
    program = coarse_input()
    assert 0.6 < worst_error(program) / program.max_error <= 1


def test_the_proof_by_slopes_never_needs_wider_words_and_sometimes_narrower():
    saved = [
        lowered(*draw, revision=1).inputs.width.bits - lowered(*draw).inputs.width.bits for draw in DRAWS
    ]
    assert min(saved) == 0 and max(saved) > 0


@pytest.mark.parametrize("target", [name for name in RUNNABLE if name != "atmega328p"])
@pytest.mark.parametrize("kind, layout", [("relu", "speed"), ("tanh", "size")])
def test_short_weights_on_wide_words_give_the_same_bits_everywhere(kind, layout, target):
    models = (draw_model(kind, seed) for seed in range(0, 60, 2))
    candidates = (in_layout(model, layout, model.tolerance) for model in models if len(model.inputs) > 4)
    compiled = next(
        item for item in candidates if item.twin.inputs.width.bits == 24 and item.twin.parts[0].output.short
    )
    assert_twins_bits(compiled, assert_within_bound(compiled, 1000), target)
