"""The C gives what the user's own object gives for their data, in the type in which they gave it."""

import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn import datasets, ensemble, linear_model, preprocessing, svm, tree
from sklearn.base import clone
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

import hhv_codegen
from hhv_codegen.errors import InputError, UnsupportedModelError
from hhv_codegen.importers import import_model
from hhv_codegen.model.status import Status
from tests.codegen.contract_checks import STRICT_C, function_of
from tests.codegen.importers.samples import as_meant, beside_thresholds, counts
from tests.support import require
from tests.support.processors import run

pytestmark = pytest.mark.filterwarnings("ignore")
SCALERS = [
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.MaxAbsScaler,
]
TREES = [
    XGBRegressor(n_estimators=12, max_depth=4),
    ensemble.HistGradientBoostingRegressor(max_iter=8),
    ensemble.RandomForestRegressor(2, max_depth=7, random_state=0),
    ensemble.ExtraTreesRegressor(2, max_depth=6, random_state=0),
    ensemble.GradientBoostingRegressor(n_estimators=10, random_state=0),
    tree.DecisionTreeRegressor(max_depth=9, random_state=0),
    LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1),
    CatBoostRegressor(iterations=10, depth=4, verbose=0, allow_writing_files=False, thread_count=1),
]
SMOOTH = [
    linear_model.Ridge(),
    svm.SVR(C=30, epsilon=15),
    MLPRegressor(hidden_layer_sizes=(5,), solver="lbfgs", max_iter=20, random_state=0),
]


def assert_within_bound(compiled, rows, expected):
    answers = compiled.twin.run(rows)
    accepted = answers.status >= 0
    assert accepted.mean() > 0.95
    # XGBoost sums in float32, and so does scikit-learn for float32 data.
    rounding = 2e-6 * np.abs(expected).max()
    assert np.abs(answers.value - expected)[accepted].max() <= compiled.max_error + rounding


@pytest.mark.parametrize("scaler", SCALERS[:2])
@pytest.mark.parametrize("kind", [np.int64, np.float64])
def test_a_scaler_before_trees_on_whole_counts(scaler, kind, tmp_path):
    require("gcc")
    x, y = counts()
    pipeline = make_pipeline(scaler(), XGBRegressor(n_estimators=30)).fit(x.astype(kind), y)
    for data in (None, x.astype(kind)):
        compiled = hhv_codegen.export(pipeline, tmp_path, data=data)
        assert_within_bound(compiled, x, pipeline.predict(x.astype(kind)))
    on_host = run(function_of(compiled), x.astype(np.float32), "host", STRICT_C).value
    np.testing.assert_array_equal(on_host, compiled.twin.run(x).value)


def test_a_histogram_booster_on_volts_to_three_decimals(tmp_path):
    x, y = counts()
    volts = (x * 5 / 1023).round(3)
    booster = ensemble.HistGradientBoostingRegressor(max_iter=30).fit(volts, y)
    for data in (None, volts):
        assert_within_bound(hhv_codegen.export(booster, tmp_path, data=data), volts, booster.predict(volts))


def drawn_data(random, form):
    x, y = counts(800, random.integers(1 << 30))
    x = (x - random.choice([0, 0, 400, -3000], 3)) * random.choice([1, 1, 1, 10], 3)
    if form == "integer":
        return x.astype(random.choice([np.int32, np.int64])), y
    volts = x * random.choice([5 / 1023, 0.1, 0.37], 3)
    if form == "decimal":
        return volts.round(random.integers(1, 4)), y
    return (volts + np.ptp(volts, axis=0) * random.normal(0, 0.01, x.shape)).astype(
        form
    ) if form == "float64" else volts.astype(form), y


@pytest.mark.parametrize("seed", range(44 * int(os.environ.get("HHV_SEEDS", "1"))))
def test_drawn_pipelines_have_no_row_past_the_bound_held_out_rows_included(seed, tmp_path, record_property):
    random = np.random.default_rng(seed)
    x, y = drawn_data(random, ["integer", "decimal", "float32", "float64"][seed % 4])
    last = (TREES + SMOOTH)[seed % 11]
    scalers = random.choice(SCALERS, random.choice([1, 1, 2] if last in SMOOTH else [0, 1, 1, 2]))
    if random.random() < 0.3:
        x = pd.DataFrame(x, columns=["a", "b", "c"])
    pipeline = make_pipeline(*(scaler() for scaler in scalers), clone(last)).fit(x[:400], y[:400])
    compiled = hhv_codegen.export(pipeline, tmp_path, data=x[:400], optimize="speed")
    expected = pipeline.predict(x)
    if seed % 4 == 3 and last in TREES:
        # A held-out float64 value may share its float32 with one that the pipeline sends another way.
        meant = pipeline.predict(x * 0 + as_meant(np.asarray(x), np.asarray(x)[:400]))
        beyond_float32 = meant != expected
        record_property("beyond float32", int(beyond_float32.sum()))
        assert beyond_float32.sum() <= 4 and not beyond_float32[:400].any()
        expected = meant
    assert_within_bound(compiled, x, expected)


