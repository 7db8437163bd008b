"""The models that ship, and the accuracy of training on measured coals."""

import subprocess
import sys

import numpy as np
import pytest

import hhv_trainer
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.errors import InputError
from hhv_codegen.model.status import Status
from hhv_trainer.built_in import BUILT_INS
from hhv_trainer.chemistry.correlations import CORRELATIONS
from recipes.built_in import RECIPES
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


@pytest.mark.parametrize("name", ["coal", "coal-daf", "coal-proximate"])
def test_the_coal_models_accept_their_own_data(name):
    model = hhv_trainer.load(name)
    data = read("coalqual.csv", model, basis="ar")
    assert RECIPES[name].read(measured("coalqual.csv").parent).digest == model.provenance["data_hash"]
    # The limits of its kind flag the few coals that are as much like peat or char.
    assert (model.status(data.x) >= Status.OK).all() and np.mean(model.status(data.x) == Status.OK) > 0.99
    assert 0.94 < np.mean(np.abs(model.predict(data.x) - data.y) <= model.half_width(data.x)) < 0.97
