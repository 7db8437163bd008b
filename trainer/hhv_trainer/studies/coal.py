"""The coal paper: DE-tuned XGBoost against a random forest, M5, a line and eight correlations."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.quantities import ULTIMATE
from hhv_trainer.explanation.shapley import shapley_values
from hhv_trainer.report import plots
from hhv_trainer.report.blocks import Section, Table
from hhv_trainer.studies.biomass_regression_tests import regress_out
from hhv_trainer.studies.dependence import response, spread_of
from hhv_trainer.studies.study import Entry, Study, StudyPlan, fit, varying_columns
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text import progress
from hhv_trainer.text.phrases import target_label
from hhv_trainer.tuning.folds import hold_out

_LEARNERS = ("xgboost", "random-forest", "m5", "mlr")
_FORMULAS = tuple(f"F{number}" for number in range(1, 9))
_COLUMNS = {"R²": "r2", "r": "r", "RMSE": "rmse", "MAE": "mae"}
# The paper drops oxygen at r = −0.87 with carbon.
_REDUNDANT_R = 0.8
_EXPLAINED_ROWS, _BACKGROUND_ROWS = 300, 20
# The XGBoost search spends about this many candidates times training rows, unless the whole one is asked for.
_QUICK_SEARCH_WORK = 80_000
_QUICK_CANDIDATES = (20, 100)


def read(plan: StudyPlan) -> Dataset:
    if plan.source is None:
        raise InputError("The coal study needs a table of C, H, N, S and HHV: hhvkit holds no coal data.")
    # The paper's coals are dry and ash-free, and on no other basis do four elements describe a coal.
    try:
        return plan.read(plan.inputs or ULTIMATE, "HHV", model_basis="daf")
    except InputError as error:
        data = plan.read(plan.inputs, "HHV")
        note = f"The table is studied as it is, not as the paper's dry ash-free ultimate analysis. {error}"
        return replace(data, notes=(*data.notes, note))


def run(data: Dataset, plan: StudyPlan) -> Study:
    training, test = (data.take(rows) for rows in hold_out(data.groups, 0.2, plan.seed))
    names, matrix = _correlation_matrix(training)
    inputs, reason = _choose_inputs(training, names, matrix, bool(plan.inputs))

    def tested(family: str, columns: tuple[str, ...]) -> Entry:
        progress.report(f"Fitting {family}", 0, 1)
        rows, held = training.with_inputs(columns), test.with_inputs(columns)
        estimator = plan.estimator(family, rows)
        if family == "xgboost" and not plan.full:
            estimator.set_params(
                candidates=int(np.clip(_QUICK_SEARCH_WORK / len(rows.y), *_QUICK_CANDIDATES))
            )
        fit(estimator, rows)
        return Entry(family, estimator, rows, held, estimator.predict(held.x), estimator.search_)

    entries = {family: tested(family, inputs) for family in _LEARNERS}
    for name in _FORMULAS:
        if CORRELATIONS[name].term(data.inputs, data.target.basis) is not None:
            entries[name] = tested(name, data.inputs)

    progress.report("Computing SHAP values", 0, 1)
    boosted = entries["xgboost"]
    shuffled = np.random.default_rng(plan.seed).permutation(boosted.fitted.x)
    explained = shuffled[-_EXPLAINED_ROWS:]
    shap = shapley_values(boosted.estimator.terms_, explained, shuffled[:_BACKGROUND_ROWS])
    importance = dict(
        sorted(zip(inputs, np.abs(shap).mean(axis=0).tolist(), strict=True), key=lambda item: -item[1])
    )
    ranking = Table(
        ["Input", f"Mean absolute SHAP value, {target_label(data.target)}"], list(importance.items())
    )
    return Study(
        name="coal",
        title="Coal study: heating value from the ultimate analysis",
        dataset=data,
        plan=plan,
        entries=entries,
        favourite="xgboost",
        method=(
            f"Tuned by cross-validation and fitted on {len(training.y):,} rows, "
            f"then tested on the other {len(test.y):,}{data.grouping}."
        ),
        columns=_COLUMNS,
        results={
            "correlation_matrix": {"names": names, "r": matrix.tolist()},
            "oxygen_dropped": inputs != data.inputs,
            "mean_absolute_shap": importance,
        },
        steps=[Section("The choice of inputs", [reason]), Section("What XGBoost relies on", [ranking])],
        draw=partial(_figures, boosted, names, matrix, explained, shap, importance),
    )


def _correlation_matrix(data: Dataset) -> tuple[list[str], Floats]:
    columns = varying_columns(data)
    matrix = np.corrcoef(np.column_stack([data.x[:, columns], data.y]), rowvar=False)
    return [*(data.inputs[column] for column in columns), data.target.name], matrix


def _choose_inputs(
    data: Dataset, names: list[str], matrix: Floats, given: bool
) -> tuple[tuple[str, ...], str]:
    if given or not {"C", "O"} <= set(names):
        return data.inputs, f"The inputs are {', '.join(data.inputs)}{', as given' if given else ''}."
    others = tuple(name for name in data.inputs if name != "O")
    oxygen = data.columns["O"]
    r = matrix[names.index("C"), names.index("O")]
    determined = 1 - regress_out(data.with_inputs(others).x, oxygen).var() / oxygen.var()
    evidence = f"its r with carbon is {r:.2f}, and the other inputs explain {determined:.1%} of its variance"
    if abs(r) >= _REDUNDANT_R or determined > 0.95:
        return others, f"Oxygen is dropped, as in the paper: {evidence}. The correlations still use it."
    return data.inputs, f"Oxygen is kept, unlike in the paper: {evidence}."


def _figures(
    boosted: Entry, names: list[str], matrix: Floats, x: Floats, shap: Floats, importance: dict[str, float]
) -> list[Section]:
    data = boosted.fitted
    label = target_label(data.target)
    moving = [name for name in importance if name in names]
    curves = [
        plots.Panel(data.label(name), label, [plots.Series(steps, response(boosted, {name: steps}))])
        for name in moving
        for steps in [spread_of(boosted, name, 200)]
    ]
    surfaces = [
        plots.Surface(
            data.label(across),
            data.label(up),
            steps[0],
            steps[1],
            response(boosted, {across: steps[0], up: steps[1][:, None]}),
            (data.columns[across], data.columns[up]),
        )
        for across, up in combinations(moving[:4], 2)
        for steps in [[spread_of(boosted, name, 40) for name in (across, up)]]
    ]
    background = min(len(data.y), _BACKGROUND_ROWS)
    explanation = [
        plots.beeswarm(
            data.inputs,
            x,
            shap,
            f"SHAP value: the change in {label}",
            f"How far each input moves XGBoost's answer for each of {len(x)} training rows, "
            f"from its mean answer for {background} of them.",
        ),
        plots.bars(importance, f"Mean absolute SHAP value, {label}", "The inputs in order of influence."),
    ]
    dependence = [
        plots.panels(curves, "XGBoost's answer as one input moves and the rest stay at their means.")
    ]
    if surfaces:
        caption = (
            "The same for two inputs. White dots are training rows: far from them, the model is guessing."
        )
        dependence.append(plots.surfaces(surfaces, label, caption))
    return [
        Section(
            "The choice of inputs",
            [plots.correlation_matrix(names, matrix, "The correlation matrix of the training rows.")],
        ),
        Section("What XGBoost relies on", explanation),
        Section("First- and second-order dependence", dependence),
    ]
