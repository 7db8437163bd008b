"""A table's rows as the inputs of a given model."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.model.model import Input, Model, Target
from hhv_trainer.built_in import BUILT_INS, load_built_in
from hhv_trainer.chemistry.quantities import COMPOSITION, QUANTITIES, is_fuel_model
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.analysis.trace import NO_TRACE, Trace, noted
from hhv_trainer.tables.analysis.variables import (
    Selection,
    Variable,
    plain_column,
    plain_variable,
    quantity_variable,
)
from hhv_trainer.tables.cells.parse_numbers import numeric_columns
from hhv_trainer.tables.checks.check_rows import CheckedRows
from hhv_trainer.tables.checks.other_fuels import of_another_kind
from hhv_trainer.tables.choose_built_in import choose_built_in
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableOptions
from hhv_trainer.tables.questions import AmbiguousError
from hhv_trainer.tables.result_columns import ResultBasis, one_basis, result_basis
from hhv_trainer.tables.rows.descriptions import sample_column
from hhv_trainer.tables.stages import read_table

LabValues = Literal["needed", "if present", "ignored"]


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelColumns(Selection):
    model: Model = field()
    result_basis: ResultBasis

    @property
    def result_bases(self) -> tuple[str, ...]:
        return tuple(self.result_basis.rows)


@dataclass(frozen=True, eq=False)
class Samples:
    """One entry for each row of the table."""

    checked: CheckedRows[ModelColumns]

    @property
    def analyses(self) -> Analyses:
        return self.checked.analyses

    @property
    def x(self) -> Floats:
        """On the model's basis, with NaN where a row lacks a value."""
        return self.checked.selection.x

    @property
    def lab(self) -> Floats | None:
        """The measured values, in the model's unit and on its basis."""
        measured = self.checked.selection.measured
        return measured.values if measured else None

    @property
    def counted(self) -> Bools:
        """The rows whose lab values count in a statistic."""
        return self.checked.usable & (self.lab is not None)

    @property
    def basis(self) -> ResultBasis:
        """The basis that answers are given on, and compared on with the lab's values."""
        return self.checked.selection.result_basis

    @property
    def row_numbers(self) -> Ints:
        return self.analyses.sheet.row_numbers

    @property
    def notes(self) -> list[str]:
        return self.analyses.reading.describe(self.checked.trace)


def read_samples(
    model: Model | None,
    data: TableData,
    options: TableOptions = NO_OPTIONS,
    *,
    lab: LabValues = "if present",
    output_basis: str | None = None,
    fuel: str | None = None,
    also: Callable[[Analyses, ModelColumns], object] | None = None,
) -> Samples:
    """Every row of the table, matched to the model's inputs by name and converted to its basis.

    Without a model it takes the best built-in for the table, or for `fuel`. `also` reads whatever else the job
    will need, so that a doubt about those columns is raised with the others.
    """

    def select(analyses: Analyses) -> ModelColumns:
        if model:
            selected = _select(analyses, model, lab, output_basis)
        else:
            name, why = choose_built_in(analyses, fuel)
            selected = _select(analyses, load_built_in(name), lab, output_basis)
            selected = replace(selected, reasons=selected.reasons | why)
        if also:
            also(analyses, selected)
        return selected

    wanted = [*model.input_names, model.target.name] if model else COMPOSITION
    return Samples(read_table(data, options, select, wanted=wanted))


def _select(analyses: Analyses, model: Model, lab: LabValues, output_basis: str | None) -> ModelColumns:
    try:
        inputs, reasons = _inputs(analyses, model)
    except MissingColumnError as error:
        hint = _built_ins_that_fit(analyses) if is_fuel_model(model) else ""
        raise MissingColumnError(f"{error}{hint}") from error
    with_lab = lab == "needed" or (lab == "if present" and _has_measured(analyses, model))
    measured = _variable(analyses, model, model.target) if with_lab else None
    basis = result_basis(analyses, model, output_basis)
    if measured and len(basis.rows) > 1:
        # Errors on several bases cannot be averaged, so a mixed table is compared on the model's.
        basis = one_basis(analyses, model, model.target.basis)
    return ModelColumns(
        inputs=tuple(inputs),
        measured=measured,
        basis=model.target.basis if is_fuel_model(model) else None,
        blanks_allowed=model.accepts_missing,
        model=model,
        result_factor=basis.factor,
        reasons=reasons,
        result_basis=basis,
    )


def _is_quantity(model: Model, name: str, unit: str) -> bool:
    """A model of something else may well have an input called C, or one in another unit."""
    known_target = is_fuel_model(model) or model.target.name == "adsorption"
    return known_target and name in QUANTITIES and unit == QUANTITIES[name].unit


def _variable(analyses: Analyses, model: Model, item: Input | Target) -> Variable:
    if _is_quantity(model, item.name, item.unit):
        return quantity_variable(analyses, item.name, model.target.basis if is_fuel_model(model) else None)
    return plain_variable(analyses, item.name)


def _has_measured(analyses: Analyses, model: Model) -> bool:
    if _is_quantity(model, model.target.name, model.target.unit):
        return analyses.columns.has(model.target.name)
    return plain_column(analyses, model.target.name) is not None


def _inputs(analyses: Analyses, model: Model) -> tuple[list[Variable], Trace]:
    """A model fitted on a bare array has no names to match, so the table must hold its inputs and no more."""
    sheet, names = analyses.sheet, model.input_names
    if not all(re.fullmatch(f"[fx]{at}", name) for at, name in enumerate(names)) or any(
        sheet.find(name) is not None for name in names
    ):
        return [_variable(analyses, model, item) for item in model.inputs], NO_TRACE
    columns = [index for index in numeric_columns(sheet) if index != sample_column(sheet)]
    if len(columns) != len(names):
        raise MissingColumnError(
            f"The model's {len(names)} inputs have no names, and {sheet.source} has {len(columns)} "
            "columns of numbers. Name the inputs in order with --inputs, or call their columns "
            f"{names[0]} to {names[-1]}."
        )
    order = ", ".join(repr(sheet.headers[index]) for index in columns)
    inputs = [plain_variable(analyses, name, index) for name, index in zip(names, columns, strict=True)]
    return inputs, noted(f"The model's inputs have no names, so they are taken in this order: {order}.")


def _built_ins_that_fit(analyses: Analyses) -> str:
    def fits(model: Model) -> bool:
        everywhere = np.ones(len(analyses.sheet), bool)
        if model.fuel and of_another_kind(analyses, model.fuel, everywhere).value.all():
            return False
        try:
            return all(np.isfinite(_variable(analyses, model, item).values).any() for item in model.inputs)
        except (MissingColumnError, AmbiguousError):
            return False

    names = [name for name in BUILT_INS if fits(load_built_in(name))]
    return f" These columns are enough for the built-in {' or '.join(names)}." if names else ""
