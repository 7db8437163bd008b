"""The models that ship, and the accuracy of training on measured coals."""

import subprocess
import sys

import numpy as np
import pytest

import hhv_trainer
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.errors import InputError
from hhv_codegen.model.status import Status
from hhv_trainer.built_in import BUILT_INS, FORMER, built_in_name, former_ids
from hhv_trainer.chemistry.correlations import CORRELATIONS
from recipes.built_in import RECIPES
from recipes.measured_fuels import RANKS
from recipes.ratio_formulas import MAX_GAP, RANGES
from tests.support import hhv, measured


@pytest.mark.parametrize("name", BUILT_INS)
def test_each_is_small_and_has_a_card_and_a_recipe(name):
    model = hhv_trainer.load(name)
    for options in (Options(), Options("uno")):
        compiled = compile_model(model, name, options)
        assert compiled.flash_bytes <= 7000 and compiled.max_error <= 0.005
    assert model.status(model.provenance["input_means"]) == Status.OK
    card = hhv("info", name).stdout
    assert all(word in card for word in (model.id, "MJ/kg", "RMSE", "95%", "Limits", "credit"))
    assert name in RECIPES


def test_the_biomass_recipe_makes_the_shipped_model():
    shipped, made = (
        hhv_trainer.load("biomass-proximate"),
        RECIPES["biomass-proximate"].make(measured("coalqual.csv").parent),
    )
    x = [[5, 78, 17], [20, 64, 16]]
    assert made.predict(x) == pytest.approx(shipped.predict(x), abs=1e-6)
    assert made.half_width(x) == pytest.approx(shipped.half_width(x), rel=0.01)


def test_loading_imports_no_training_library():
    code = "import sys, hhv_trainer; hhv_trainer.load('biomass').predict([48, 6, 1]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "hhv_trainer" in modules and not {"sklearn", "xgboost", "scipy"} & set(modules.split())


def test_an_unknown_name_lists_the_built_ins():
    with pytest.raises(InputError, match="coal-proximate"):
        hhv_trainer.load("peat")


def read(file, model, **options):
    return hhv_trainer.read_dataset(
        measured(file),
        hhv_trainer.TableOptions(**options),
        inputs=model.input_names,
        model_basis=model.target.basis,
    )


def test_biomass_is_no_worse_than_friedl_on_another_compilation():
    model = hhv_trainer.load("biomass")
    data = read("csiro-biomass.csv", model)
    friedl = CORRELATIONS["friedl"].evaluate(data.columns, "dry")
    assert np.abs(model.predict(data.x) - data.y).mean() < np.abs(friedl - data.y).mean()


@pytest.mark.parametrize("name", [name for name in BUILT_INS if name.startswith("coal")])
def test_the_coal_models_accept_their_own_data_and_hold_every_rank(name):
    """benchmarks/accuracy.py measures the same on counties that were held out."""
    model, data = hhv_trainer.load(name), RECIPES[name].read(measured("coalqual.csv").parent)
    assert data.digest == model.provenance["data_hash"]
    # The limits of its kind flag the few coals that are as much like peat or char.
    assert (model.status(data.x) >= Status.OK).all() and np.mean(model.status(data.x) == Status.OK) > 0.99
    held = np.abs(model.predict(data.x) - data.y) <= model.half_width(data.x)
    assert held.mean() > 0.94
    assert all(held[data.columns["rank"] == rank].mean() >= 0.9 for rank in range(len(RANKS) - 1))
    for model_id in former_ids(name):
        assert model.half_width(data.x).mean() < hhv_trainer.load(model_id).interval.half_width


@pytest.mark.parametrize("name", CORRELATIONS)
def test_a_correlation_is_a_model_of_its_own_inputs_that_compiles(name):
    model, formula = hhv_trainer.load(name), CORRELATIONS[name]
    assert model.input_names == formula.needs and built_in_name(model.id) == name and model.interval.terms
    low, high = np.array([item.trained for item in model.inputs]).T
    x = np.random.default_rng(0).uniform(low, high, (200, len(low)))
    expected = formula.evaluate(dict(zip(formula.needs, x.T, strict=True)), model.target.basis)
    assert model.reference(x) == pytest.approx(expected, abs=MAX_GAP if name in RANGES else 1e-4)
    assert compile_model(model, "model", Options()).max_error <= 0.005


@pytest.mark.parametrize("name", ["coal", "boie"])
def test_a_built_in_opens_by_its_own_id(name):
    model_id = hhv_trainer.load(name).id
    assert hhv_trainer.load(model_id).id == model_id


@pytest.mark.parametrize("model_id", FORMER)
def test_a_built_in_of_an_earlier_release_opens_by_its_id(model_id):
    old, new = hhv_trainer.load(model_id), hhv_trainer.load(built_in_name(model_id))
    assert old.id == model_id != new.id and (old.input_names, old.target) == (new.input_names, new.target)
