"""Fitted estimators with links, several outputs or classes, on each processor, held to their own answers."""

import functools
import os
import warnings

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge, SGDClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier, XGBRegressor

from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.importers import import_model
from hhv_codegen.model.status import Status
from tests.codegen.contract_checks import assert_twins_bits
from tests.support.processors import RUNNABLE

SEEDS = int(os.environ.get("HHV_SEEDS", "1"))
BOARDS = [name for name in RUNNABLE if name != "host"]
TREES = {"n_estimators": 6, "max_depth": 3, "n_jobs": 1, "random_state": 0}


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


# Each with the target that it is fitted to.
ESTIMATORS = {
    "gamma line": (scaled(GammaRegressor(alpha=0.01)), "positive"),
    "tweedie trees": (XGBRegressor(objective="reg:tweedie", **TREES), "positive"),
    "log1p target": (TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1), "positive"),
    "logistic trees": (LGBMRegressor(objective="cross_entropy", verbose=-1, **TREES), "share"),
    "pls": (PLSRegression(2), "three"),
    "forest of three": (RandomForestRegressor(**TREES), "three"),
    "two boosted classes": (XGBClassifier(**TREES), "two classes"),
    "boosted classes": (LGBMClassifier(verbose=-1, **TREES), "names"),
    "forest classes": (RandomForestClassifier(**TREES), "numbers"),
    "imputed classes": (make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()), "names"),
    "one against rest": (scaled(SGDClassifier("log_loss", random_state=0)), "numbers"),
    "network classes": (scaled(MLPClassifier((5,), solver="lbfgs", alpha=1, random_state=0)), "numbers"),
    "votes": (scaled(SVC(decision_function_shape="ovo")), "names"),
}


@functools.cache
def fitted(name, seed):
    """The estimator on synthetic rows, and its model."""
    random = np.random.default_rng(seed)
    unit = random.uniform(-1, 1, (120, 3))
    x = (unit * [30, 0.5, 4] + [70, 0, -9]).astype(np.float32)
    sums = unit @ random.normal(size=(3, 3)) + random.normal(0, 0.3, unit.shape)
    targets = {
        "positive": np.exp(2 + 2 * sums[:, 0]),
        "share": 1 / (1 + np.exp(-2 * sums[:, 0])),
        "three": sums * [1e-3, 1, 5e3],
        "two classes": (sums[:, 0] > 0).astype(int),
        "names": np.array(["wood", "coal", "peat"])[sums.argmax(axis=1)],
        "numbers": np.array([-1, 4, 700])[sums.argmax(axis=1)],
    }
    estimator, target = ESTIMATORS[name]
    # LightGBM compares in float64, so it alone is told that these inputs are float32 and not decimals.
    x = x if isinstance(estimator, LGBMClassifier | LGBMRegressor) else x.astype(float)
    with warnings.catch_warnings(action="ignore"):
        estimator = clone(estimator).fit(x, targets[target])
    return estimator, import_model(estimator, x)


@functools.cache
def compiled_for(name, seed, layout):
    return compile_model(fitted(name, seed)[1], "fitted", Options(optimize=layout))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("target", BOARDS)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_device_answers_as_the_library_does(name, target, seed):
    layout = ("size", "speed")[(BOARDS.index(target) + seed) % 2]
    (estimator, model), compiled = fitted(name, seed), compiled_for(name, seed, layout)
    rows = probe_vectors(model, 60, seed)
    rows = rows[(model.status(rows) >= Status.OK) & ~(np.abs(rows) > 1e30).any(axis=1)]
    # This holds the classes on the device to the twin's, too.
    found = assert_twins_bits(compiled, rows, target)

    call = next(
        item for item in ("predict_proba", "decision_function", "predict") if hasattr(estimator, item)
    )
    expected = getattr(estimator, call)(rows.astype(float))
    # XGBoost sums in float32.
    slack = 2e-6 * np.abs(expected) if expected.dtype == np.float32 else 0
    assert (np.abs(found.value - expected) <= compiled.twin.bounds(model.reference(rows)) + slack).all()
    if model.classes:
        status, label = compiled.twin.classify(rows)
        own = dict(zip(model.classes.labels, model.classes.codes, strict=True))
        sure = status != Status.TOO_CLOSE
        assert sure.mean() > 0.7
        for dtype in (np.float32, np.float64):
            assert label[sure].tolist() == [own[item] for item in estimator.predict(rows[sure].astype(dtype))]
