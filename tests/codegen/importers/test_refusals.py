"""What cannot be exported faithfully is refused by name."""

import json
import pickle
import struct

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing, svm
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

from hhv_codegen.errors import InputError, UnsupportedModelError
from hhv_codegen.importers import import_model
from tests.codegen.importers.samples import table

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::FutureWarning"
)


class Doubling(linear_model.Ridge):
    def predict(self, x):
        return 2 * super().predict(x)


class SecretlyDoubling(linear_model.Ridge):
    def _decision_function(self, x):
        return 2 * super()._decision_function(x)


def before_ridge(step):
    return make_pipeline(step, linear_model.Ridge())


REFUSED = {
    "binary:logitraw": XGBRegressor(n_estimators=2, objective="binary:logitraw", base_score=0.5),
    "StandardScaler in front of missing=0": make_pipeline(
        preprocessing.StandardScaler(), XGBRegressor(n_estimators=2, missing=0)
    ),
    "kernel='laplacian'": KernelRidge(kernel="laplacian"),
    "KNeighborsRegressor": KNeighborsRegressor(),
    "AdaBoostRegressor": ensemble.AdaBoostRegressor(n_estimators=2),
    "BaggingRegressor of PoissonRegressor": ensemble.BaggingRegressor(linear_model.PoissonRegressor(), 2),
    "PCA in front of trees": make_pipeline(PCA(2), XGBRegressor(n_estimators=2)),
    "PCA in front of a kernel": make_pipeline(PCA(2), svm.SVR()),
    "Normalizer": before_ridge(preprocessing.Normalizer()),
    "PowerTransformer": before_ridge(preprocessing.PowerTransformer()),
    "OneHotEncoder": before_ridge(ColumnTransformer([("some", preprocessing.OneHotEncoder(), [3])])),
    "clip=True": before_ridge(preprocessing.MinMaxScaler(clip=True)),
    "PolynomialFeatures": make_pipeline(preprocessing.PolynomialFeatures(), XGBRegressor(n_estimators=2)),
    r"FunctionTransformer\(sqrt\)": TransformedTargetRegressor(func=np.sqrt, inverse_func=np.square),
    "export Doubling": Doubling(),
    "SecretlyDoubling: its own predictions differ": SecretlyDoubling(),
    "probability=True": svm.SVC(probability=True),
    "modified_huber": linear_model.SGDClassifier(loss="modified_huber"),
    "voting='hard'": ensemble.VotingClassifier([("a", ensemble.RandomForestClassifier(2))]),
    "reg_sqrt": LGBMRegressor(n_estimators=2, reg_sqrt=True, verbose=-1),
    "cross_entropy_lambda": LGBMRegressor(n_estimators=2, objective="xentlambda", verbose=-1),
}


@pytest.mark.parametrize("message", REFUSED)
def test_unsupported_models(message):
    x, y = table()
    with pytest.raises(UnsupportedModelError, match=message):
        import_model(REFUSED[message].fit(x, 1.0 * (y > y.mean())), x)


@pytest.mark.parametrize(
    "estimator",
    [
        XGBRegressor(n_estimators=5, enable_categorical=True),
        ensemble.HistGradientBoostingRegressor(max_iter=2),
        LGBMRegressor(n_estimators=2, verbose=-1),
        CatBoostRegressor(iterations=9, cat_features=["kind"], verbose=0, allow_writing_files=False),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_categories_that_are_text(estimator):
    x, y = table()
    frame = pd.DataFrame({"kind": pd.Categorical([f"kind {value}" for value in x[:, 3]]), "size": x[:, 0]})
    with pytest.raises(UnsupportedModelError, match="categories that are text"):
        import_model(estimator.fit(frame, y))


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"binf" + bytes(200), "old binary format"),
        (
            struct.pack("<fI128xQ", 0.5, 3, 10) + b"reg:linear" + struct.pack("<Q", 6) + b"gbtree",
            "old binary format",
        ),
        (b"\x89HDF\r\n", "Keras"),
        (b"PK\x03\x04", "PyTorch"),
        (b"\x1c\0\0\0TFL3", "TensorFlow Lite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(start, name, tmp_path):
    (tmp_path / "model").write_bytes(start + bytes(100))
    with pytest.raises(UnsupportedModelError, match=name):
        import_model(tmp_path / "model")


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
