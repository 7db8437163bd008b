"""Gradient-boosted trees by XGBoost, alone or on the residuals of a robust line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from threading import local
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import BudgetError, InputError
from hhv_codegen.importers import terms_of
from hhv_trainer.families.base import Fits, Task, TermRegressor, Terms, evaluate
from hhv_trainer.families.huber import huber_limit
from hhv_trainer.families.linear import robust_line
from hhv_trainer.tuning.differential_evolution import Settings, Span, evolve
from hhv_trainer.tuning.folds import Split, folds
from hhv_trainer.xgboost_library import load_xgboost

if TYPE_CHECKING:
    import xgboost

# The coal paper's Table 2, with 100 to 1,000 trees.
PAPER_SPACE = {
    "learning_rate": Span(0.01, 0.3),
    "max_depth": Span(3, 10, integer=True),
    "subsample": Span(0.5, 1.0),
    "colsample_bytree": Span(0.5, 1.0),
}
# What a line leaves is mostly noise, so its trees are shallow.
RESIDUAL_SPACE = {
    "learning_rate": Span(0.04, 0.2, log=True),
    "max_depth": Span(2, 5, integer=True),
    "subsample": Span(0.5, 0.9),
}

_RESIDUAL_BINS = 48
# Trees see residuals cut off at this many of Huber's limits, so that none is spent on one wrong row.
_RESIDUAL_CUT = 2.0
_CURVE_POINTS = 25
_CANDIDATES = 220


@cache
def _quick_booster() -> type[xgboost.Booster]:
    """XGBoost checks the column names before each tree, a third of the time on a small table."""
    return type("Booster", (load_xgboost().Booster,), {"_assign_dmatrix_features": lambda self, data: None})


@dataclass(frozen=True)
class _Rows:
    """Rows made ready for boosting, once, whatever the settings."""

    base: Terms
    matrix: xgboost.DMatrix
    fixed: Settings

    @staticmethod
    def of(x: Floats, y: Floats, on_line: bool, seed: int) -> _Rows:
        base: Terms = ()
        bins = 256
        if on_line:
            base, bins = (robust_line(x, y),), _RESIDUAL_BINS
            residuals = y - evaluate(base, x)
            limit = _RESIDUAL_CUT * huber_limit(residuals)
            y = np.clip(residuals, -limit, limit)
        fixed = {"max_bin": bins, "base_score": float(y.mean()), "seed": seed, "nthread": 1}
        return _Rows(base, load_xgboost().QuantileDMatrix(x, y, max_bin=bins, nthread=1), fixed)

    def grow(self, settings: Settings, sizes: Ints, *watched: xgboost.DMatrix) -> Iterator[xgboost.Booster]:
        """One booster, yielded each time that it reaches the next number of trees."""
        booster = _quick_booster()({**self.fixed, **settings}, [self.matrix, *watched])
        grown = 0
        for size in sizes:
            for tree in range(grown, size):
                booster.update(self.matrix, tree)
            grown = size
            yield booster

    def largest_that_fits(self, booster: xgboost.Booster, fits: Fits) -> int:
        """A number of trees, found from the small end because compiling a large forest is slow."""
        total = booster.num_boosted_rounds()
        low, high = 0, total + 1
        while high - low > 1 + low // 50:
            middle = min(total, max(32, 3 * low)) if high > total else (low + high) // 2
            low, high = (middle, high) if fits((*self.base, *terms_of(booster[:middle]))) else (low, middle)
        if not low:
            raise BudgetError("Not even one tree fits the flash. Try --model linear, or a larger board.")
        return low


def _leaves(booster: xgboost.Booster) -> int:
    return sum(tree.count("leaf=") for tree in booster.get_dump())


# Each worker keeps the matrices of the search that it served last.
_worker = local()


@dataclass(frozen=True)
class _BoostingCurve:
    """A fold's error at every number of trees, from one fit that stops once more trees no longer help."""

    x: Floats
    y: Floats
    splits: list[Split]
    sizes: Ints
    on_line: bool
    max_leaves: int | None
    seed: int
    search_id: str = field(default_factory=lambda: uuid4().hex)

    def _prepared(self, fold: int) -> tuple[_Rows, xgboost.DMatrix, Floats]:
        if getattr(_worker, "search_id", None) != self.search_id:
            _worker.search_id, _worker.folds = self.search_id, {}
        prepared: dict[int, tuple[_Rows, xgboost.DMatrix, Floats]] = _worker.folds
        if fold not in prepared:
            kept, held = self.splits[fold]
            rows = _Rows.of(self.x[kept], self.y[kept], self.on_line, self.seed)
            wanted = self.y[held] - evaluate(rows.base, self.x[held])
            prepared[fold] = rows, load_xgboost().DMatrix(self.x[held], nthread=1), wanted
        return prepared[fold]

    def __call__(self, settings: Settings, fold: int) -> Floats:
        rows, held, wanted = self._prepared(fold)
        curve = np.full(len(self.sizes), np.inf)
        last_gain = 0
        for point, booster in enumerate(rows.grow(settings, self.sizes, held)):
            # Until the curve is known, the latest error stands for all that follow.
            curve[point:] = np.sum((booster.predict(held, validate_features=False) - wanted) ** 2)
            if curve[point] < 0.997 * curve[last_gain]:
                last_gain = point
            spent = self.sizes[point] >= 1.3 * self.sizes[last_gain] + 30
            if self.max_leaves:
                too_many = self.sizes > max(
                    self.sizes[0], self.sizes[point] * self.max_leaves / _leaves(booster)
                )
                spent |= too_many[min(point + 1, len(curve) - 1)]
                curve[too_many] = np.inf
            if spent:
                break
        return curve


