"""Comparing the families by cross-validation, and taking the smallest that is within noise of the best."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from msgspec.structs import asdict
from sklearn.base import clone

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import BudgetError
from hhv_codegen.model.model import Target
from hhv_codegen.model.terms import LEAF, Forest
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.families import blend, find_family
from hhv_trainer.families.base import Task, TermRegressor, Terms
from hhv_trainer.families.boosting import BoostedTrees, paper_xgboost
from hhv_trainer.families.correlation import exportable_correlations
from hhv_trainer.families.linear import MAX_QUADRATIC_INPUTS
from hhv_trainer.text import progress
from hhv_trainer.tuning.compare_errors import Candidate, rmse_gap, within_noise
from hhv_trainer.tuning.folds import Split, folds
from hhv_trainer.xgboost_library import xgboost_problem

# Each family, and the fewest rows with which it is worth the risk of winning by luck.
_FAMILIES = {"linear": 0, "polynomial": 20, "linear-ann": 30, "ann-br": 30, "linear-boost": 40}
_XGBOOST_ROWS = 40
ROWS_TO_LEAVE_THE_START = 30
# A group of fuels counts as this many rows at the most.
_ROWS_A_GROUP = 3
# In standard errors.
_CLEARLY = 2
# Plain trees get a full search only if a first look brings them this near to the best RMSE.
_WORTH_TUNING = 1.05
_FIRST_LOOK = {"candidates": 5, "max_trees": 150, "max_depth": 5}
_MANY_ROWS, _COMPARED_ROWS = 10_000, 5_000
_MAX_NETWORK_INPUTS = 32
# Every fit is slow on a table of many columns, so these families search less there.
_WIDE: dict[str, dict[str, int]] = {
    "linear-ann": {"epochs": 40},
    "linear-boost": {"candidates": 5, "folds": 3, "max_trees": 120, "max_depth": 3},
    "xgboost": {"candidates": 5, "folds": 2, "min_trees": 40, "max_trees": 80, "max_depth": 3},
}


@dataclass(frozen=True)
class _Entry:
    fitted: TermRegressor
    errors: Floats

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))


def count_parameters(terms: Terms) -> int:
    count = 0
    for term in terms:
        if isinstance(term, Forest):
            count += len(term.feature) + int(np.sum(term.feature != LEAF))
            continue
        for name, value in asdict(term).items():
            if name.endswith(("weights", "biases", "intercept")):
                count += sum(map(np.count_nonzero, value if isinstance(value, tuple) else (value,)))
    return int(count)


def _held_out_errors(estimator: TermRegressor, x: Floats, y: Floats, groups: Ints, split: Split) -> Floats:
    kept, held = split
    errors: Floats = clone(estimator).fit(x[kept], y[kept], groups[kept]).predict(x[held]) - y[held]
    return errors


@dataclass
class _Contest:
    x: Floats
    y: Floats
    groups: Ints
    task: Task

    def __post_init__(self) -> None:
        self.entries: dict[str, _Entry] = {}
        # These are not the folds that tuned the trees, whose settings suit those folds' luck.
        self.is_wide = self.x.shape[1] > MAX_QUADRATIC_INPUTS and not self.task.full
        count = 10 if len(self.y) <= 1000 and not self.is_wide else 5
        self.splits = folds(self.groups, count, self.task.seed + 1)

    def enter(self, name: str, estimator: TermRegressor, errors: Floats | None = None) -> None:
        """A family that does not fit the flash stays out."""
        with suppress(BudgetError):
            fitted = estimator.fit(self.x, self.y, self.groups)
            fits = self.task.site_fits if name == "site" else self.task.fits
            if fits is None or fits(fitted.terms_):
                self.entries[name] = _Entry(fitted, self._errors(fitted) if errors is None else errors)

    def _errors(self, fitted: TermRegressor) -> Floats:
        fixed = fitted.tuned()
        if isinstance(fixed, BoostedTrees):
            fixed.fits = None
        parts = Parallel()(
            delayed(_held_out_errors)(fixed, self.x, self.y, self.groups, split) for split in self.splits
        )
        errors = np.empty(len(self.y))
        errors[np.concatenate([held for _, held in self.splits])] = np.concatenate(parts)
        return errors

    def enter_blend(self) -> None:
        if not all(name in self.entries for name in blend.MEMBERS):
            return
        members = [self.entries[name] for name in blend.MEMBERS]
        estimator = blend.Blend(tuple(member.fitted.tuned() for member in members))
        self.enter("blend", estimator, np.mean([member.errors for member in members], axis=0))
        trees = members[-1].fitted
        if "blend" in self.entries and estimator.settings_["trees"] < trees.settings_["trees"]:
            # Beside the other members there was room for fewer trees than were cross-validated.
            fewer = trees.tuned().set_params(trees=estimator.settings_["trees"])
            errors = [*(member.errors for member in members[:-1]), self._errors(fewer)]
            self.entries["blend"] = _Entry(estimator, np.mean(errors, axis=0))
        estimator.search_ = trees.search_

    def enter_xgboost(self) -> None:
        best = min((entry.rmse for entry in self.entries.values()), default=np.inf)
        if self.is_wide and not (
            "linear-boost" in self.entries and self.entries["linear-boost"].rmse <= best
        ):
            return
        efforts = (_FIRST_LOOK, {"candidates": 300 if self.task.full else 24})
        for effort in (_WIDE["xgboost"],) if self.is_wide else efforts:
            self.enter("xgboost", paper_xgboost(self.task).set_params(**{"folds": 5, **effort}))
            if "xgboost" not in self.entries or self.entries["xgboost"].rmse > _WORTH_TUNING * best:
                break

    def comparison(self) -> tuple[Candidate, ...]:
        """From the smallest model to the largest."""
        best = min(self.entries.values(), key=lambda entry: entry.rmse)
        # Below this, differences vanish in the device's rounding.
        negligible = np.ptp(self.y) / 50_000
        table = []
        for name, entry in self.entries.items():
            gap, error = rmse_gap(entry.errors, best.errors, self.groups)
            close = bool(gap <= negligible or within_noise(gap, error, best.rmse, len(self.y)))
            if name == "site":
                # It has learnt from far more fuels than these, so another family must be clearly ahead.
                close = close or gap <= _CLEARLY * error
            size = count_parameters(entry.fitted.terms_)
            table.append(Candidate(name, find_family(name).title, entry.rmse, error, size, close, False))
        table.sort(key=lambda candidate: candidate.parameters)
        chosen = min((item for item in table if item.within_noise), key=lambda item: item.family != "site")
        return tuple(replace(candidate, chosen=candidate is chosen) for candidate in table)


def _rows_to_compare_on(groups: Ints, seed: int) -> Ints:
    """A few thousand rows rank the families as well as many do."""
    rows = np.arange(len(groups))
    if len(rows) <= _MANY_ROWS:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, _COMPARED_ROWS, replace=False))


class Auto(TermRegressor):
    """After fitting, `comparison_` has a line for each family, and `chosen_` is the winner's estimator."""

    def __init__(self, task: Task | None = None) -> None:
        self.task = task

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        task = replace(self.task or Task((), Target(name="y"), 0), rows=len(y))
        # Flexible families would learn a few suppliers' rows by heart, however many those are.
        count = len(np.unique(groups))
        rows = min(len(y), _ROWS_A_GROUP * count) if is_heating_value(task.target) else len(y)
        drawn = _rows_to_compare_on(groups, task.seed)
        contest = _Contest(x[drawn], y[drawn], groups[drawn], task)
        if task.start:
            contest.enter("site", find_family("site").make(task))
        if rows >= ROWS_TO_LEAVE_THE_START or not contest.entries:
            self._compare_others(contest, rows)
        if not contest.entries:
            raise BudgetError("Not even a straight line fits the flash that the model may use.")

        self.comparison_ = contest.comparison()
        self.family_ = next(candidate.family for candidate in self.comparison_ if candidate.chosen)
        self.chosen_ = contest.entries[self.family_].fitted
        self.settings_, self.search_ = self.chosen_.settings_, self.chosen_.search_
        if len(drawn) < len(y):
            self.chosen_ = self.chosen_.tuned().fit(x, y, groups)
            self.settings_ = self.chosen_.settings_
        return self.chosen_.terms_

    @staticmethod
    def _compare_others(contest: _Contest, rows: int) -> None:
        x, task = contest.x, contest.task
        names = [name for name, min_rows in _FAMILIES.items() if rows >= min_rows]
        if x.shape[1] > MAX_QUADRATIC_INPUTS:
            names = [*(name for name in names if name != "polynomial"), "pls"]
            # A network's cost grows with the cube of its weights, which would also outnumber the rows.
            too_wide = ("ann-br", "linear-ann") if x.shape[1] > _MAX_NETWORK_INPUTS else ("ann-br",)
            names = [name for name in names if name not in too_wide]
        if is_heating_value(task.target) and exportable_correlations(task.inputs, task.target.basis):
            names.insert(0, "correlation")
        if no_trees := "linear-boost" in names and xgboost_problem():
            progress.tell(f"{no_trees} The other families are compared.")
            names.remove("linear-boost")
        for done, name in enumerate(names):
            progress.report("Comparing families", done, len(names))
            estimator = find_family(name).make(task)
            contest.enter(name, estimator.set_params(**_WIDE.get(name, {})) if contest.is_wide else estimator)
        contest.enter_blend()
        if rows >= _XGBOOST_ROWS and not no_trees:
            contest.enter_xgboost()


def auto(task: Task) -> TermRegressor:
    return Auto(task)