def test_rows_that_float32_cannot_tell_apart_are_refused(tmp_path):
    x, y = counts(300)
    x[:, 0] += 1_700_000_000
    for last in (ensemble.HistGradientBoostingRegressor(max_iter=5), linear_model.Ridge()):
        pipeline = make_pipeline(preprocessing.StandardScaler(), last).fit(x, y)
        with pytest.raises(UnsupportedModelError, match=r"rows of the data.*too few digits for x0"):
            hhv_codegen.export(pipeline, tmp_path, data=x)
    assert not list(tmp_path.iterdir())


def test_the_bound_makes_room_for_the_rounding_of_the_inputs(tmp_path):
    pascals = np.random.default_rng(0).uniform(101_300, 101_400, (500, 1))
    line = linear_model.LinearRegression().fit(pascals, pascals[:, 0] - 101_325)
    compiled = hhv_codegen.export(line, tmp_path, data=pascals)
    worst = np.abs(compiled.twin.run(pascals).value - line.predict(pascals)).max()
    assert compiled.twin.max_error < worst <= compiled.max_error <= compiled.model.tolerance
    both = line.fit(pascals, (pascals - 101_325) * [1, -2])
    compiled = hhv_codegen.export(both, tmp_path, data=pascals)
    worst = np.abs(compiled.twin.run(pascals).value - both.predict(pascals)).max(axis=0)
    assert (worst <= [item.tolerance for item in compiled.model.outputs]).all()


class WrongOnOneRow(linear_model.Ridge):
    def _decision_function(self, x):
        return super()._decision_function(x) + 0.1 * (x == counts()[0][1234]).all(axis=1)


def test_one_row_past_the_bound_refuses_the_export(tmp_path):
    x, y = counts()
    with pytest.raises(UnsupportedModelError, match=r"on 1 of 2000 rows of the data.*row 1234"):
        hhv_codegen.export(WrongOnOneRow().fit(x, y), tmp_path, data=x)


def with_sentinel(value, effect=0):
    x, y = counts()
    gaps = np.random.default_rng(1).random(x.shape) < 0.05
    return np.where(gaps, value, x), y + effect * gaps.any(axis=1)


@pytest.mark.parametrize(("value", "effect"), [(-999, 0), (-999, 300), (9999, 0), (-1, 0), (0, 0), (1023, 0)])
def test_a_sentinel_that_is_not_recorded_stops_the_export_until_it_is_given(value, effect, tmp_path):
    x, y = with_sentinel(value, effect)
    estimator = XGBRegressor(n_estimators=12, missing=value, subsample=0.8).fit(x, y)
    estimator.save_model(path := tmp_path / "model.json")
    assert_within_bound(hhv_codegen.export(estimator, tmp_path, data=x), x, estimator.predict(x))
    for source in (path, estimator.get_booster()):
        with pytest.raises(InputError, match=f"--missing {value}, or missing={value} "):
            hhv_codegen.export(source, tmp_path, data=x)
        compiled = hhv_codegen.export(source, tmp_path, data=x, missing=value)
        assert_within_bound(compiled, x, estimator.predict(x))
        assert compiled.model.inputs[0].trained == (300, 700) and not compiled.twin.run(x).status.any()


@pytest.mark.parametrize("value", [-999, 0])
@pytest.mark.parametrize("method", ["hist", "exact"])
def test_a_sentinel_that_the_model_took_for_a_number_stays_one(value, method, tmp_path):
    x, y = with_sentinel(value)
    estimator = XGBRegressor(n_estimators=12, tree_method=method, subsample=0.8).fit(x, y)
    estimator.save_model(path := tmp_path / "model.json")
    assert (
        import_model(path, x).id == import_model(path, x, missing=np.nan).id == import_model(estimator, x).id
    )


def test_a_file_of_xgboost_1_records_its_sentinel(tmp_path):
    x, y = with_sentinel(-999)
    estimator = XGBRegressor(n_estimators=12, missing=-999).fit(x, y)
    document = json.loads(estimator.get_booster().save_raw("json"))
    document["learner"]["attributes"]["scikit_learn"] = '{"missing": -999, "type": "XGBRegressor"}'
    (path := tmp_path / "old.json").write_text(json.dumps(document))
    assert_within_bound(hhv_codegen.export(path, tmp_path), x, estimator.predict(x))


