"""Choosing layouts, and finding a device's program again."""

import numpy as np
import pytest
from msgspec.structs import replace

from hhv_codegen.boards import BOARDS
from hhv_codegen.compiler.choose_layout import Options, compile_model, compile_models
from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.errors import BudgetError, InputError
from hhv_codegen.importers.join_trees import forest_of
from hhv_codegen.model.model import Constraint, Input, Model, Target
from hhv_codegen.model.terms import LEAF
from tests.codegen.contract_checks import in_layout
from tests.codegen.drawn import KINDS, draw_model, tree


def forest_model(seed=0, trees=60):
    random = np.random.default_rng(seed)
    forest = forest_of([tree(random, 3, 5, 0.95, 40) for _ in range(trees)], 0.0)
    inputs = tuple(Input(name=name, accepted=(-2, 2), trained=(-1, 1)) for name in "abc")
    return Model(target=Target(name="y"), inputs=inputs, tolerance=0.05, terms=(forest,))


def with_room(models, free, **options):
    return compile_models(models, Options(board="uno", **options), BOARDS["uno"].flash_bytes - free)


def test_less_room_steps_down_the_layouts_until_none_fits():
    models, free = {"m": forest_model()}, BOARDS["uno"].flash_bytes
    for layout in ("speed", "mixed", "size", "dense"):
        (compiled,) = with_room(models, free)
        assert compiled.layout == layout and compiled.flash_bytes <= free
        # Between `mixed` with every tree as code and `size` lies a step for each tree.
        smallest = with_room(models, free, optimize="size")[0] if layout == "mixed" else None
        free = smallest.flash_bytes if smallest else compiled.flash_bytes - 1
    with pytest.raises(BudgetError, match=f"needs {free + 1:,} bytes.*has {free:,} free") as refusal:
        with_room(models, free)
    tolerance = float(str(refusal.value).split("--tolerance ")[1].split(",")[0])
    assert with_room(models, free, tolerance=tolerance)[0].flash_bytes <= free
    assert "--board mega" in str(refusal.value)


def test_the_larger_of_two_models_gives_way_first():
    models = {"small": forest_model(1, 10), "large": forest_model()}
    small, large = with_room(models, 12_000)
    assert small.layout == "speed" and large.layout in ("mixed", "size")
    assert small.flash_bytes + large.flash_bytes <= 12_000


def test_a_huge_forest_is_refused_by_a_floor_that_no_layout_is_below():
    random = np.random.default_rng(0)
    forest = forest_of([tree(random, 7, 11, 1, 10**6) for _ in range(25)], 0.0)
    inputs = tuple(Input(name=name, accepted=(-2, 2)) for name in "abcdefg")
    model = Model(target=Target(name="y"), inputs=inputs, tolerance=0.05, terms=(forest,))
    with pytest.raises(BudgetError, match=r"needs at least [\d,]+ bytes.*has 20,000 free") as refusal:
        with_room({"m": model}, 20_000)
    floor = int(str(refusal.value).split()[4].replace(",", ""))
    assert all(floor < in_layout(model, layout, 0.05).estimated_bytes for layout in ("size", "dense"))


@pytest.mark.parametrize("tolerance", [0, -1, float("nan"), float("inf")])
def test_a_tolerance_must_be_a_positive_number(tolerance):
    with pytest.raises(InputError, match="positive number"):
        compile_model(forest_model(trees=1), "m", Options(tolerance=tolerance))


def test_the_probes_reach_every_leaf_that_accepted_inputs_can():
    closure = Constraint(name="sum", weights=(1, 1, 1), accepted=(-0.5, 0.5))
    model = replace(forest_model(), constraints=(closure,))
    many = np.random.default_rng(0).uniform(-1.2, 1.2, (100_000, 3)).astype(np.float32)
    forest = model.terms[0]

    def reached(rows):
        return set(forest.leaves(rows[model.status(rows) >= 0].astype(float)).ravel().tolist())

    assert len(reached(many)) > np.count_nonzero(forest.feature == LEAF) / 3
    assert reached(many) <= reached(probe_vectors(model))


@pytest.mark.parametrize("kind", KINDS)
def test_the_probes_have_enough_accepted_rows_and_some_refused(kind):
    model = draw_model(kind, 1)
    status = model.status(probe_vectors(model, 200))
    assert np.count_nonzero(status >= 0) >= 200 and {-1, -2} <= set(status.tolist())
