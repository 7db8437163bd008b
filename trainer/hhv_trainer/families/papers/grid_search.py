"""The methane paper's three models, each tuned by trying every point of a grid on validation rows."""

from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.svm import SVR

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.importers import terms_of
from hhv_codegen.model.affine_folding import fold_inputs, fold_output
from hhv_trainer.families.base import Task, TermRegressor, Terms, evaluate, standardise
from hhv_trainer.families.network import TanhNetwork
from hhv_trainer.text import progress
from hhv_trainer.tuning.differential_evolution import SearchResult, Settings, Trial
from hhv_trainer.tuning.folds import Split, folds, hold_out
from hhv_trainer.xgboost_library import load_xgboost

SettingsGrid = dict[str, Sequence[Any]]

# With fewer independent samples than this, one split would leave too few on a side.
FEW_SAMPLES = 10
# Up to this many rows, trying every threshold is quicker than XGBoost's histograms.
_MAX_EXACT_ROWS = 1500
_MAX_SVM_ROWS = 8_000


def _validation_splits(groups: Ints, seed: int) -> list[Split]:
    """A quarter of the samples, which after a 20% test split makes the paper's 60/20/20."""
    if len(np.unique(groups)) < FEW_SAMPLES:
        return folds(groups, 3, seed)
    return [hold_out(groups, 0.25, seed)]


class GridTuned(TermRegressor):
    """A parameter left as None is searched: over the whole grid if `full`, otherwise over a coarse one."""

    WHOLE: ClassVar[SettingsGrid]
    COARSE: ClassVar[SettingsGrid]
    # The parameter, if any, whose values all come from one fit.
    STAGED: ClassVar[str] = ""
    TITLE: ClassVar[str]
    full: bool
    random_state: int

    def _terms(self, settings: Settings, x: Floats, y: Floats, groups: Ints) -> Terms:
        raise NotImplementedError

    def _stages(
        self, settings: Settings, stages: Sequence[Any], x: Floats, y: Floats, groups: Ints, held: Floats
    ) -> Floats:
        """The predictions for `held`, one row for each value of the staged parameter."""
        return evaluate(self._terms(settings, x, y, groups), held)[None]

    def tuned(self) -> TermRegressor:
        estimator: TermRegressor = clone(self).set_params(**self.settings_)
        return estimator

    def _grid(self) -> SettingsGrid:
        grid = dict(self.WHOLE if self.full else self.COARSE)
        for name, values in grid.items():
            if (given := getattr(self, name)) is not None:
                if not isinstance(given, type(values[0]) | int) or not 0 < given < np.inf:
                    kind = "whole number" if isinstance(values[0], int) else "number"
                    raise InputError(f"{name} must be a positive {kind}, not {given!r}.")
                grid[name] = [given]
        return grid

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        self.tune(x, y, groups)
        return self._terms(self.settings_, x, y, groups)

    def tune(self, x: Floats, y: Floats, groups: Ints, splits: Sequence[Split] = ()) -> SearchResult | None:
        """The search alone, which sets `settings_` and `search_`. Each grid point counts as a generation."""
        grid = self._grid()
        if all(len(values) == 1 for values in grid.values()):
            self.settings_, self.search_ = {name: values[0] for name, values in grid.items()}, None
            return None
        splits = splits or _validation_splits(groups, self.random_state)
        stages = grid.pop(self.STAGED, [None])
        points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        jobs = Parallel(return_as="generator")(
            delayed(self._validation_rmse)(point, stages, x, y, groups, splits) for point in points
        )
        trials = []
        for number, (point, curve) in enumerate(zip(points, jobs, strict=True)):
            stage = int(curve.argmin())
            settings = point | {self.STAGED: stages[stage]} if self.STAGED else point
            trials.append(Trial(number, settings, stage, float(curve[stage]), complete=True))
            progress.report(f"Tuning {self.TITLE}", len(trials), len(points))
        self.search_ = SearchResult(min(trials, key=lambda trial: trial.rmse), tuple(trials))
        self.settings_ = self.search_.best.settings
        return self.search_

    def _validation_rmse(
        self,
        settings: Settings,
        stages: Sequence[Any],
        x: Floats,
        y: Floats,
        groups: Ints,
        splits: Sequence[Split],
    ) -> Floats:
        errors = [
            self._stages(settings, stages, x[kept], y[kept], groups[kept], x[held]) - y[held]
            for kept, held in splits
        ]
        rmse: Floats = np.sqrt(np.mean(np.hstack(errors) ** 2, axis=1))
        return rmse


