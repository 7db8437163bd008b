"""The methane paper: adsorption by grid-tuned boosted trees, against a network and an SVM."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from hhv_codegen.arrays import Ints
from hhv_codegen.errors import InputError
from hhv_trainer.evaluation.metrics import Metrics, score
from hhv_trainer.families.base import TermRegressor
from hhv_trainer.families.papers.grid_search import FEW_SAMPLES, GridTuned
from hhv_trainer.report.blocks import Section, Table
from hhv_trainer.studies.methane_figures import figures
from hhv_trainer.studies.methane_isotherms import count_falling, describe_langmuir, isotherms_of
from hhv_trainer.studies.methane_synthetic import synthetic_isotherms
from hhv_trainer.studies.study import Entry, Study, StudyPlan, figures_of, fit
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text import progress
from hhv_trainer.tuning.folds import folds, split_by_shares

_FAMILIES = ("gbdt", "gbdt-monotone", "ann-grid", "svm")
_COLUMNS = {"AAE": "mae", "ARE %": "mape", "RMSE": "rmse", "R²": "r2"}
# The paper's Table 4: each scenario is these four inputs, and those of one row below.
_ALWAYS = ("pressure", "ash", "reflectance", "FC")
_SCENARIOS = (
    "",
    "equilibrium_moisture",
    "moisture",
    "vitrinite",
    "temperature",
    "equilibrium_moisture moisture",
    "equilibrium_moisture vitrinite",
    "equilibrium_moisture temperature",
    "equilibrium_moisture moisture vitrinite",
    "equilibrium_moisture moisture temperature",
    "equilibrium_moisture vitrinite temperature",
    "equilibrium_moisture moisture vitrinite temperature",
)


def read(plan: StudyPlan) -> Dataset:
    if plan.source is None:
        data = replace(plan, source=synthetic_isotherms(), group="sample").read(plan.inputs, "adsorption")
        notes = (
            "These isotherms are synthetic, drawn from the ranges in the paper's Table 1.",
            *data.notes[1:],
        )
        data = replace(data, source="synthetic isotherms", notes=notes)
    else:
        data = plan.read(plan.inputs, "adsorption")
    if "pressure" not in data.inputs or not np.ptp(data.columns["pressure"]):
        raise InputError("The methane study needs a range of pressures among its inputs.")
    return data


def run(data: Dataset, plan: StudyPlan) -> Study:
    samples = len(np.unique(data.groups))
    entries = {name: _test(name, plan.estimator(name, data), data, plan.seed) for name in _FAMILIES}
    boosted = entries["gbdt"]
    shares = zip(data.inputs, boosted.estimator.feature_importances_.tolist(), strict=True)
    importance = dict(sorted(shares, key=lambda item: -item[1]))
    isotherms = isotherms_of(data)
    falling = {name: count_falling(entry, isotherms) for name, entry in entries.items()}
    scenarios, scenario_step = _scenarios(data, boosted, plan)
    langmuir, langmuir_step = describe_langmuir("gbdt-monotone", entries["gbdt-monotone"])

    if samples < FEW_SAMPLES:
        method = f"With only {samples} coals, each was left out in turn, and all tuning repeated without it."
    else:
        counts = [len(np.unique(data.groups[rows])) for rows in _parts(data, plan.seed).values()]
        method = "Fitted on {} samples, tuned on {} and tested on the other {}.".format(*counts)
    by_part = [
        [name, part, *figures_of(metrics, _COLUMNS)]
        for name, entry in entries.items()
        for part, metrics in entry.also.items()
    ]
    steps = [
        Section(
            "Errors on rows that shaped the models",
            [
                Table(
                    ["Model", "Rows", *_COLUMNS], by_part, f"In {data.target.unit}. These flatter the models."
                )
            ],
        ),
        Section(
            "Does the answer ever fall as pressure rises?",
            [Table(["Model", f"Isotherms in which it does, of {len(isotherms):,}"], list(falling.items()))],
        ),
        Section("What gbdt relies on", [Table(["Input", "Impurity importance"], list(importance.items()))]),
        scenario_step,
        langmuir_step,
    ]
    return Study(
        name="methane",
        title="Methane study: adsorption isotherms of coal",
        dataset=data,
        plan=plan,
        entries=entries,
        favourite="gbdt",
        method=method,
        columns=_COLUMNS,
        results={
            "importance": importance,
            "falling_isotherms": falling,
            "scenarios": scenarios,
            "langmuir": langmuir,
        },
        steps=steps,
        draw=partial(figures, entries, isotherms, importance),
        synthetic=plan.source is None,
    )


def _parts(data: Dataset, seed: int) -> dict[str, Ints]:
    return dict(
        zip(
            ("training", "validation", "test"),
            split_by_shares(data.groups, (0.6, 0.2, 0.2), seed),
            strict=True,
        )
    )


def _test(family: str, estimator: TermRegressor, data: Dataset, seed: int) -> Entry:
    assert isinstance(estimator, GridTuned)
    if len(np.unique(data.groups)) < FEW_SAMPLES:
        predicted = np.empty(len(data.y))
        for kept, held in folds(data.groups, FEW_SAMPLES, seed):
            predicted[held] = fit(clone(estimator), data.take(kept)).predict(data.x[held])
        final = fit(estimator, data)
        seen = {"all": score(data.y, final.predict(data.x))}
        return Entry(family, final, data, data, predicted, final.search_, seen)

    parts = _parts(data, seed)
    search = estimator.tune(data.x, data.y, data.groups, [(parts["training"], parts["validation"])])
    training, test = data.take(parts["training"]), parts.pop("test")
    final = fit(estimator.tuned(), training)
    predicted = final.predict(data.x)
    seen = {part: score(data.y[rows], predicted[rows]) for part, rows in parts.items()}
    seen["all"] = score(data.y, predicted)
    return Entry(family, final, training, data.take(test), predicted[test], search, seen)


def _scenario_metrics(estimator: TermRegressor, data: Dataset, seed: int) -> Metrics:
    return _test("gbdt", clone(estimator), data, seed).metrics


def _scenarios(data: Dataset, boosted: Entry, plan: StudyPlan) -> tuple[dict[str, Any], Section]:
    possible = {
        str(number): extra.split()
        for number, extra in enumerate(_SCENARIOS, 1)
        if {*_ALWAYS, *extra.split()} <= set(data.inputs)
    }
    if not possible:
        lacking = ", ".join(name for name in _ALWAYS if name not in data.inputs)
        return {}, Section("Input scenarios", [f"None of the paper's twelve can be run without {lacking}."])
    estimator = plan.estimator("gbdt", data) if plan.full else boosted.estimator.tuned()
    tables = [
        data.with_inputs([name for name in data.inputs if name in (*_ALWAYS, *extra)])
        for extra in possible.values()
    ]
    jobs = Parallel(return_as="generator")(
        delayed(_scenario_metrics)(estimator, table, plan.seed) for table in tables
    )
    scores = {}
    for number, metrics in zip(possible, jobs, strict=True):
        scores[number] = metrics
        progress.report("Trying the input scenarios", len(scores), len(possible))
    tuning = (
        "Each has its own search of the whole grid." if plan.full else "All use the settings found for gbdt."
    )
    table = Table(
        ["Scenario", f"Inputs besides {', '.join(_ALWAYS)}", *_COLUMNS],
        [
            [number, ", ".join(extra) or "none", *figures_of(scores[number], _COLUMNS)]
            for number, extra in possible.items()
        ],
        f"Errors on unseen samples, in {data.target.unit}. {tuning}",
    )
    results = {
        number: {"inputs": [*_ALWAYS, *extra], **scores[number].as_dict()}
        for number, extra in possible.items()
    }
    return results, Section("Input scenarios", [table])
