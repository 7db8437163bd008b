"""Fitting a model, and testing the whole procedure on rows that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.boards import find_board
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import save_model
from hhv_trainer.evaluation.build_model import build_model
from hhv_trainer.evaluation.compare_errors import Candidate
from hhv_trainer.evaluation.metrics import Metrics, score
from hhv_trainer.evaluation.verdict import Rival, best_correlation, verdict
from hhv_trainer.families import Family, find_family
from hhv_trainer.families.base import Task, TermRegressor
from hhv_trainer.families.settings import apply_settings
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.options import TableData, TableOptions
from hhv_trainer.tables.read_dataset import read_dataset
from hhv_trainer.text import progress
from hhv_trainer.tuning.differential_evolution import SearchResult
from hhv_trainer.tuning.flash_budget import FlashBudget
from hhv_trainer.tuning.folds import folds, hold_out, require_seed
from hhv_trainer.tuning.workers import workers

FEWEST_ROWS = 10
FEWEST_GROUPS = 3
_OUTER_FOLDS = 5
_TEST_SHARE = 0.2
# From here on one split gives test rows enough.
_MANY_ROWS = 15_000


@dataclass(frozen=True, eq=False)
class Training:
    """A model fitted to all the rows, and the test of the procedure that made it."""

    model: Model
    dataset: Dataset
    # The family asked for, or the one that `auto` chose.
    family: str
    estimator: TermRegressor
    search: SearchResult | None
    comparison: tuple[Candidate, ...]
    test_rows: Ints
    test_predictions: Floats
    metrics: Metrics
    method: str
    correlation: Rival | None
    verdict: tuple[str, ...]
    board: str | None
    # Known where flash was a constraint.
    flash_bytes: int | None
    seed: int

    def save(self, path: str | Path) -> None:
        save_model(self.model, path)


@dataclass(frozen=True)
class _Tested:
    final: TermRegressor
    search: SearchResult | None
    rows: Ints
    predictions: Floats
    method: str


def train(
    data: TableData | Dataset,
    model: str | Family = "auto",
    *,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    group: str | None = None,
    model_basis: str | None = None,
    board: str | None = None,
    max_flash: int | None = None,
    seed: int = 0,
    full: bool = False,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    **table_options: Any,
) -> Training:
    """Fit, tune and test a model of the family `model`.

    `data` is a file, a data frame or a `Dataset`, and `table_options` are the fields of `TableOptions`.
    The result fits `board` beside any firmware application, and takes at most `max_flash` bytes.
    `settings` are parameters of the family's estimator. The same data, options and seed give the same model.
    """
    family = find_family(model) if isinstance(model, str) else model
    if board:
        find_board(board)
    require_seed(seed)
    if not isinstance(data, Dataset):
        options = TableOptions(**table_options)
        data = read_dataset(data, options, inputs=inputs, target=target, group=group, model_basis=model_basis)
    elif table_options or any([inputs, target, group, model_basis]):
        raise InputError("A Dataset has been read already, so options for reading a table do not apply.")
    require_enough(data)

    budget = None
    if board or max_flash:
        budget = FlashBudget(build_model((), data, errors=data.y - data.y.mean()), board, max_flash)
    estimator = family.make(Task(data.inputs, data.target, len(data.y), seed, full, budget))
    apply_settings(settings or {}, estimator, family)
    with workers(1 if family.quick and not dask else jobs, dask):
        test = _test_on_one_split if family.costly or len(data.y) > _MANY_ROWS else _test_on_every_row
        tested = test(estimator, data, seed)

    final, test_data = tested.final, data.take(tested.rows)
    chosen = find_family(final.family_) if hasattr(final, "family_") else family
    errors = tested.predictions - test_data.y
    metrics = score(test_data.y, tested.predictions)
    rival = best_correlation(test_data, tested.predictions)
    sentences = verdict(data.target, test_data, tested.predictions, rival)
    title = chosen.title
    if chosen.name == "correlation":
        title += f" {final.settings_['correlation']}"
    result = build_model(
        final.terms_,
        data,
        errors=errors,
        description=f"{title[0].upper()}{title[1:]}, from {len(data.y):,} rows.",
        metrics={
            **metrics.as_dict(),
            "rows": len(data.y),
            "test_rows": metrics.rows,
            "method": tested.method,
            "verdict": sentences,
        },
        provenance={
            "family": chosen.name,
            "settings": final.settings_,
            "options": {
                name: value
                for name, value in {
                    "model": family.name,
                    "group": data.grouped_by,
                    "board": board,
                    "max_flash": max_flash,
                    "full": full or None,
                    **(settings or {}),
                }.items()
                if value is not None
            },
            "seed": seed,
        },
    )
    return Training(
        model=result,
        dataset=data,
        family=chosen.name,
        estimator=final,
        search=tested.search,
        comparison=getattr(final, "comparison_", ()),
        test_rows=tested.rows,
        test_predictions=tested.predictions,
        metrics=metrics,
        method=tested.method,
        correlation=rival,
        verdict=sentences,
        board=board,
        flash_bytes=budget.flash_bytes(result) if budget else None,
        seed=seed,
    )


def require_enough(data: Dataset) -> None:
    rows, groups = len(data.y), len(np.unique(data.groups))
    if rows < FEWEST_ROWS:
        raise InputError(
            f"{data.source} has {rows} usable rows: too few to fit a model and tell how good it is, "
            f"which takes {FEWEST_ROWS} at the least. `hhv check` tests a built-in model on them."
        )
    if groups < FEWEST_GROUPS:
        raise InputError(
            f"The rows of {data.source} fall into {groups} group{'s' * (groups > 1)}"
            + (f" by {data.grouped_by!r}" if data.grouped_by else "")
            + f": too few to test on one that the model has not seen, which takes {FEWEST_GROUPS}."
        )
    if not np.ptp(data.y):
        raise InputError(f"{data.target.name} is the same in every row, so there is nothing to learn.")


def _fit(estimator: TermRegressor, data: Dataset, rows: Ints) -> TermRegressor:
    fitted: TermRegressor = clone(estimator).fit(data.x[rows], data.y[rows], data.groups[rows])
    return fitted


def _test_on_one_split(estimator: TermRegressor, data: Dataset, seed: int) -> _Tested:
    kept, held = hold_out(data.groups, _TEST_SHARE, seed)
    fitted = _fit(estimator, data, kept)
    final = _fit(fitted.tuned(), data, np.arange(len(data.y)))
    method = (
        f"Tested on {len(held):,} rows set aside before any tuning{data.grouping}; "
        f"the model was then refitted to all {len(data.y):,}."
    )
    return _Tested(final, final.search_ or fitted.search_, held, fitted.predict(data.x[held]), method)


def _test_on_every_row(estimator: TermRegressor, data: Dataset, seed: int) -> _Tested:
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
    return _Tested(fits[0], fits[0].search_, everything, predictions, method)
