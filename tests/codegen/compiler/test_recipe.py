"""Naming a program, and making it again from what a device reports."""

import dataclasses
import json
from pathlib import Path

import jinja2
import msgspec
import numpy as np
import pytest

from hhv_codegen.c.jinja_environment import environment
from hhv_codegen.c.seal import sealed
from hhv_codegen.compiler import recipe
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.compiler.recipe import Recipe, TwinError, twin_for
from hhv_codegen.integer.layouts import SPEED
from tests.codegen.drawn import KINDS, draw_model, draw_rows

# For each revision of the arithmetic, and each kind drawn from seed 1 or the seed named: recipes and their program ids.
PINNED = json.loads(Path(__file__).with_name("program_ids.json").read_text())
every_layout = pytest.mark.parametrize("optimize", ["speed", "size"])


@every_layout
@pytest.mark.parametrize("kind", ["forest", "tanh", "mixture"])
def test_a_recipe_gives_the_same_program_under_any_name(kind, optimize):
    model = draw_model(kind, 1)
    compiled = compile_model(model, "anything", Options(optimize=optimize, self_test=True))
    twin, rows = twin_for(model, compiled.recipe, compiled.program_id), probe_vectors(model)
    assert compiled.recipe.endswith(f",r{recipe.REVISION}") and twin.max_error == compiled.max_error
    np.testing.assert_array_equal(twin.run(rows), compiled.twin.run(rows))


def test_the_longest_recipe_fits_a_modbus_card():
    longest = Recipe(SPEED, 1.23e-30, -100, 99)
    assert len(str(longest)) <= 24
    assert Recipe.parse(str(longest).replace("r99", "r1")) == dataclasses.replace(longest, revision=1)


@pytest.mark.parametrize("revision", recipe.REVISIONS)
def test_a_revision_keeps_making_its_programs(revision):
    """If this fails, devices in the field would lose their twins: add a revision, and leave the old ids."""
    assert PINNED[str(revision)]
    for drawn, programs in PINNED[str(revision)].items():
        kind, _, seed = drawn.partition(" ")
        for text, program_id in programs.items():
            assert Recipe.parse(text).revision == revision
            assert twin_for(draw_model(kind, int(seed or 1)), text, program_id).id == program_id


@pytest.mark.parametrize("backend", ["integer", "m2cgen"])
def test_renaming_a_macro_changes_no_id(backend, monkeypatch):
    model, options = draw_model("linear-and-forest", 1), Options(backend=backend)
    before = compile_model(model, "m", options)
    source, program_id = before.source, before.program_id

    templates = environment("hhv_codegen.c")
    renamed = {
        name: templates.loader.get_source(templates, name)[0].replace("OPAQUE", "HIDDEN")
        for name in templates.list_templates()
    }
    monkeypatch.setattr(templates, "loader", jinja2.DictLoader(renamed))
    after = compile_model(model, "m", options)
    assert "OPAQUE" in source and after.source == sealed(source.replace("OPAQUE", "HIDDEN"))
    assert after.program_id == program_id


def with_one_number_changed(value):
    """Copies of a program or a piece of one, found by walking its fields and not by asking for its `numbers`."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | np.integer):
        yield value + 1 if abs(value) < 64 else value + (1 << 12)
    elif isinstance(value, np.ndarray):
        for place in np.unique(np.linspace(0, value.size - 1, 4).astype(int)) if value.size else ():
            copy, old = value.copy(), value.flat[place]
            copy.flat[place] = not old if value.dtype == bool else old // 2 - 1
            yield copy
    elif isinstance(value, list | tuple):
        make = getattr(value, "_make", type(value))
        for place, item in enumerate(value):
            for other in with_one_number_changed(item):
                yield make([*value[:place], other, *value[place + 1 :]])
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            # The inputs' ranges are a copy of the guard's, and `run` needs them only for rows that it refuses.
            if field.name not in ("low", "high"):
                for other in with_one_number_changed(getattr(value, field.name)):
                    yield dataclasses.replace(value, **{field.name: other})
    elif isinstance(value, msgspec.Struct) and hasattr(value, "threshold"):
        for name in ("threshold", "missing_left", "value"):
            for other in with_one_number_changed(getattr(value, name)):
                yield msgspec.structs.replace(value, **{name: other})


@pytest.mark.parametrize(("kind", "seed"), [*((kind, 1) for kind in KINDS), ("forest", 2), ("forest", 4)])
def test_every_number_that_moves_an_answer_moves_the_id(kind, seed):
    model = draw_model(kind, seed)
    program = compile_model(model, "m").twin
    rows = np.vstack([draw_rows(model, 60), probe_vectors(model, 20)[:200]])
    answers, moved = np.array(program.run(rows)), 0
    for other in with_one_number_changed(program):
        if other.id == program.id:
            np.testing.assert_array_equal(other.run(rows), answers)
        else:
            moved += 1
    assert moved >= 10


def test_only_floating_point_has_no_twin():
    model = draw_model("linear", 1)
    compiled = compile_model(model, "m", Options(backend="m2cgen"))
    assert twin_for(model, compiled.recipe, compiled.program_id) is None


@pytest.mark.parametrize(
    "text",
    ["", "older,0.05", "size,0", "size,nan", "size,1e+999", "size,1,2,3", "size,1,r99", "size,1e-300,r1"],
)
def test_a_recipe_that_cannot_be_followed_is_an_error(text):
    with pytest.raises(TwinError, match="recipe") as refusal:
        twin_for(draw_model("forest", 1), text, "00000000")
    assert refusal.value.twin is None


@pytest.mark.parametrize("leaf_scale", [-999, -200, 200, 999])
def test_so_is_an_absurd_leaf_scale(leaf_scale):
    model = draw_model("forest", 1)
    with pytest.raises(TwinError):
        twin_for(model, f"size,{model.tolerance:g},{leaf_scale},r1", "00000000")


def test_another_program_id_is_an_error_that_still_has_the_twin():
    compiled = compile_model(draw_model("linear", 1), "m")
    with pytest.raises(TwinError, match=f"0badc0de.*{compiled.program_id}") as refusal:
        twin_for(compiled.model, compiled.recipe, "0badc0de")
    assert refusal.value.twin.id == compiled.program_id


def test_a_fault_in_the_lowering_is_not_taken_for_a_missing_twin(monkeypatch):
    monkeypatch.setattr(recipe, "lower", lambda model: model)
    with pytest.raises(TypeError):
        twin_for(draw_model("linear", 1), "speed,0.005", "00000000")