def test_what_a_sparse_matrix_leaves_out_is_missing(tmp_path):
    x, y = with_sentinel(0)
    matrix = sparse.csr_matrix(x)
    estimator = XGBRegressor(n_estimators=12).fit(matrix, y)
    with pytest.raises(InputError, match="sparse matrix"):
        hhv_codegen.export(estimator, tmp_path, data=x)
    for keywords in ({"data": matrix}, {"data": x, "missing": 0}):
        assert_within_bound(hhv_codegen.export(estimator, tmp_path, **keywords), x, estimator.predict(matrix))


def test_nan_is_unusual_in_an_input_whose_data_had_none(tmp_path):
    x, y = counts()
    x = np.where((x < 320) & [True, False, False], np.nan, x)
    twin = hhv_codegen.export(XGBRegressor(n_estimators=5).fit(x, y), tmp_path, data=x).twin
    assert twin.run([[np.nan, 300, 300], [400, np.nan, 300]]).status.tolist() == [
        Status.OK,
        Status.OUTSIDE_TRAINING,
    ]


def test_rounds_after_early_stopping_count_as_the_object_counts_them(tmp_path):
    x, y = counts(400)
    rows, others = xgboost.DMatrix(x[:200], y[:200]), xgboost.DMatrix(x[200:], y[200:])
    stopped = xgboost.train(
        {"eta": 1}, rows, 99, evals=[(others, "")], early_stopping_rounds=2, verbose_eval=False
    )
    booster = xgboost.train({"eta": 1}, rows, 30, xgb_model=stopped)
    booster.save_model(path := tmp_path / "model.json")
    (estimator := XGBRegressor()).load_model(path)
    everything, best = booster.predict(xgboost.DMatrix(x)), estimator.predict(x)
    assert np.abs(everything - best).max() > 1

    with pytest.raises(InputError, match=r"holds \d+ trees.*--trees all or --trees best"):
        hhv_codegen.export(path, tmp_path)
    for source, trees, expected in [
        (booster, None, everything),
        (estimator, None, best),
        (path, "all", everything),
        (path, "best", best),
    ]:
        assert_within_bound(hhv_codegen.export(source, tmp_path, data=x, trees=trees), x, expected)


@pytest.mark.parametrize("order", [[1, 0, 2], [2, 1, 0], [1, 2, 0]])
@pytest.mark.parametrize("estimator", [TREES[0], TREES[2], TREES[6]], ids=lambda item: type(item).__name__)
def test_columns_in_another_order_stop_a_model_without_names(estimator, order):
    x, y = counts()
    estimator.fit(x, y)
    with pytest.raises(InputError, match="--inputs a,b,c"):
        import_model(estimator, {"abc"[j]: x[:, j] for j in order})
    for rows in (x[:3], x[:30], counts(200, 5)[0], x):
        assert import_model(estimator, dict(zip("abc", rows.T, strict=True))).input_names == tuple("abc")


def test_xgboosts_thresholds_tell_apart_columns_of_one_range():
    x = np.random.default_rng(0).uniform(0, 1, (300, 3))
    estimator = XGBRegressor(n_estimators=5).fit(x, x @ [1, 2, 3])
    with pytest.raises(InputError, match="--inputs x1,x0,x2"):
        import_model(estimator, x[:, [1, 0, 2]])


def test_floating_point_that_may_send_nan_the_wrong_way_does_not_compile(tmp_path):
    require("gcc")
    x, y = counts(200)
    hhv_codegen.export(XGBRegressor(n_estimators=3).fit(x, y), tmp_path, backend="m2cgen")
    for flag, compiles in (("-O2", True), ("-Ofast", False)):
        result = subprocess.run(
            ["gcc", flag, "-fsyntax-only", tmp_path / "model.c"], capture_output=True, text=True
        )
        assert (result.returncode == 0, "#error" in result.stderr) == (compiles, not compiles)


def test_float32_values_in_a_float64_array_stand_for_themselves():
    x = np.random.default_rng(0).uniform(60, 95, (300, 3)).astype(np.float32).astype(np.float64)
    estimator = LGBMRegressor(n_estimators=9, verbose=-1).fit(x, x @ [1, 2, 3])
    model = import_model(estimator, x)
    rows = beside_thresholds(model, x)
    np.testing.assert_allclose(model.reference(rows), estimator.predict(rows.astype(np.float64)))


def test_lightgbms_underscores_match_the_spaces_of_the_data(tmp_path):
    x, y = counts(200)
    frame = pd.DataFrame(x, columns=["air flow", "fuel_flow", "t"])
    estimator = LGBMRegressor(n_estimators=3, verbose=-1).fit(frame, y)
    assert_within_bound(hhv_codegen.export(estimator, tmp_path, data=frame), frame, estimator.predict(frame))


def test_a_few_rows_of_many_like_columns_are_not_taken_for_another_order():
    x, y = datasets.load_digits(return_X_y=True)
    booster = XGBRegressor(n_estimators=20).fit(x, y).get_booster()
    assert all(import_model(booster, x[:rows]).inputs[9].trained for rows in (10, 50, 300))
