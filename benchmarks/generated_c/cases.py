"""The models that are measured, the data that they are fitted to, and what each should reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.datasets import load_diabetes, load_wine, make_friedman1
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from hhv_codegen.arrays import Floats
from hhv_codegen.fixed_point.input_types import InputTypeName
from hhv_trainer.families.network import TanhNetwork
from tests.support.papers import COAL_BOOSTING, COAL_FILE

COAL_TOLERANCE = 0.005


def load_table(name: str, folder: Path | None) -> tuple[Floats, Floats]:
    """`coal CHNS` names its inputs; `synthetic 10` counts them; `diabetes` and `wine` come with scikit-learn."""
    kind, _, detail = name.partition(" ")
    if kind == "coal":
        assert folder is not None
        table = np.genfromtxt(folder / COAL_FILE, delimiter=",", names=True)
        return np.column_stack([table[column] for column in detail]), table["HHV"]
    if kind == "diabetes":
        x, y = load_diabetes(return_X_y=True, scaled=False)
        return x, y
    if kind == "wine":
        x, y = load_wine(return_X_y=True)
        return x, y
    x, y = make_friedman1(1000, max(5, int(detail)), noise=1.0, random_state=0)
    if kind == "thirds":
        y = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
    if kind == "counts":
        # As a 10-bit converter would give them.
        return np.floor(1024 * x[:, : int(detail)]), y
    # Centred, so that half of all inputs and thresholds are negative.
    return 20 * (x[:, : int(detail)] - 0.5), y


@dataclass(frozen=True)
class Case:
    title: str
    table: str
    # Takes the mean of the target, which m2cgen needs to be told as XGBoost's base_score.
    make: Callable[[float], Any]
    # The factor by which to beat the peer, for "flash" on AVR and for the cost of a call on each target.
    # "budget" is for the cycles on AVR within a fifth of the peer's flash.
    aims: Mapping[str, float] = field(default_factory=dict)
    tolerance: float | None = None
    # For a classifier: measure the call that gives the class, and not the one that gives the probabilities.
    classifies: bool = False
    # For a table of counts: the most cycles that `NAME_predict_fixed` should take on AVR.
    fixed_cycles: int | None = None

    @property
    def input_type(self) -> InputTypeName:
        return "int16" if self.table.startswith("counts") else "float"


def _aims(
    cycles: float, flash: float, without_fpu: float = 10, with_fpu: float | None = None
) -> dict[str, float]:
    aims = {"avr": cycles, "flash": flash, "rv32imc": without_fpu, "cortex-m0": without_fpu}
    return aims if with_fpu is None else {**aims, "cortex-m4f": with_fpu}


def _boosted(trees: int, depth: int, **settings: Any) -> Callable[[float], Any]:
    return lambda mean: XGBRegressor(
        n_estimators=trees, max_depth=depth, base_score=mean, n_jobs=1, **settings
    )


def _as_in_paper(trees: int, depth: int) -> Callable[[float], Any]:
    return _boosted(trees, depth, **COAL_BOOSTING)


def _scaled(regressor: Any) -> Callable[[float], Any]:
    return lambda _: make_pipeline(StandardScaler(), regressor)


def _coal(title: str, make: Callable[[float], Any], aims: Mapping[str, float], inputs: str = "CHNS") -> Case:
    return Case(title, f"coal {inputs}", make, aims, COAL_TOLERANCE)


def _mlp(*sizes: int, activation: str) -> Callable[[float], Any]:
    return _scaled(
        MLPRegressor(hidden_layer_sizes=sizes, activation=activation, solver="lbfgs", alpha=1, random_state=0)
    )


def _classifying_forest(trees: int) -> Callable[[float], Any]:
    return lambda _: RandomForestClassifier(trees, random_state=0)


_QUIET: dict[str, Any] = {"n_jobs": 1, "verbose": -1}
_EITHER = {"avr": 10, "flash": 5}

CASES = {
    "xgb-100x5": _coal(
        "XGBoost, 100 trees of depth 5", _as_in_paper(100, 5), _aims(15, 7, with_fpu=1.8) | {"budget": 3}
    ),
    "xgb-300x5": _coal("XGBoost, 300 trees of depth 5", _as_in_paper(300, 5), _aims(15, 7, with_fpu=1.8)),
    "xgb-864x5": _coal("XGBoost, 864 trees of depth 5", _as_in_paper(864, 5), _aims(15, 7, with_fpu=1.8)),
    "xgb-864x5-loose": Case(
        "the same, at a tolerance of 0.01", "coal CHNS", _as_in_paper(864, 5), {"flash": 10}, 0.01
    ),
    "xgb-40x3": _coal("XGBoost, 40 trees of depth 3", _as_in_paper(40, 3), _aims(10, 4, with_fpu=1.8)),
    "forest": _coal(
        "random forest, 45 trees",
        lambda _: RandomForestRegressor(45, min_samples_split=4, random_state=0),
        _aims(9, 6, with_fpu=1.8),
    ),
    "network": _coal("3-9-1 tanh network", lambda _: TanhNetwork(), _aims(14, 2, with_fpu=1.5), "CHS"),
    "svr": _coal("RBF SVR, C = 5", _scaled(SVR(C=5)), _aims(5, 4, with_fpu=1.5)),
    "linear": _coal("linear", lambda _: LinearRegression(), _aims(2, 1.3, without_fpu=4)),
    "xgb-defaults": _coal("XGBoost's defaults, 100 trees of depth 6", _boosted(100, 6), {}),
    "svr-stiff": _coal("RBF SVR, C = 1000", _scaled(SVR(C=1000)), {"avr": 3}),
    "stumps": Case("XGBoost, 300 stumps", "synthetic 10", _boosted(300, 1)),
    "two-inputs": Case("XGBoost, 100 trees of depth 4", "synthetic 2", _boosted(100, 4)),
    "thirty-inputs": Case("XGBoost, 100 trees of depth 4", "synthetic 30", _boosted(100, 4)),
    "deep": Case("XGBoost, 20 trees of depth 10", "synthetic 10", _boosted(20, 10)),
    "diabetes-xgb": Case("XGBoost, 100 trees of depth 3", "diabetes", _boosted(100, 3, learning_rate=0.05)),
    "one-tree": Case(
        "one tree of depth 8", "diabetes", lambda _: DecisionTreeRegressor(max_depth=8, random_state=0)
    ),
    "extra-trees": Case(
        "20 extra trees of depth 7",
        "diabetes",
        lambda _: ExtraTreesRegressor(20, max_depth=7, random_state=0),
    ),
    "relu": Case(
        "10-16-8-1 ReLU network",
        "synthetic 10",
        _mlp(16, 8, activation="relu"),
        {"avr": 6, "cortex-m4f": 1.5},
    ),
    "logistic": Case(
        "10-8-1 logistic network", "diabetes", _mlp(8, activation="logistic"), {"cortex-m4f": 1.5}
    ),
    "diabetes-svr": Case("RBF SVR, C = 100", "diabetes", _scaled(SVR(C=100, epsilon=50))),
    "wide-linear": Case("linear", "synthetic 30", lambda _: LinearRegression()),
    "lightgbm": Case("LightGBM's defaults", "diabetes", lambda _: LGBMRegressor(**_QUIET), _EITHER),
    "boosted-classifier": Case(
        "LightGBM's defaults, probabilities", "wine", lambda _: LGBMClassifier(**_QUIET), _EITHER
    ),
    "forest-classifier": Case(
        "random forest, 100 trees, probabilities", "wine", _classifying_forest(100), _EITHER
    ),
    "forest-class": Case(
        "random forest, 100 trees, the class", "wine", _classifying_forest(100), _EITHER, classifies=True
    ),
    "deep-forest-class": Case(
        "random forest, 15 trees, the class", "thirds 10", _classifying_forest(15), classifies=True
    ),
    "small-forest": Case(
        "random forest, 5 trees of depth 9",
        "synthetic 16",
        lambda _: RandomForestRegressor(5, max_depth=9, random_state=0),
    ),
    "short-lightgbm": Case(
        "LightGBM, 40 trees of 12 leaves",
        "synthetic 7",
        lambda _: LGBMRegressor(n_estimators=40, num_leaves=12, **_QUIET),
    ),
    "counts-forest": Case(
        "random forest, 10 trees of depth 6",
        "counts 6",
        lambda _: RandomForestRegressor(10, max_depth=6, random_state=0),
        {"avr": 2.5, "cortex-m4f": 1.2},
    ),
    "counts-tree": Case(
        "one tree of depth 8",
        "counts 6",
        lambda _: DecisionTreeRegressor(max_depth=8, random_state=0),
        {"avr": 1},
    ),
    "counts-line": Case("linear", "counts 6", lambda _: LinearRegression(), fixed_cycles=400),
    "counts-extra-trees": Case(
        "10 extra trees of depth 8",
        "counts 12",
        lambda _: ExtraTreesRegressor(10, max_depth=8, random_state=0),
        {"avr": 2.5, "cortex-m4f": 1.2},
    ),
    "counts-short-tree": Case(
        "one tree of depth 5",
        "counts 12",
        lambda _: DecisionTreeRegressor(max_depth=5, random_state=0),
        {"avr": 1},
    ),
}
