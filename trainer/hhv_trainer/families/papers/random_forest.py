"""A random forest tuned by differential evolution over the coal paper's Table 3.

`node_size` is R's: a node with that many rows or fewer is not split. A forest grown in full therefore
holds the forest of every node size and every smaller count of trees, so the search grows only one for each
fold and `mtry`.
"""

from functools import partial

import numpy as np
from joblib import Parallel, delayed, parallel_config
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.importers import terms_of
from hhv_trainer.families.base import Fits, Task, TermRegressor, Terms
from hhv_trainer.text import progress
from hhv_trainer.tuning.differential_evolution import Settings, Span, evolve
from hhv_trainer.tuning.folds import folds

_NODE_SIZE = Span(1, 10, integer=True)
_MIN_TREES, _MAX_TREES = 10, 300
_MAX_MTRY = 5
# Unless the whole search is asked for, the folds together are cut to about this many fitted rows.
_QUICK_SEARCH_ROWS = 4000
# More trees always help a little. They are not worth their flash for less than this share of the RMSE.
_WORTH_MORE_TREES = 0.01


class TunedRandomForest(TermRegressor):
    """Give all of `node_size`, `mtry` and `trees` to fit without a search."""

    def __init__(
        self,
        node_size: int | None = None,
        mtry: int | None = None,
        trees: int | None = None,
        full: bool = False,
        fits: Fits | None = None,
        random_state: int = 0,
    ) -> None:
        self.node_size = node_size
        self.mtry = mtry
        self.trees = trees
        self.full = full
        self.fits = fits
        self.random_state = random_state

    def tuned(self) -> TermRegressor:
        estimator: TermRegressor = clone(self).set_params(**self.settings_)
        return estimator

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        given = {"node_size": self.node_size, "mtry": self.mtry, "trees": self.trees}
        settings: Settings = {name: value for name, value in given.items() if value is not None}
        for name, value in settings.items():
            limit = x.shape[1] if name == "mtry" else 10_000
            if not isinstance(value, int) or not 1 <= value <= limit:
                raise InputError(f"{name} must be a whole number from 1 to {limit:,}, not {value!r}.")
        if len(settings) < len(given):
            settings = self._search(x, y, groups) | settings
        while True:
            forest = RandomForestRegressor(
                settings["trees"],
                min_samples_split=settings["node_size"] + 1,
                max_features=settings["mtry"],
                random_state=self.random_state,
            )
            self.settings_, terms = settings, terms_of(forest.fit(x, y))
            if self.fits is None or self.fits(terms) or settings["node_size"] > len(y):
                return terms
            if settings["trees"] > _MIN_TREES:
                settings["trees"] = max(_MIN_TREES, settings["trees"] * 2 // 3)
            else:
                settings["node_size"] *= 2

    def _search(self, x: Floats, y: Floats, groups: Ints) -> Settings:
        splits = folds(groups, 10, self.random_state)
        if not self.full:
            splits = splits[: max(1, _QUICK_SEARCH_ROWS // len(y))]
        tries = [self.mtry] if self.mtry else list(range(1, min(x.shape[1], _MAX_MTRY) + 1))
        jobs = Parallel(return_as="generator")(
            delayed(_error_table)(x[kept], y[kept], x[held], y[held], mtry, self.random_state)
            for mtry in tries
            for kept, held in splits
        )
        tables = []
        for table in jobs:
            tables.append(table)
            progress.report("Growing random forests", len(tables), len(tries) * len(splits))
        errors = dict(zip(tries, np.split(np.array(tables), len(tries)), strict=True))
        fixed_size = self.node_size and min(self.node_size, int(_NODE_SIZE.high))
        space = {
            "node_size": Span(fixed_size, fixed_size, integer=True) if fixed_size else _NODE_SIZE,
            "mtry": Span(tries[0], tries[-1], integer=True),
            "trees": Span(_MIN_TREES, _MAX_TREES, integer=True),
        }
        with parallel_config("sequential"):
            self.search_ = evolve(
                partial(_look_up, errors),
                space,
                fold_count=len(splits),
                rows=sum(len(held) for _, held in splits),
                candidates=600,
                seed=self.random_state,
                stage="Tuning the random forest",
            )
        best = self.search_.best.settings
        curve = np.sqrt(errors[best["mtry"]].sum(axis=0)[best["node_size"] - 1])
        enough = curve[_MIN_TREES - 1 :] <= curve[best["trees"] - 1] * (1 + _WORTH_MORE_TREES)
        return best | {"trees": _MIN_TREES + int(enough.argmax())}


def _look_up(errors: dict[int, Floats], settings: Settings, fold: int) -> Floats:
    return errors[settings["mtry"]][fold, settings["node_size"] - 1, [settings["trees"] - 1]]


def _error_table(x: Floats, y: Floats, held_x: Floats, held_y: Floats, mtry: int, seed: int) -> Floats:
    """The squared error on the held rows, for each node size (down) and each number of trees (across)."""
    forest = RandomForestRegressor(_MAX_TREES, max_features=mtry, random_state=seed).fit(x, y)
    trees = [member.tree_ for member in forest.estimators_]
    starts = np.cumsum([0] + [tree.node_count for tree in trees])
    value = np.concatenate([tree.value.ravel() for tree in trees])
    parent, parent_rows = np.zeros(len(value), np.int64), np.full(len(value), np.inf)
    for start, tree in zip(starts, trees, strict=False):
        splits = np.flatnonzero(tree.children_left >= 0)
        children = start + np.array([tree.children_left[splits], tree.children_right[splits]])
        parent[children], parent_rows[children] = start + splits, tree.n_node_samples[splits]
    held = np.ascontiguousarray(held_x, np.float32)
    reached = starts[:-1] + np.column_stack([tree.apply(held) for tree in trees])
    table = []
    for node_size in range(1, int(_NODE_SIZE.high) + 1):
        # Row counts rise strictly towards the root, so each node size lifts a row by one level at most.
        reached = np.where(parent_rows[reached] <= node_size, parent[reached], reached)
        predicted = np.cumsum(value[reached], axis=1) / np.arange(1, len(trees) + 1)
        table.append(((predicted - held_y[:, None]) ** 2).sum(axis=0))
    return np.array(table)


def random_forest(task: Task) -> TermRegressor:
    return TunedRandomForest(full=task.full, fits=task.fits, random_state=task.seed)
