"""Saved files, names, ranges and the default tolerance of an imported model."""

import json

import numpy as np
import pandas as pd
import pytest
import treelite
import xgboost
from sklearn.linear_model import LinearRegression
from xgboost import XGBRegressor

from hhv_codegen.arrays import FLOAT32_MAX
from hhv_codegen.errors import InputError
from hhv_codegen.importers import import_model
from hhv_codegen.model.status import Status
from tests.codegen.importers.samples import beside_thresholds, table, with_gaps

NAMES = ["carbon", "sulfur", "cold", "step"]


@pytest.mark.parametrize("suffix", ["json", "ubj"])
@pytest.mark.parametrize("parallel", [1, 3])
def test_a_saved_model_keeps_its_intercept_and_stops_at_the_best_iteration(suffix, parallel, tmp_path):
    x, y = table()
    estimator = XGBRegressor(n_estimators=200, early_stopping_rounds=5, num_parallel_tree=parallel, eta=0.7)
    estimator.fit(x[:80], y[:80] + 1000, eval_set=[(x[80:], y[80:] + 1000)], verbose=False)
    assert estimator.best_iteration + 1 < estimator.get_booster().num_boosted_rounds()
    path = tmp_path / f"model.{suffix}"
    estimator.save_model(path)
    reloaded = XGBRegressor()
    reloaded.load_model(path)

    models = [import_model(source) for source in (estimator, reloaded, path)]
    assert len({model.id for model in models}) == 1
    assert len(models[0].terms[0].roots) == (estimator.best_iteration + 1) * parallel
    np.testing.assert_allclose(models[0].reference(x), estimator.predict(x), rtol=5e-6)


def test_treelite_reads_the_same_model():
    x, y = table()
    booster = XGBRegressor(n_estimators=15).fit(with_gaps(x), y).get_booster()
    model = import_model(booster)
    rows = with_gaps(beside_thresholds(model, x))
    expected = treelite.gtil.predict(treelite.frontend.from_xgboost(booster), rows).ravel()
    np.testing.assert_allclose(model.reference(rows), expected, rtol=0, atol=3e-5)


@pytest.mark.parametrize("threshold", [np.inf, -np.inf, FLOAT32_MAX, -FLOAT32_MAX, 0.0, 1e-45])
@pytest.mark.parametrize("missing_left", [0, 1])
def test_extreme_thresholds(threshold, missing_left, tmp_path):
    document = json.loads(
        XGBRegressor(n_estimators=1, max_depth=1).fit(*table()).get_booster().save_raw("json")
    )
    (tree,) = document["learner"]["gradient_booster"]["model"]["trees"]
    tree["split_conditions"][0], tree["default_left"][0] = threshold, missing_left
    path = tmp_path / "model.json"
    path.write_text(json.dumps(document))
    values = np.array([np.nan, -FLOAT32_MAX, -1e-45, -0.0, 0.0, 1e-45, 1, FLOAT32_MAX], np.float32)
    rows = np.repeat(values[:, None], 4, axis=1)
    expected = xgboost.Booster(model_file=path).predict(xgboost.DMatrix(rows))
    np.testing.assert_allclose(import_model(path).reference(rows), expected, rtol=1e-6)


@pytest.mark.parametrize("estimator", [XGBRegressor(n_estimators=5), LinearRegression()])
def test_columns_are_matched_by_name(estimator):
    x, y = table()
    frame = pd.DataFrame(x, columns=NAMES)
    estimator.fit(frame, y)
    shuffled = frame[NAMES[::-1]].assign(note="text", target=y)
    model = import_model(estimator, shuffled)
    assert model.input_names == tuple(NAMES)
    assert model.id == import_model(estimator, x).id == import_model(estimator, dict(shuffled.items())).id
    np.testing.assert_allclose(model.predict(shuffled), estimator.predict(frame), rtol=1e-5)
    with pytest.raises(InputError, match="no column 'sulfur'"):
        import_model(estimator, frame.drop(columns="sulfur"))


def test_a_forest_accepts_every_finite_value_and_flags_what_it_was_not_trained_on():
    x, y = table()
    estimator = XGBRegressor(n_estimators=5).fit(x, y)
    rows = [x[0], [1e38, *x[0, 1:]], [np.nan, *x[0, 1:]], [np.inf, *x[0, 1:]]]
    assert import_model(estimator).status(rows).tolist() == [0, 0, 0, Status.OUT_OF_RANGE]
    assert import_model(estimator, x).status(rows).tolist() == [0, 1, 1, Status.OUT_OF_RANGE]


def test_other_models_accept_a_quarter_more_than_the_data_and_need_data():
    x, y = table()
    estimator = LinearRegression().fit(x, y)
    model = import_model(estimator, x)
    assert (model.inputs[3].trained, model.inputs[3].accepted) == ((-3, 3), (-4.5, 4.5))
    assert (model.status(x) == Status.OK).all()
    for data, message in [
        (None, "needs the range of each input"),
        (x[:, :3], "rows of 4 inputs"),
        (x[:0], "rows of 4 numbers"),
        (x * [1, np.nan, 1, 1], "no value for the input 'x1'"),
        (x * [1, 1e60, 1, 1], "too large"),
        ([["a"] * 4], "table of numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            import_model(estimator, data)


@pytest.mark.parametrize("estimator", [XGBRegressor(n_estimators=30), LinearRegression()])
def test_the_default_tolerance_is_a_share_of_the_output_range_with_a_floor(estimator):
    x, y = table()
    share = np.ptp(estimator.fit(x, y).predict(x)) / 5000
    assert 0.9 * share <= import_model(estimator, x).tolerance <= share
    assert 1 < import_model(estimator.fit(x, y + 1e7), x).tolerance / np.spacing(np.float32(1e7)) < 4
