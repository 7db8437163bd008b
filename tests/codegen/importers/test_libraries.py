"""The reference of an imported model equals its library's own prediction."""

import numpy as np
import pytest
from sklearn import ensemble, linear_model, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, PolynomialFeatures, RobustScaler, StandardScaler
from xgboost import XGBRegressor, XGBRFRegressor

from hhv_codegen.importers import import_model
from tests.codegen.importers.samples import as_meant, beside_thresholds, table, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def mlp(sizes, activation):
    return MLPRegressor(hidden_layer_sizes=sizes, activation=activation, max_iter=30, random_state=0)


TREES = {
    "xgboost": XGBRegressor(n_estimators=20),
    "xgboost pruned": XGBRegressor(n_estimators=20, tree_method="exact", gamma=2),
    "xgboost leaf-wise": XGBRegressor(n_estimators=9, grow_policy="lossguide", max_leaves=9, max_depth=0),
    "xgboost parallel": XGBRegressor(n_estimators=5, num_parallel_tree=3, subsample=0.7),
    "xgboost forest": XGBRFRegressor(n_estimators=7),
    "xgboost dart": XGBRegressor(n_estimators=12, booster="dart", rate_drop=0.4),
    "xgboost absolute": XGBRegressor(n_estimators=5, objective="reg:absoluteerror"),
    "xgboost quantile": XGBRegressor(n_estimators=5, objective="reg:quantileerror", quantile_alpha=0.8),
    "xgboost without splits": XGBRegressor(n_estimators=3, gamma=1e9),
    "tree": tree.DecisionTreeRegressor(random_state=0),
    "extra tree": tree.ExtraTreeRegressor(random_state=0),
    "forest": ensemble.RandomForestRegressor(6, random_state=0),
    "extra trees": ensemble.ExtraTreesRegressor(6, random_state=0),
    "histogram": ensemble.HistGradientBoostingRegressor(max_iter=12),
    "histogram quantile": ensemble.HistGradientBoostingRegressor(max_iter=5, loss="quantile", quantile=0.3),
}
SCALERS = [
    [StandardScaler()],
    [StandardScaler(with_mean=False)],
    [StandardScaler(with_std=False)],
    [MinMaxScaler((-1, 1))],
    [RobustScaler(), MaxAbsScaler()],
    [make_pipeline(RobustScaler(with_centering=False), "passthrough", MinMaxScaler())],
]
OTHERS = {
    "booster": ensemble.GradientBoostingRegressor(n_estimators=12, loss="huber"),
    "booster from zero": ensemble.GradientBoostingRegressor(n_estimators=5, init="zero"),
    "booster on linear": ensemble.GradientBoostingRegressor(n_estimators=5, init=linear_model.Ridge()),
    "xgboost linear": XGBRegressor(n_estimators=9, booster="gblinear"),
    "least squares": linear_model.LinearRegression(),
    "no intercept": linear_model.Ridge(fit_intercept=False),
    "lasso": linear_model.LassoCV(cv=3),
    "bayesian": linear_model.BayesianRidge(),
    "huber": linear_model.HuberRegressor(),
    "ransac": linear_model.RANSACRegressor(random_state=0),
    "identity link": linear_model.TweedieRegressor(power=0),
    "sgd": make_pipeline(StandardScaler(), linear_model.SGDRegressor(random_state=0)),
    "constant": DummyRegressor(),
    "polynomial": make_pipeline(
        StandardScaler(), PolynomialFeatures(3), MinMaxScaler(), linear_model.Ridge()
    ),
    "svr": svm.SVR(C=5),
    "svr without vectors": svm.SVR(epsilon=1e3),
    "nu svr": make_pipeline(RobustScaler(), svm.NuSVR(gamma=0.3)),
    "linear svr": make_pipeline(StandardScaler(), svm.SVR(kernel="linear")),
    "liblinear": make_pipeline(StandardScaler(), svm.LinearSVR(random_state=0)),
    "tanh": make_pipeline(MinMaxScaler(), mlp((9,), "tanh")),
    "relu": make_pipeline(StandardScaler(), mlp((8, 5, 3), "relu")),
    "logistic": mlp((4, 4), "logistic"),
    "identity": mlp((4, 3), "identity"),
    "scaled target": TransformedTargetRegressor(
        make_pipeline(StandardScaler(), mlp((5,), "tanh")), transformer=StandardScaler()
    ),
    "scaled target of trees": TransformedTargetRegressor(
        XGBRegressor(n_estimators=5), transformer=make_pipeline(RobustScaler(), MinMaxScaler())
    ),
    "plain target": TransformedTargetRegressor(),
    "search": GridSearchCV(linear_model.Ridge(), {"alpha": [0.1, 10]}, cv=2),
    "vote": ensemble.VotingRegressor(
        [("a", linear_model.Ridge()), ("b", "drop"), ("c", tree.DecisionTreeRegressor(max_depth=3))],
        weights=[1, 5, 3],
    ),
}


def assert_same_predictions(estimator, model, rows):
    np.testing.assert_allclose(model.reference(rows), estimator.predict(rows), rtol=0, atol=5e-5)


@pytest.mark.parametrize("kind", TREES)
@pytest.mark.parametrize("gaps", [False, True], ids=["complete", "gaps"])
def test_trees_take_their_librarys_branch_at_ties_and_gaps(kind, gaps):
    x, y = table()
    estimator = TREES[kind].fit(with_gaps(x) if gaps else x, y)
    model = import_model(estimator)
    rows = beside_thresholds(model, x)
    if kind.startswith("histogram"):
        # It alone compares in float64, where a float32 input stands for its shortest decimal.
        rows = rows.astype(str).astype(np.float64)
    assert model.accepts_missing
    assert_same_predictions(estimator, model, np.vstack([rows, with_gaps(rows)]))


@pytest.mark.parametrize("trees", ["xgboost", "forest", "histogram"])
@pytest.mark.parametrize("scalers", [*SCALERS, [MinMaxScaler(clip=True)]], ids=str)
def test_a_scaler_in_front_of_trees_moves_no_branch(trees, scalers):
    x, y = table()
    estimator = make_pipeline(*scalers, TREES[trees]).fit(with_gaps(x), y)
    for kind in (np.float32, np.float64):
        model = import_model(estimator, x.astype(kind))
        rows = beside_thresholds(model, x)
        rows = rows if kind is np.float32 else as_meant(rows, x)
        assert_same_predictions(estimator, model, np.vstack([rows, with_gaps(rows)]))


@pytest.mark.parametrize("scalers", SCALERS, ids=str)
def test_a_scaler_folds_into_a_kernel(scalers):
    x, y = table()
    estimator = make_pipeline(*scalers, svm.SVR()).fit(x, y)
    assert_same_predictions(estimator, import_model(estimator, x), x.astype(np.float32).astype(np.float64))


@pytest.mark.parametrize("kind", OTHERS)
def test_other_regressors_predict_as_their_library_does(kind):
    x, y = table()
    estimator = OTHERS[kind].fit(x, y)
    model = import_model(estimator, x)
    assert_same_predictions(estimator, model, beside_thresholds(model, x).astype(np.float64))


def test_a_pipeline_of_one_step_is_that_step():
    x, y = table()
    estimator = Pipeline([("only", linear_model.Ridge())]).fit(x, y)
    assert import_model(estimator, x).id == import_model(estimator[-1], x).id
