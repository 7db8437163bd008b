"""One way to open a model, from Python and from the command line."""

from pathlib import Path

import numpy as np
import pytest
import xgboost

import hhv_trainer
from hhv_codegen.errors import InputError
from hhv_codegen.model_file import save_model
from tests.support import hhv, hhv_json


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trees():
    x = np.random.default_rng(0).uniform(0, 9, (50, 2))
    fitted = xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(x, x[:, 0] * x[:, 1])
    fitted.save_model("trees.json")
    return fitted, x


def test_a_file_does_not_hide_the_built_in_of_its_name():
    coal, biomass = hhv_trainer.load("coal"), hhv_trainer.load("biomass")
    save_model(biomass, "coal")
    assert hhv_trainer.load("coal").id == hhv_json("info", "coal")["id"] == coal.id
    assert hhv_trainer.load("./coal").id == hhv_json("info", "./coal")["id"] == biomass.id
    assert hhv_trainer.load(Path("coal")).id == biomass.id


def test_an_xgboost_file_opens_with_names_and_ranges(trees):
    fitted, x = trees
    model = hhv_trainer.load("trees.json", data={"a": x[:, 0], "b": x[:, 1]}, inputs=["a", "b"])
    assert model.predict(x) == pytest.approx(fitted.predict(x), rel=1e-5)
    assert model.inputs[1].trained == pytest.approx((x[:, 1].min(), x[:, 1].max()))
    assert hhv_trainer.load(model) is model


def test_a_fitted_estimator_is_pointed_to_the_call_that_takes_it(trees):
    with pytest.raises(InputError, match=r"hhv_codegen\.export"):
        hhv_trainer.load(trees[0])


@pytest.mark.usefixtures("trees")
def test_export_takes_the_option_that_its_message_advises():
    Path("rows.csv").write_text("a\tb\n1,234\t2,345\n8,765\t7,654\n")
    arguments = ["export", "trees.json", "-o", "c", "--data", "rows.csv", "--inputs", "a,b"]
    assert "--decimal" in hhv(*arguments, status=2).stderr
    expected = hhv_trainer.load(
        "trees.json", data={"a": [1.234, 8.765], "b": [2.345, 7.654]}, inputs=["a", "b"]
    )
    assert hhv_json(*arguments, "--decimal", "comma")["model_id"] == expected.id
