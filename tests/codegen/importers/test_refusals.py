"""What cannot be exported faithfully is refused by name."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor

from hhv_codegen.errors import InputError, UnsupportedModelError
from hhv_codegen.importers import import_model
from tests.codegen.importers.samples import table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


class Doubling(linear_model.Ridge):
    def predict(self, x):
        return 2 * super().predict(x)


class SecretlyDoubling(linear_model.Ridge):
    def _decision_function(self, x):
        return 2 * super()._decision_function(x)


def before_ridge(step):
    return make_pipeline(step, linear_model.Ridge())


REFUSED = {
    "reg:gamma.*link function": XGBRegressor(n_estimators=2, objective="reg:gamma"),
    "count:poisson.*link function": XGBRegressor(n_estimators=2, objective="count:poisson"),
    "reg:tweedie": XGBRegressor(n_estimators=2, objective="reg:tweedie"),
    "missing=0": XGBRegressor(n_estimators=2, missing=0),
    "2 outputs": XGBRegressor(n_estimators=2, objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]),
    "poisson.*link function": ensemble.HistGradientBoostingRegressor(max_iter=2, loss="poisson"),
    "PoissonRegressor.*link function": linear_model.PoissonRegressor(),
    "TweedieRegressor.*link function": linear_model.TweedieRegressor(power=1.5),
    "kernel='poly'": svm.SVR(kernel="poly"),
    "KNeighborsRegressor": KNeighborsRegressor(),
    "AdaBoostRegressor": ensemble.AdaBoostRegressor(n_estimators=2),
    "PCA": before_ridge(PCA(2)),
    "Normalizer": before_ridge(preprocessing.Normalizer()),
    "PowerTransformer": before_ridge(preprocessing.PowerTransformer()),
    "ColumnTransformer": before_ridge(ColumnTransformer([("some", "passthrough", [1, 0])])),
    "clip=True": before_ridge(preprocessing.MinMaxScaler(clip=True)),
    "PolynomialFeatures": make_pipeline(preprocessing.PolynomialFeatures(), XGBRegressor(n_estimators=2)),
    r"FunctionTransformer\(log\)": TransformedTargetRegressor(func=np.log, inverse_func=np.exp),
    "export Doubling": Doubling(),
    "SecretlyDoubling: its own predictions differ": SecretlyDoubling(),
}


@pytest.mark.parametrize("message", REFUSED)
def test_unsupported_regressors(message):
    x, y = table()
    with pytest.raises(UnsupportedModelError, match=message):
        import_model(REFUSED[message].fit(x, y), x)


@pytest.mark.parametrize(
    "classifier",
    [
        XGBClassifier(n_estimators=2),
        ensemble.RandomForestClassifier(2),
        linear_model.RidgeClassifier(),
        make_pipeline(preprocessing.StandardScaler(), svm.SVC()),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_classifiers(classifier):
    x, y = table()
    classifier.fit(x, y > y.mean())
    with pytest.raises(UnsupportedModelError, match="classifier"):
        import_model(classifier.get_booster() if hasattr(classifier, "get_booster") else classifier, x)


@pytest.mark.parametrize(
    "estimator", [XGBRegressor(n_estimators=2), ensemble.ExtraTreesRegressor(2), linear_model.Ridge()]
)
def test_several_outputs(estimator):
    x, y = table()
    with pytest.raises(UnsupportedModelError, match="2 outputs"):
        import_model(estimator.fit(x, np.column_stack([y, -y])), x)


@pytest.mark.parametrize(
    "estimator",
    [
        XGBRegressor(n_estimators=5, enable_categorical=True),
        ensemble.HistGradientBoostingRegressor(max_iter=2),
    ],
)
def test_categorical_splits(estimator):
    x, y = table()
    frame = pd.DataFrame({"kind": pd.Categorical(x[:, 3].astype(int) + 3), "size": x[:, 0]})
    with pytest.raises(UnsupportedModelError, match="categorical"):
        import_model(estimator.fit(frame, y))


@pytest.mark.parametrize("estimator", [XGBRegressor(), svm.SVR(), before_ridge(preprocessing.RobustScaler())])
def test_an_unfitted_estimator(estimator):
    with pytest.raises(InputError, match="not fitted"):
        import_model(estimator)


@pytest.mark.parametrize("thing", [None, 3, {}, np.ones(3), XGBRegressor, xgboost.Booster()], ids=type)
def test_things_that_are_no_model(thing):
    with pytest.raises(InputError):
        import_model(thing)


def test_parameters_that_are_not_finite():
    x, y = table()
    estimator = linear_model.Ridge().fit(x, y)
    estimator.coef_[1] = np.nan
    with pytest.raises(UnsupportedModelError, match="not finite"):
        import_model(estimator, x)


@pytest.fixture(scope="module")
def booster():
    return XGBRegressor(n_estimators=3, max_depth=3).fit(*table()).get_booster()


def test_a_pickle_and_a_dump_get_advice(booster, tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(booster))
    booster.dump_model(tmp_path / "dump.json", dump_format="json")
    with pytest.raises(InputError, match="pickle"):
        import_model(tmp_path / "model.pkl")
    with pytest.raises(InputError, match="save_model"):
        import_model(tmp_path / "dump.json")


@pytest.mark.parametrize("kind", ["json", "ubj"])
def test_a_file_cut_short(booster, kind, tmp_path):
    content = booster.save_raw(kind)
    for length in range(0, len(content) - 1, 37):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(InputError, match="damaged"):
            import_model(tmp_path / "cut")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("left_children", 0),
        ("right_children", 99),
        ("right_children", -1),
        ("split_indices", 4),
        ("split_conditions", "x"),
    ],
)
def test_a_damaged_tree(booster, field, value, tmp_path):
    document = json.loads(booster.save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["trees"][1][field][0] = value
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged"):
        import_model(tmp_path / "model.json")
