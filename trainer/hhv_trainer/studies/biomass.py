"""The biomass paper: inputs chosen by regression and by MARS, then small networks on each choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from joblib import Parallel, delayed

from hhv_codegen.errors import InputError
from hhv_trainer.embedded import BIOMASS_CREDIT, biomass_dataset
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.families.base import TermRegressor
from hhv_trainer.report import plots
from hhv_trainer.report.blocks import Section, Table
from hhv_trainer.studies import biomass_inputs
from hhv_trainer.studies.study import Entry, Study, StudyPlan, figures_of, fit
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text import progress
from hhv_trainer.text.phrases import unit_and_basis
from hhv_trainer.tuning.folds import folds, hold_out

_ALGORITHMS = {
    "ann": "Levenberg-Marquardt",
    "ann-br": "Bayesian regularisation",
    "ann-scg": "scaled conjugate gradient",
}
_HIDDEN = range(2, 11)
_PAPER_NETWORKS = {"2-8-1": (("C", "H"), 8), "3-9-1": (("C", "H", "S"), 9)}
# The paper leaves these out. They are found by difference, so the others already say all that they do.
_BY_DIFFERENCE = ("O", "FC")
_VALIDATION_SHARE = 0.25
_FOLDS = 5
_COLUMNS = {"R": "r", "MSE": "mse", "RMSE": "rmse", "MAPE %": "mape", "MAE": "mae"}


@dataclass(frozen=True)
class _Fitted:
    family: str
    estimator: TermRegressor
    inputs: tuple[str, ...]
    # For a network whose size was searched, the validation RMSE of each size.
    by_size: Sequence[float] = ()


def read(plan: StudyPlan) -> Dataset:
    def table(inputs: Sequence[str] | None) -> Dataset:
        if plan.source is not None:
            return plan.read(inputs, "HHV")
        embedded = biomass_dataset(inputs)
        return replace(embedded, notes=(f"The embedded data: {BIOMASS_CREDIT}.", *embedded.notes))

    data = table(plan.inputs)
    wanted = tuple(name for name in data.inputs if name not in _BY_DIFFERENCE)
    return data if plan.inputs or wanted in (data.inputs, ()) else table(wanted)


def run(data: Dataset, plan: StudyPlan) -> Study:
    splits = folds(data.groups, _FOLDS, plan.seed)
    parts = [data, *(data.take(kept) for kept, _ in splits)]
    if (fewest := min(len(part.y) for part in parts)) < len(data.inputs) + 3:
        raise InputError(
            f"One fold leaves {fewest} rows, too few to choose among {len(data.inputs)} inputs. "
            "Add samples, or name fewer with --inputs."
        )
    runs: list[dict[str, _Fitted]] = []
    for models in Parallel(return_as="generator")(delayed(_procedure)(part, plan) for part in parts):
        runs.append(models)
        progress.report("Choosing inputs and training networks", len(runs), len(parts))

    entries = {}
    for name, final in runs[0].items():
        predicted = np.empty(len(data.y))
        for models, (_, held) in zip(runs[1:], splits, strict=True):
            predicted[held] = models[name].estimator.predict(data.with_inputs(models[name].inputs).x[held])
        rows = data.with_inputs(final.inputs)
        seen = {"all_rows": score(data.y, final.estimator.predict(rows.x))}
        entries[name] = Entry(final.family, final.estimator, rows, rows, predicted, also=seen)

    regression, regression_step = biomass_inputs.describe_regression(data, entries["mlr"])
    mars, mars_step = biomass_inputs.describe_mars(entries["mars"])
    return Study(
        name="biomass",
        title="Biomass study: choosing the inputs of a neural network",
        dataset=data,
        plan=plan,
        entries=entries,
        favourite="ann-3-9-1" if "ann-3-9-1" in entries else "ann-mars-inputs",
        method=(
            f"Tested by repeating the choice of inputs and sizes, and all training, in {len(splits)} folds"
            f"{data.grouping}, so that each row was predicted by a model made without it."
        ),
        columns=_COLUMNS,
        results={"regression": regression, "mars": mars},
        steps=[regression_step, mars_step, _seen_and_unseen(entries, data)],
        draw=partial(_figures, runs[0], entries),
    )


def _procedure(data: Dataset, plan: StudyPlan) -> dict[str, _Fitted]:
    """Everything that the paper does with its rows."""
    mars = fit(plan.estimator("mars", data), data)
    by_regression = biomass_inputs.regression_inputs(data)
    chosen = {"regression": by_regression, "mars": biomass_inputs.mars_inputs(data, mars) or by_regression}
    line = data.with_inputs(by_regression)
    models = {
        "mlr": _Fitted("mlr", fit(plan.estimator("mlr", line), line), by_regression),
        "mars": _Fitted("mars", mars, data.inputs),
    }
    kept, held = hold_out(data.groups, _VALIDATION_SHARE, plan.seed)

    @cache
    def network(family: str, inputs: tuple[str, ...], hidden: int) -> tuple[TermRegressor, float]:
        rows = data.with_inputs(inputs)
        estimator = plan.estimator(family, rows).set_params(hidden=hidden)
        estimator.set_params(**{"epochs": 1000, "restarts": 10} if plan.full else {"restarts": 1})
        if family == "ann-br":
            fit(estimator, rows.take(kept))
        else:
            # With the same share and seed, it stops on the very rows that are held here.
            fit(estimator.set_params(validation_share=_VALIDATION_SHARE), rows)
        return estimator, score(rows.y[held], estimator.predict(rows.x[held])).rmse

    for family in _ALGORITHMS:
        for selector, inputs in chosen.items():
            estimators, errors = zip(*(network(family, inputs, hidden) for hidden in _HIDDEN), strict=True)
            models[f"{family}-{selector}-inputs"] = _Fitted(
                family, estimators[np.argmin(errors)], inputs, errors
            )
        for shape, (inputs, hidden) in _PAPER_NETWORKS.items():
            if set(inputs) <= set(data.inputs):
                models[f"{family}-{shape}"] = _Fitted(family, network(family, inputs, hidden)[0], inputs)
    return models


def _seen_and_unseen(entries: dict[str, Entry], data: Dataset) -> Section:
    rows = [
        [
            name,
            entry.estimator.settings_.get("layers"),
            *figures_of(entry.also["all_rows"], _COLUMNS),
            entry.metrics.r,
            entry.metrics.rmse,
        ]
        for name, entry in entries.items()
    ]
    explanation = (
        "The paper scores each model on all its rows, most of which trained it. The same figures for "
        "this table are below, but only the unseen ones say how a model will do on a new sample."
    )
    caption = f"Errors on all rows, and on unseen ones ({unit_and_basis(data.target)})."
    table = Table(["Model", "Layers", *_COLUMNS, "Unseen R", "Unseen RMSE"], rows, caption)
    return Section("Errors as the paper counts them, beside unseen ones", [explanation, table])


def _figures(models: dict[str, _Fitted], entries: dict[str, Entry]) -> list[Section]:
    unit = unit_and_basis(entries["mars"].fitted.target)
    sizes = [
        plots.Panel(
            "Hidden neurons",
            f"Validation RMSE ({unit})",
            [
                plots.Series(_HIDDEN, models[f"{family}-{key}-inputs"].by_size, title)
                for family, title in _ALGORITHMS.items()
            ],
            f"Inputs by {selector}: {', '.join(models[f'ann-{key}-inputs'].inputs)}",
            whole_x=True,
        )
        for key, selector in {"regression": "regression", "mars": "MARS"}.items()
    ]
    curves = []
    for family, title in _ALGORITHMS.items():
        history = np.sqrt(models[f"{family}-mars-inputs"].estimator.history_)
        series = [
            plots.Series(np.arange(1, len(history) + 1), errors, rows)
            for rows, errors in zip(("training", "validation"), history.T, strict=True)
            if np.isfinite(errors).any()
        ]
        curves.append(plots.Panel("Epoch", f"RMSE ({unit})", series, title, whole_x=True))
    return [
        *biomass_inputs.figures(entries["mlr"], entries["mars"]),
        Section(
            "The search's progress",
            [
                plots.panels(
                    sizes, "Each network's size is the one with the least error on the validation rows."
                ),
                plots.panels(curves, "The training of the networks on the inputs that MARS chose."),
            ],
        ),
    ]
