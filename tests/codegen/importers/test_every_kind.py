"""Each kind of estimator gives its library's values and classes, on rows that it has not seen."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, logit
from sklearn import ensemble, linear_model, svm, tree
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, VarianceThreshold, f_regression
from sklearn.impute import SimpleImputer
from sklearn.isotonic import IsotonicRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

import hhv_codegen
from hhv_codegen.importers import import_model
from tests.codegen.importers.samples import assert_gives, table, targets, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore")
XGB = {"n_estimators": 5, "max_depth": 3}
LGB = {"n_estimators": 5, "num_leaves": 7, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 6, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
MLP = {"hidden_layer_sizes": (6, 4), "max_iter": 30, "solver": "lbfgs", "random_state": 0}


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


def by_column(last, first=None):
    columns = [("a", first or StandardScaler(), [2, 0]), ("b", "passthrough", [3]), ("c", "drop", [1])]
    return make_pipeline(ColumnTransformer(columns), last)


def targeting(func, inverse, regressor=None):
    return TransformedTargetRegressor(regressor, func=func, inverse_func=inverse)


# By name: the estimator, and the kinds of target that it is fitted to. Those marked "gaps" meet NaN too.
KINDS = {
    **{
        objective: (XGBRegressor(objective=objective, **XGB), "share gaps")
        for objective in ("reg:gamma", "count:poisson", "reg:tweedie", "reg:logistic", "binary:logistic")
    },
    "xgboost": (XGBRegressor(**XGB), "several gaps"),
    "xgboost vector leaves": (XGBRegressor(multi_strategy="multi_output_tree", **XGB), "several"),
    "xgboost quantiles": (
        XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9], **XGB),
        "number",
    ),
    "xgboost classes": (XGBClassifier(**XGB), "two three gaps"),
    "xgboost softmax": (XGBClassifier(objective="multi:softmax", base_score=0.6, **XGB), "three"),
    "xgboost forest": (XGBRFClassifier(**XGB), "two three"),
    "xgboost dart": (XGBClassifier(booster="dart", rate_drop=0.4, **XGB), "two three"),
    "xgboost linear": (XGBClassifier(booster="gblinear", n_estimators=5), "two three"),
    "xgboost zero missing": (XGBRegressor(missing=0, **XGB), "number gaps"),
    **{
        f"lightgbm {objective}": (LGBMRegressor(objective=objective, **LGB), "share")
        for objective in (
            "mae",
            "huber",
            "fair",
            "quantile",
            "mape",
            "poisson",
            "gamma",
            "tweedie",
            "xentropy",
        )
    },
    "lightgbm": (LGBMRegressor(**LGB), "number gaps"),
    "lightgbm custom": (LGBMRegressor(objective=lambda y, p: (p - y, np.ones(len(y))), **LGB), "number"),
    "lightgbm zero missing": (LGBMRegressor(zero_as_missing=True, **LGB), "number gaps"),
    "lightgbm no missing": (LGBMRegressor(use_missing=False, **LGB), "number gaps"),
    "lightgbm linear leaves": (scaled(LGBMRegressor(linear_tree=True, **LGB)), "number"),
    "lightgbm without splits": (LGBMRegressor(min_split_gain=1e9, **LGB), "number"),
    "lightgbm classes": (LGBMClassifier(sigmoid=1.5, **LGB), "codes words gaps"),
    "lightgbm one against rest": (LGBMClassifier(objective="ovr", sigmoid=0.5, **LGB), "three"),
    "lightgbm dart": (LGBMClassifier(boosting_type="dart", drop_rate=0.5, **LGB), "two three"),
    "lightgbm forest": (
        LGBMClassifier(boosting_type="rf", subsample=0.7, subsample_freq=1, **LGB),
        "two three",
    ),
    "catboost": (CatBoostRegressor(**CAT), "number gaps"),
    "catboost gaps high": (scaled(CatBoostRegressor(nan_mode="Max", **CAT)), "number gaps"),
    "catboost leaf-wise": (CatBoostClassifier(grow_policy="Lossguide", **CAT), "two three"),
    "catboost poisson": (CatBoostRegressor(loss_function="Poisson", **CAT), "share"),
    "catboost several": (CatBoostRegressor(loss_function="MultiRMSE", **CAT), "several"),
    "catboost classes": (CatBoostClassifier(**CAT), "codes words"),
    "catboost one against rest": (CatBoostClassifier(loss_function="MultiClassOneVsAll", **CAT), "three"),
    "tree": (tree.DecisionTreeClassifier(max_depth=5), "codes words gaps"),
    "forest": (ensemble.RandomForestClassifier(5, max_depth=4, class_weight="balanced"), "two words"),
    "forest of outputs": (ensemble.ExtraTreesRegressor(3, max_depth=4), "several"),
    "booster": (ensemble.GradientBoostingClassifier(n_estimators=4), "two words"),
    "exponential booster": (ensemble.GradientBoostingClassifier(n_estimators=4, loss="exponential"), "two"),
    "histogram": (ensemble.HistGradientBoostingClassifier(max_iter=4), "codes three gaps"),
    "histogram gamma": (ensemble.HistGradientBoostingRegressor(max_iter=4, loss="gamma"), "number"),
    "poisson": (scaled(linear_model.PoissonRegressor()), "number"),
    "tweedie": (scaled(linear_model.TweedieRegressor(power=1.5)), "number"),
    "ridge": (Ridge(), "several"),
    "logistic": (scaled(LogisticRegression()), "codes words"),
    "sgd": (scaled(linear_model.SGDClassifier(loss="log_loss", alpha=0.1)), "two three"),
    "perceptron": (scaled(linear_model.Perceptron()), "two three"),
    "ridge classes": (linear_model.RidgeClassifier(), "codes words"),
    "discriminant": (LinearDiscriminantAnalysis(), "two three"),
    "network": (scaled(MLPClassifier(alpha=1, **MLP)), "two words"),
    "network of outputs": (scaled(MLPRegressor(activation="tanh", **MLP)), "positives"),
    "liblinear": (scaled(svm.LinearSVC()), "two three"),
    "svc": (scaled(svm.SVC()), "codes words"),
    "svc by pairs": (scaled(svm.NuSVC(nu=0.3, decision_function_shape="ovo")), "three"),
    "svc linear": (scaled(svm.SVC(kernel="linear", decision_function_shape="ovo")), "two three"),
    "svc poly": (
        scaled(svm.SVC(kernel="poly", degree=2, coef0=2, decision_function_shape="ovo")),
        "two three",
    ),
    "svc sigmoid": (scaled(svm.SVC(kernel="sigmoid")), "two"),
    "one class": (scaled(svm.OneClassSVM(nu=0.1)), "two"),
    "svr poly": (scaled(svm.SVR(kernel="poly")), "number"),
    "kernel ridge": (scaled(KernelRidge(kernel="rbf")), "number positives"),
    "kernel ridge poly": (scaled(KernelRidge(kernel="poly", degree=2)), "number"),
    "kernel ridge linear": (KernelRidge(), "number"),
    "pls": (PLSRegression(2), "number several"),
    "pls step": (make_pipeline(TruncatedSVD(3), PCA(2, whiten=True), Ridge()), "number"),
    "pca": (scaled(PCA(3), MLPRegressor(**MLP)), "number"),
    "best inputs": (scaled(SelectKBest(f_regression, k=2), svm.SVR()), "number"),
    "chosen inputs": (scaled(VarianceThreshold(), SelectFromModel(Ridge()), XGBRegressor(**XGB)), "number"),
    "eliminated": (RFE(Ridge(), n_features_to_select=2), "number"),
    "columns": (by_column(XGBRegressor(**XGB)), "number gaps"),
    "columns before a kernel": (by_column(svm.SVR()), "number"),
    "columns of powers": (by_column(Ridge(), scaled(PolynomialFeatures())), "several"),
    "union": (make_pipeline(make_union(MinMaxScaler(), StandardScaler()), XGBRegressor(**XGB)), "number"),
    "imputer": (make_pipeline(SimpleImputer(), StandardScaler(), Ridge()), "number gaps"),
    "imputer before trees": (
        make_pipeline(SimpleImputer(), StandardScaler(), XGBRegressor(**XGB)),
        "number gaps",
    ),
    "imputer after a scaler": (scaled(SimpleImputer(), XGBRegressor(**XGB)), "number gaps"),
    "median": (
        make_pipeline(SimpleImputer(strategy="median"), ensemble.GradientBoostingRegressor(n_estimators=5)),
        "number gaps",
    ),
    "imputer of zeros": (make_pipeline(SimpleImputer(missing_values=0), Ridge()), "number"),
    "each output": (MultiOutputRegressor(scaled(svm.SVR())), "positives"),
    "each output, linked": (MultiOutputRegressor(targeting(np.log1p, np.expm1)), "positives"),
    "one against rest": (OneVsRestClassifier(scaled(LogisticRegression())), "two words"),
    "one against rest, by score": (OneVsRestClassifier(scaled(svm.SVC())), "three"),
    "bagged trees": (
        ensemble.BaggingRegressor(n_estimators=3, max_features=3, bootstrap_features=True),
        "number",
    ),
    "bagged kernels": (scaled(ensemble.BaggingRegressor(svm.SVR(), 2, max_features=3)), "number"),
    "bagged classes": (ensemble.BaggingClassifier(n_estimators=3, max_features=3), "words"),
    "soft vote": (
        ensemble.VotingClassifier(
            [
                ("a", tree.DecisionTreeClassifier(max_depth=2)),
                ("b", ensemble.ExtraTreesClassifier(2, max_depth=3)),
            ],
            voting="soft",
        ),
        "words",
    ),
    "search": (GridSearchCV(scaled(svm.SVC()), {"svc__C": [1, 3]}, cv=2), "three"),
    "logarithm": (targeting(np.log, np.exp), "number positives"),
    "log1p": (targeting(np.log1p, np.expm1, XGBRegressor(**XGB)), "number"),
    "log10": (targeting(np.log10, lambda z: 10**z), "number"),
    "logit": (targeting(logit, expit), "share"),
    "scaled link": (
        TransformedTargetRegressor(scaled(linear_model.GammaRegressor()), transformer=MinMaxScaler((1, 2))),
        "number",
    ),
    "scaled targets": (TransformedTargetRegressor(Ridge(), transformer=StandardScaler()), "several"),
}
CASES = [(name, target) for name, (_, kinds) in KINDS.items() for target in kinds.split() if target != "gaps"]


def own_answers(estimator, rows, model):
    if not model.classes:
        return estimator.predict(rows), None
    values = getattr(estimator, "predict_proba", None) or estimator.decision_function
    by_votes = model.classes.votes and "ovo" not in estimator.get_params().values()
    return None if by_votes else values(rows), estimator.predict(rows)


@pytest.mark.parametrize(("name", "target"), CASES)
def test_it_gives_the_librarys_answers(name, target, tmp_path):
    x, y = table(300)
    estimator, kinds = KINDS[name]
    x = with_gaps(x) if "gaps" in kinds else x
    estimator.fit(x[:150], targets(y)[target][:150])
    compiled = hhv_codegen.export(estimator, tmp_path, data=x[:150])
    model, twin = compiled.model, compiled.twin
    assert bool(model.classes) == (target in ("two", "three", "words", "codes"))
    values, labels = own_answers(estimator, x, model)
    assert_gives(model, x, values, labels)
    if values is not None:
        answers = twin.run(x)
        differences = np.abs(answers.value - values.reshape(answers.value.shape))
        past = differences > twin.bounds(model.reference(x)) + 3e-6 * np.abs(values).max()
        assert not past.any()
    if labels is not None:
        status, codes = twin.classify(x)
        code_of = dict(zip(model.classes.labels, model.classes.codes, strict=True))
        assert (codes == [code_of[label] for label in labels.ravel().tolist()])[status == 0].all()
        assert (status == 0).mean() > 0.5


@pytest.mark.parametrize("out_of_bounds", ["clip", "nan"])
def test_isotonic_regression(out_of_bounds):
    x, y = table()
    estimator = IsotonicRegression(out_of_bounds=out_of_bounds).fit(x[:, 0], y)
    rows = np.linspace(55, 100, 451).round(1)
    expected = estimator.predict(rows)
    np.testing.assert_allclose(import_model(estimator, x[:, 0]).predict(rows[:, None]), expected, atol=1e-3)


def test_columns_of_a_frame_are_chosen_by_name_and_keep_their_types():
    x, y = table()
    frame = pd.DataFrame(
        {"a": x[:, 0].astype(np.float32), "b": x[:, 1], "c": with_gaps(x)[:, 2], "d": x[:, 3].astype(int)}
    )
    steps = make_column_transformer(
        (StandardScaler(), ["a"]),
        (make_pipeline(SimpleImputer(), MinMaxScaler()), ["d", "c"]),
        remainder="passthrough",
    )
    for last in (XGBRegressor(), Ridge()):
        estimator = make_pipeline(steps, last).fit(frame, y)
        model = import_model(estimator, frame[["d", "c", "b", "a"]].assign(note="text"))
        assert model.input_names == ("a", "b", "c", "d")
        assert_gives(model, frame, estimator.predict(frame))


def categories(rows, seed):
    random = np.random.default_rng(seed)
    x = np.column_stack(
        [random.integers(0, 7, rows), random.integers(0, 50, rows), random.integers(0, 3, rows)]
    )
    return x, 5.0 * (x[:, 0] * 3 % 7) + x[:, 1] / 5 + 20 * (x[:, 2] == x[:, 0] % 3) + random.normal(size=rows)


BY_CATEGORY = {
    "xgboost": (XGBRegressor(enable_categorical=True, feature_types=["c", "q", "c"], **XGB), {}),
    "lightgbm": (LGBMRegressor(min_data_per_group=5, **LGB), {"categorical_feature": [0, 2]}),
    "histogram": (ensemble.HistGradientBoostingRegressor(max_iter=4, categorical_features=[0, 2]), {}),
}


@pytest.mark.parametrize("name", BY_CATEGORY)
def test_categorical_splits_even_on_values_that_are_no_category(name):
    x, y = categories(400, 0)
    estimator, keywords = BY_CATEGORY[name]
    model = import_model(estimator.fit(with_gaps(x.astype(float)), y, **keywords))
    odd = np.random.default_rng(0).choice(
        [-2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 6.5, 7, 99, np.nan], (2000, 3)
    )
    rows = np.vstack([x, odd])
    assert_gives(model, rows, estimator.predict(rows))


@pytest.mark.parametrize(
    "estimator",
    [
        XGBRegressor(enable_categorical=True, **XGB),
        LGBMRegressor(min_data_per_group=5, **LGB),
        ensemble.HistGradientBoostingRegressor(max_iter=4),
        CatBoostRegressor(cat_features=["mine"], **CAT),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_frames_category_is_given_by_its_value_not_its_code(estimator):
    x, y = categories(400, 0)
    frame = pd.DataFrame({"size": x[:, 1], "mine": pd.Categorical(1010 - 7 * x[:, 0])})
    assert_gives(import_model(estimator.fit(frame, y), frame), frame, estimator.predict(frame))


@pytest.mark.parametrize("settings", [{"one_hot_max_size": 9}, {}, {"grow_policy": "Depthwise"}], ids=str)
@pytest.mark.parametrize("target", ["number", "two", "three"])
def test_catboosts_statistics_of_categories_and_their_combinations(settings, target):
    x, y = categories(400, 0)
    kind = CatBoostRegressor if target == "number" else CatBoostClassifier
    estimator = kind(cat_features=[0, 2], max_ctr_complexity=3, **CAT | settings | {"iterations": 25})
    model = import_model(estimator.fit(x, targets(y)[target]), x)
    rows = np.random.default_rng(1).integers([-1, 0, -1], [9, 50, 5], (500, 3))
    assert_gives(model, rows, *own_answers(estimator, rows, model))


def test_a_dropped_column_may_hold_text_or_gaps():
    x, y = table()
    frame = pd.DataFrame(
        {"id": [f"s{i}" for i in range(len(x))], "a": x[:, 0], "b": with_gaps(x)[:, 1], "c": x[:, 3]}
    )
    for last in (XGBRegressor(**XGB), Ridge()):
        estimator = make_pipeline(make_column_transformer((StandardScaler(), ["c", "a"])), last).fit(frame, y)
        model = import_model(estimator, frame)
        assert model.input_names == ("a", "b", "c")
        np.testing.assert_allclose(model.predict(frame), estimator.predict(frame), rtol=1e-5)