class BoostedTrees(TermRegressor):
    """`settings` are XGBoost's own parameters. Trees that `fits` has no room for are dropped."""

    def __init__(
        self,
        trees: int = 100,
        settings: Settings | None = None,
        on_line: bool = False,
        fits: Fits | None = None,
        random_state: int = 0,
    ) -> None:
        self.trees = trees
        self.settings = settings
        self.on_line = on_line
        self.fits = fits
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        rows = _Rows.of(x, y, self.on_line, self.random_state)
        booster = next(rows.grow(self.settings or {}, np.array([self.trees])))
        trees = rows.largest_that_fits(booster, self.fits) if self.fits else self.trees
        self.settings_ = {**(self.settings or {}), "trees": trees}
        return (*rows.base, *terms_of(booster[:trees]))


class TunedBoosting(TermRegressor):
    """Differential evolution over `space` (default: the coal paper's), then a fit with the winner."""

    def __init__(
        self,
        space: Mapping[str, Span] | None = None,
        min_trees: int = 100,
        max_trees: int = 1000,
        max_depth: int | None = None,
        candidates: int = _CANDIDATES,
        folds: int = 10,
        on_line: bool = False,
        fits: Fits | None = None,
        random_state: int = 0,
    ) -> None:
        self.space = space
        self.min_trees = min_trees
        self.max_trees = max_trees
        self.max_depth = max_depth
        self.candidates = candidates
        self.folds = folds
        self.on_line = on_line
        self.fits = fits
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        self.tune(x, y, groups)
        final = self.tuned().set_params(fits=self.fits).fit(x, y)
        self.settings_ = final.settings_
        terms: Terms = final.terms_
        return terms

    def tune(self, x: Floats, y: Floats, groups: Ints) -> None:
        """The search alone, which sets `search_` and `settings_`."""
        if min(self.min_trees, self.max_trees, self.candidates, self.folds - 1) < 1:
            raise InputError("Trees and candidates must number at least 1, and folds at least 2.")
        space = dict(self.space or PAPER_SPACE)
        if self.max_depth is not None:
            if self.max_depth not in range(1, 21):
                raise InputError("max_depth must be a whole number from 1 to 20.")
            space["max_depth"] = Span(min(space["max_depth"].low, self.max_depth), self.max_depth, True)
        max_leaves = self._room_for_leaves(x, y, space)
        # The first size is always scored, so under a limit it must be one that deep trees cannot win with.
        min_trees = 1 if max_leaves else min(self.min_trees, self.max_trees)
        sizes = np.unique(np.geomspace(min_trees, self.max_trees, _CURVE_POINTS).round().astype(np.int64))
        splits = folds(groups, self.folds, self.random_state)
        self.search_ = evolve(
            _BoostingCurve(x, y, splits, sizes, self.on_line, max_leaves, self.random_state),
            space,
            fold_count=len(splits),
            rows=len(y),
            candidates=self.candidates,
            seed=self.random_state,
            stage="Tuning boosted trees",
        )
        self.settings_ = {**self.search_.best.settings, "trees": int(sizes[self.search_.best.size_index])}

    def tuned(self) -> TermRegressor:
        settings = dict(self.settings_)
        return BoostedTrees(settings.pop("trees"), settings, self.on_line, self.fits, self.random_state)

    def _room_for_leaves(self, x: Floats, y: Floats, space: Mapping[str, Span]) -> int | None:
        """Compiling each candidate would cost more than fitting it, so one typical forest sets the limit."""
        if self.fits is None:
            return None
        rows = _Rows.of(x, y, self.on_line, self.random_state)
        typical = {name: span.at(0.45) for name, span in space.items()}
        booster = next(rows.grow(typical, np.array([self.max_trees])))
        trees = rows.largest_that_fits(booster, self.fits)
        return None if trees == self.max_trees else _leaves(booster[:trees])


def paper_xgboost(task: Task) -> TunedBoosting:
    candidates = 1000 if task.full else _CANDIDATES if task.rows <= 2000 else 60
    return TunedBoosting(candidates=candidates, fits=task.fits, random_state=task.seed)


def small(task: Task) -> TunedBoosting:
    # Sixty trees cannot get far in the paper's smallest steps.
    space = {**PAPER_SPACE, "learning_rate": Span(0.05, 0.3), "max_depth": Span(3, 4, integer=True)}
    return TunedBoosting(space, 20, 60, candidates=60, fits=task.fits, random_state=task.seed)


def line_plus_trees(task: Task) -> TunedBoosting:
    fullest = min(40, max(5, task.rows // 10))
    return TunedBoosting(
        {**RESIDUAL_SPACE, "min_child_weight": Span(4, fullest, integer=True, log=True)},
        min_trees=15,
        max_trees=200,
        candidates=300 if task.full else 20,
        folds=5,
        on_line=True,
        fits=task.fits,
        random_state=task.seed,
    )
