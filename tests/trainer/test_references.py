"""Our own algorithms against the recorded answers of independent programs (see reference/record.py)."""

from dataclasses import astuple

import numpy as np
import pytest

from hhv_codegen.importers import import_model
from hhv_trainer.explanation.shapley import shapley_values
from hhv_trainer.families.papers.m5 import ModelTree
from hhv_trainer.families.papers.mars import Mars
from hhv_trainer.studies.biomass_regression_tests import regress
from tests.support import measured
from tests.trainer.reference import cases


def held_out_rmse(estimator, case):
    x, y = (
        cases.read_columns(measured("coal-daf-254.csv"), "CHNS") if case == "coal" else cases.TABLES[case]()
    )
    errors = []
    for fold in range(cases.FOLDS):
        held = cases.fold_of(len(y)) == fold
        errors.extend(estimator.fit(x[~held], y[~held]).predict(x[held]) - y[held])
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("case", [*cases.TABLES, "coal"])
def test_mars_is_within_five_percent_of_earth(case):
    assert held_out_rmse(Mars(), case) == pytest.approx(cases.recorded("r")["mars_rmse"][case], rel=0.05)


@pytest.mark.parametrize("case", [*cases.TABLES, "coal"])
def test_m5_is_within_five_percent_of_weka(case):
    assert held_out_rmse(ModelTree(), case) == pytest.approx(
        cases.recorded("weka")["m5_rmse"][case], rel=0.05
    )


@pytest.mark.parametrize("case", cases.REGRESSIONS)
def test_regression_and_its_four_tests_equal_r(case):
    fit = regress(*cases.REGRESSIONS[case]())
    outlier, row = fit.bonferroni_outlier()
    ours = {
        "coefficients": fit.coefficients,
        "standard_errors": fit.standard_errors,
        "p": fit.p,
        "shapiro_wilk": astuple(fit.shapiro_wilk()),
        "breusch_pagan": astuple(fit.breusch_pagan()),
        "durbin_watson": astuple(fit.durbin_watson()),
        "bonferroni_outlier": (*astuple(outlier), row),
    }
    for name, theirs in cases.recorded("r")["regression"][case].items():
        np.testing.assert_allclose(ours[name], theirs, rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("kind", cases.explained()[0])
def test_shapley_values_equal_shap_for_each_kind_of_term(kind):
    terms, rows, background = cases.explained()
    theirs = cases.recorded("shap")["exact_explainer"][kind]
    np.testing.assert_allclose(shapley_values([terms[kind]], rows, background), theirs, atol=1e-9)


def test_shapley_values_of_an_xgboost_model_equal_tree_shap():
    x = cases.biomass()[0].astype(np.float32).astype(float)
    ours = shapley_values(import_model(cases.HERE / "biomass-trees.json").terms, x[:8], x[8:58])
    np.testing.assert_allclose(ours, cases.recorded("shap")["tree_explainer"], atol=1e-5)