class GridBoosting(GridTuned):
    """Friedman's gradient boosting: XGBoost with no regularisation and no sampling.

    The answer never falls as input number `rising` rises. After fitting, `feature_importances_` holds each
    input's share of the fall in squared error.
    """

    WHOLE: ClassVar[SettingsGrid] = {
        "depth": range(2, 8),
        "shrinkage": [round(0.005 + 0.01 * step, 3) for step in range(11)],
        "trees": range(500, 5001, 500),
    }
    COARSE: ClassVar[SettingsGrid] = {
        "depth": [2, 3, 5],
        "shrinkage": [0.015, 0.045, 0.105],
        "trees": range(500, 2001, 500),
    }
    STAGED = "trees"
    TITLE = "the boosted trees"

    def __init__(
        self,
        depth: int | None = None,
        shrinkage: float | None = None,
        trees: int | None = None,
        rising: int | None = None,
        full: bool = False,
        random_state: int = 0,
    ) -> None:
        self.depth = depth
        self.shrinkage = shrinkage
        self.trees = trees
        self.rising = rising
        self.full = full
        self.random_state = random_state

    def _boost(self, settings: Settings, trees: int, x: Floats, y: Floats) -> Any:
        parameters = {
            "max_depth": settings["depth"],
            "eta": settings["shrinkage"],
            "lambda": 0,
            "monotone_constraints": str(tuple(int(column == self.rising) for column in range(x.shape[1]))),
            "tree_method": "exact" if len(y) <= _MAX_EXACT_ROWS else "hist",
            "nthread": 1,
        }
        xgboost = load_xgboost()
        return xgboost.train(parameters, xgboost.DMatrix(x, y, nthread=1), trees)

    def _terms(self, settings: Settings, x: Floats, y: Floats, groups: Ints) -> Terms:
        booster = self._boost(settings, settings["trees"], x, y)
        scores = booster.get_score(importance_type="total_gain")
        gains = np.array([scores.get(f"f{column}", 0.0) for column in range(x.shape[1])])
        self.feature_importances_ = gains / (gains.sum() or 1.0)
        return terms_of(booster)

    def _stages(
        self, settings: Settings, stages: Sequence[Any], x: Floats, y: Floats, groups: Ints, held: Floats
    ) -> Floats:
        booster = self._boost(settings, stages[-1], x, y)
        return np.array([booster.inplace_predict(held, iteration_range=(0, trees)) for trees in stages])


class GridNetwork(GridTuned):
    WHOLE: ClassVar[SettingsGrid] = {"hidden": range(2, 31)}
    COARSE: ClassVar[SettingsGrid] = {"hidden": [2, 4, 8, 12, 20]}
    TITLE = "the network"

    def __init__(self, hidden: int | None = None, full: bool = False, random_state: int = 0) -> None:
        self.hidden = hidden
        self.full = full
        self.random_state = random_state

    def _terms(self, settings: Settings, x: Floats, y: Floats, groups: Ints) -> Terms:
        network = TanhNetwork(settings["hidden"], restarts=3, random_state=self.random_state)
        # Stopping early on one whole sample of very few would leave too little to fit.
        return network.fit(x, y, groups if len(np.unique(groups)) >= FEW_SAMPLES else None).terms_


class GridSvm(GridTuned):
    """Support vector regression with a Gaussian kernel, on standardised inputs and target."""

    WHOLE: ClassVar[SettingsGrid] = {
        "cost": [0.3, 1.0, 3.0, 10.0, 30.0, 86.0, 300.0],
        "epsilon": [0.005, 0.02, 0.05, 0.1],
        "gamma": [0.01, 0.03, 0.1, 0.3, 1.0],
    }
    COARSE: ClassVar[SettingsGrid] = {
        "cost": [1.0, 10.0, 86.0],
        "epsilon": [0.02, 0.1],
        "gamma": [0.01, 0.03, 0.1, 0.3],
    }
    TITLE = "the support vector machine"

    def __init__(
        self,
        cost: float | None = None,
        epsilon: float | None = None,
        gamma: float | None = None,
        full: bool = False,
        random_state: int = 0,
    ) -> None:
        self.cost = cost
        self.epsilon = epsilon
        self.gamma = gamma
        self.full = full
        self.random_state = random_state

    def _terms(self, settings: Settings, x: Floats, y: Floats, groups: Ints) -> Terms:
        z, mean, scale = standardise(x)
        target, y_mean, y_scale = standardise(y)
        machine = SVR(C=settings["cost"], epsilon=settings["epsilon"], gamma=settings["gamma"]).fit(z, target)
        (term,) = terms_of(machine)
        return (fold_output(fold_inputs(term, 1 / scale, -mean / scale), float(y_scale), float(y_mean)),)


def boosted_trees(task: Task) -> TermRegressor:
    return GridBoosting(full=task.full, random_state=task.seed)


def rising_with_pressure(task: Task) -> TermRegressor:
    if "pressure" not in task.inputs:
        raise InputError("gbdt-monotone never falls with pressure, so it needs pressure among its inputs.")
    return GridBoosting(rising=task.inputs.index("pressure"), full=task.full, random_state=task.seed)


def network(task: Task) -> TermRegressor:
    return GridNetwork(full=task.full, random_state=task.seed)


def support_vectors(task: Task) -> TermRegressor:
    if task.rows > _MAX_SVM_ROWS:
        raise InputError(
            f"svm takes up to {_MAX_SVM_ROWS:,} rows, not {task.rows:,}: its time grows faster than their square, "
            "and it would store most of them. Use --model auto."
        )
    return GridSvm(full=task.full, random_state=task.seed)
