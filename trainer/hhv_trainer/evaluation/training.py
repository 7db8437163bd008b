"""From checked rows to a tested model: make the estimator, fit and test it, and describe the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.model import TABLE_INPUTS, Model
from hhv_codegen.model.terms import KernelSum
from hhv_codegen.model_file import save_model
from hhv_trainer.built_in import load_built_in
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.evaluation.build_model import build_model, with_interval
from hhv_trainer.evaluation.conformal_interval import interval_by_fuel
from hhv_trainer.evaluation.held_out import Tested, fit_and_test, require_enough
from hhv_trainer.evaluation.metrics import Metrics, score
from hhv_trainer.evaluation.site_model import accepting_as, as_site_model
from hhv_trainer.evaluation.verdict import Rival, Rivals, verdict
from hhv_trainer.families import Family, find_family
from hhv_trainer.families.auto import ROWS_TO_LEAVE_THE_START
from hhv_trainer.families.base import Task, TermRegressor
from hhv_trainer.families.correlation import without_unused_inputs
from hhv_trainer.families.input_order import on_inputs
from hhv_trainer.families.settings import apply_settings
from hhv_trainer.families.site import site_inputs
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.start import Start
from hhv_trainer.text import progress
from hhv_trainer.tuning.compare_errors import Candidate
from hhv_trainer.tuning.differential_evolution import SearchResult
from hhv_trainer.tuning.flash_budget import FlashBudget
from hhv_trainer.tuning.workers import workers


@dataclass(frozen=True)
class TrainingPlan:
    """Everything but the data that decides what model comes out."""

    family: Family
    settings: Mapping[str, Any]
    board: str | None
    max_flash: int | None
    seed: int
    full: bool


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
    built_in: Rival | None
    verdict: tuple[str, ...]
    board: str | None
    # Known where flash was a constraint.
    flash_bytes: int | None
    seed: int

    def save(self, path: str | Path, *, force: bool = False) -> None:
        save_model(self.model, path, force=force)
        if held := sum(len(term.centres) for term in self.model.terms if isinstance(term, KernelSum)):
            progress.tell(
                f"{path} holds the inputs of {held:,} training rows, as its support vectors, and so does any C "
                "made from it. Share it only as you would the table."
            )


def run_training(data: Dataset, plan: TrainingPlan, jobs: int | None, dask: str | None) -> Training:
    require_enough(data)
    budget = _flash_budget(data, plan)
    estimator = _estimator(data, plan, budget)
    quick = plan.family.quick or (data.start and len(data.y) < ROWS_TO_LEAVE_THE_START)
    with workers(1 if quick and not dask else jobs, dask):
        tested = fit_and_test(estimator, data, plan.seed, plan.family.costly)
    return _judged(tested, data, plan, budget)


def _flash_budget(data: Dataset, plan: TrainingPlan, is_site: bool = False) -> FlashBudget | None:
    if not plan.board and not plan.max_flash:
        return None
    errors = data.y - data.y.mean()
    without_terms = _from_start(build_model((), data, errors=errors), data, data, errors, is_site)
    return FlashBudget(without_terms, plan.board, plan.max_flash)


def _from_start(model: Model, data: Dataset, tested: Dataset, errors: Floats, is_site: bool) -> Model:
    if data.start is None:
        return model
    start = data.start.model
    return as_site_model(model, start, data, tested, errors) if is_site else accepting_as(model, start, data)


def _estimator(data: Dataset, plan: TrainingPlan, budget: FlashBudget | None) -> TermRegressor:
    for_site = _flash_budget(data, plan, is_site=True) if data.start else None
    estimator = plan.family.make(
        Task(data.inputs, data.target, len(data.y), plan.seed, plan.full, budget, data.start, for_site)
    )
    apply_settings(plan.settings, estimator, plan.family)
    return estimator


def _judged(tested: Tested, data: Dataset, plan: TrainingPlan, budget: FlashBudget | None) -> Training:
    """Score the test, and make a model that carries the result."""
    final, test_data = tested.final, data.take(tested.rows)
    chosen = find_family(final.family_) if hasattr(final, "family_") else plan.family
    metrics = score(test_data.y, tested.predictions)
    terms, errors, is_site = final.terms_, tested.predictions - test_data.y, chosen.name == "site"
    rivals, offered = Rivals.of(test_data, tested.predictions), data.inputs
    if data.start and is_site:
        names = site_inputs(data.start, data.inputs)
        terms = tuple(on_inputs(term, data.inputs, names) for term in terms)
        data, test_data = data.with_inputs(names), test_data.with_inputs(names)
    if "correlation" in final.settings_:
        terms, data = without_unused_inputs(terms, data)
    model = build_model(
        terms,
        data,
        errors=errors,
        description=_description(chosen, final, len(data.y)),
        metrics={
            **metrics.as_dict(),
            "rows": len(data.y),
            "test_rows": metrics.rows,
            "method": tested.method,
        },
        provenance=_provenance(chosen, final, data, plan)
        | ({TABLE_INPUTS: list(offered)} if offered != data.inputs else {}),
    )
    model, x = _from_start(model, data, test_data, errors, is_site), data.x[tested.rows]
    if is_heating_value(data.target) and not is_site:
        by_fuel = replace(model, interval=interval_by_fuel(x, errors))
        model = by_fuel if budget is None or budget.holds(by_fuel) else model
    if model.interval:
        model = with_interval(model, model.interval, x)
    sentences = verdict(test_data, tested.predictions, model.half_width(x), rivals)
    model = replace(model, metrics={**model.metrics, "verdict": sentences})
    return Training(
        model=model,
        dataset=data,
        family=chosen.name,
        estimator=final,
        search=tested.search,
        comparison=getattr(final, "comparison_", ()),
        test_rows=tested.rows,
        test_predictions=tested.predictions,
        metrics=metrics,
        method=tested.method,
        correlation=rivals.correlation,
        built_in=rivals.built_in,
        verdict=sentences,
        board=plan.board,
        flash_bytes=budget.flash_bytes(model) if budget else None,
        seed=plan.seed,
    )


def _description(family: Family, final: TermRegressor, rows: int) -> str:
    title = family.title
    if family.name == "site":
        return f"A site model: {final.settings_['start']} plus a correction, from {rows:,} rows."
    if family.name == "correlation":
        title += f" {final.settings_['correlation']}"
    return f"{title[0].upper()}{title[1:]}, from {rows:,} rows."


def _of_start(given: Start, final: TermRegressor) -> dict[str, Any]:
    """The start's terms are in the file, so the credit for its data is due."""
    start = given.model if given.is_named else load_built_in(final.settings_["start"])
    return {"start_id": start.id} | {
        key: start.provenance[key] for key in ("credit",) if key in start.provenance
    }


def _provenance(chosen: Family, final: TermRegressor, data: Dataset, plan: TrainingPlan) -> dict[str, Any]:
    options = {
        "model": plan.family.name,
        "from": data.start.name if data.start and data.start.is_named else None,
        "group": data.grouped_by,
        "board": plan.board,
        "max_flash": plan.max_flash,
        "full": plan.full or None,
        **plan.settings,
    }
    return {
        "family": chosen.name,
        "settings": final.settings_,
        **(_of_start(data.start, final) if data.start and chosen.name == "site" else {}),
        "options": {name: value for name, value in options.items() if value is not None},
        "seed": plan.seed,
    }
