"""Testing the whole of a fitting procedure on rows that it never saw."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_trainer.families.base import TermRegressor
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.rows.groups import MIN_GROUPS
from hhv_trainer.text import progress
from hhv_trainer.text.phrases import count_of
from hhv_trainer.tuning.differential_evolution import SearchResult
from hhv_trainer.tuning.folds import folds, hold_out

MIN_ROWS = 10
_OUTER_FOLDS = 5
_TEST_SHARE = 0.2
# From here on one split gives test rows enough.
_MANY_ROWS = 15_000


@dataclass(frozen=True)
class Tested:
    """`final` is fitted to all the rows. `predictions`, for `rows`, come from fits made without them."""

    final: TermRegressor
    search: SearchResult | None
    rows: Ints
    predictions: Floats
    method: str


def fit_and_test(estimator: TermRegressor, data: Dataset, seed: int, costly: bool) -> Tested:
    """A costly fit is tested on one split, and any other on every row."""
    if costly or len(data.y) > _MANY_ROWS:
        return _test_on_one_split(estimator, data, seed)
    return _test_on_every_row(estimator, data, seed)


def require_enough(data: Dataset) -> None:
    rows, groups = len(data.y), len(np.unique(data.groups))
    if rows < MIN_ROWS:
        raise InputError(
            f"{data.source} has {rows} usable rows: too few to fit a model and tell how good it is, "
            f"which takes {MIN_ROWS} at the least. `hhv check` tests a built-in model on them."
        )
    if groups < MIN_GROUPS:
        raise InputError(
            f"The rows of {data.source} fall into {count_of(groups, 'group')}"
            + (f" by {data.grouped_by!r}" if data.grouped_by else "")
            + f": too few to test on one that the model has not seen, which takes {MIN_GROUPS}."
        )
    if not np.ptp(data.y):
        raise InputError(f"{data.target.name} is the same in every row, so there is nothing to learn.")


def _fit(estimator: TermRegressor, data: Dataset, rows: Ints) -> TermRegressor:
    fitted: TermRegressor = clone(estimator).fit(data.x[rows], data.y[rows], data.groups[rows])
    return fitted


def _test_on_one_split(estimator: TermRegressor, data: Dataset, seed: int) -> Tested:
    kept, held = hold_out(data.groups, _TEST_SHARE, seed)
    fitted = _fit(estimator, data, kept)
    final = _fit(fitted.tuned(), data, np.arange(len(data.y)))
    method = (
        f"Tested on {len(held):,} rows set aside before any tuning{data.grouping}; "
        f"the model was then refitted to all {len(data.y):,}."
    )
    return Tested(final, final.search_ or fitted.search_, held, fitted.predict(data.x[held]), method)


def _test_on_every_row(estimator: TermRegressor, data: Dataset, seed: int) -> Tested:
    """Nested cross-validation."""
    splits = folds(data.groups, _OUTER_FOLDS, seed)
    everything = np.arange(len(data.y))
    parts = [everything, *(kept for kept, _ in splits)]
    # A few workers are busiest with a whole fit each. Many do better to share out each search.
    jobs = effective_n_jobs(None)
    run = Parallel(jobs if jobs <= len(parts) else 1, return_as="generator")
    fits: list[TermRegressor] = []
    progress.report("Fitting and testing", 0, len(parts))
    for fitted in run(delayed(_fit)(estimator, data, rows) for rows in parts):
        fits.append(fitted)
        progress.report("Fitting and testing", len(fits), len(parts))
    predictions = np.empty(len(data.y))
    for fitted, (_, held) in zip(fits[1:], splits, strict=True):
        predictions[held] = fitted.predict(data.x[held])
    method = (
        f"Tested by repeating all fitting, tuning and choosing in {len(splits)} folds{data.grouping}, "
        "so that each row was predicted by a model made without it."
    )
    return Tested(fits[0], fits[0].search_, everything, predictions, method)
