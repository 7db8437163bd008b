"""The floating-point C that m2cgen writes from our terms."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from hhv_codegen.c.m2cgen_backend import plain_function
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.errors import UnsupportedModelError
from hhv_codegen.importers import import_model
from tests.codegen.contract_checks import STRICT_C, function_of
from tests.codegen.drawn import draw_rows
from tests.codegen.drawn_outputs import draw_wide_model
from tests.codegen.importers.samples import beside_thresholds, table, with_gaps
from tests.support import require
from tests.support.processors import Function, run

CALL = "int call(const float *x, float *out) { *out = (float)score(x); return 0; }\n"
ESTIMATORS = {
    "xgboost": XGBRegressor(n_estimators=12, max_depth=4),
    "no splits": XGBRegressor(n_estimators=2, gamma=1e9),
    "forest": make_pipeline(StandardScaler(), RandomForestRegressor(3, max_depth=6, random_state=0)),
    "linear": Ridge(),
    "polynomial": make_pipeline(StandardScaler(), PolynomialFeatures(2), Ridge()),
    "network": make_pipeline(
        StandardScaler(), MLPRegressor(hidden_layer_sizes=(4, 3), activation="logistic", max_iter=5)
    ),
    "svr": make_pipeline(StandardScaler(), SVR(epsilon=3)),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("target", ["host", "atmega2560"])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_it_predicts_as_the_library_does(kind, target):
    require("gcc", "avr-gcc")
    x, y = table()
    estimator = ESTIMATORS[kind].fit(with_gaps(x) if kind in ("xgboost", "forest") else x, y)
    model = import_model(estimator, x.astype(np.float32))
    rows = beside_thresholds(model, x, repeats=1)
    if model.accepts_missing:
        rows = np.vstack([rows, with_gaps(rows)])
    flags = "-O1", "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Werror"
    result = run(Function({"a.c": plain_function(model, "score") + CALL}, "call"), rows, target, flags)
    np.testing.assert_allclose(result.value, estimator.predict(rows), rtol=0, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_it_fills_inputs_and_computes_an_interval_that_varies(seed):
    model = draw_wide_model("interval", seed)
    rows = draw_rows(model, 300)
    compiled = compile_model(model, "m", Options(backend="m2cgen"))
    result = run(function_of(compiled, with_interval=True), rows, "host", ("-O1", *STRICT_C))
    np.testing.assert_array_equal(result.status, model.status(rows))
    expected = model.predict(rows) + model.half_width(rows)
    np.testing.assert_allclose(result.high, expected, rtol=1e-6, atol=model.tolerance)


def test_what_m2cgen_lacks_is_refused():
    for kind, name in (("exp", "the exp link"), ("outputs", "several outputs"), ("votes", "a classifier")):
        with pytest.raises(UnsupportedModelError, match=name):
            plain_function(draw_wide_model(kind, 0), "score")
    comb = DecisionTreeRegressor().fit(np.eye(150), np.arange(150))
    with pytest.raises(UnsupportedModelError, match="depth 149"):
        plain_function(import_model(comb), "score")
