"""A table's rows as the inputs of a given model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Input, Model, Target
from hhv_codegen.model.status import Status
from hhv_trainer.built_in import BUILT_INS, load_built_in
from hhv_trainer.chemistry.quantities import QUANTITIES, is_fuel_model
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.analysis.variables import Variable, plain_column, plain_variable, quantity_variable
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError, numeric_columns
from hhv_trainer.tables.cells.sheet import read_sheet
from hhv_trainer.tables.checks.faults import statuses
from hhv_trainer.tables.checks.rows import fuel_faults, gaps, sample_column, value_faults
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableOptions


@dataclass(frozen=True, eq=False)
class Samples:
    analyses: Analyses
    inputs: list[Variable]
    # On the model's basis, with NaN where a row lacks a value.
    x: Floats
    measured: Variable | None
    # The rows whose lab values count in a statistic.
    counted: Bools

    @property
    def lab(self) -> Floats | None:
        """The measured values, in the model's unit and on its basis."""
        return self.measured.values if self.measured else None

    @property
    def row_numbers(self) -> Ints:
        return self.analyses.sheet.row_numbers

    @property
    def notes(self) -> list[str]:
        read = [item.name for item in (*self.inputs, self.measured) if item and item.is_quantity]
        return self.analyses.reported.describe([*read, *self.analyses.converters])


def read_samples(
    model: Model, source: TableData, options: TableOptions = NO_OPTIONS, *, with_lab: bool = True
) -> Samples:
    """Every row of the table, matched to the model's inputs by name and converted to its basis."""
    analyses = Analyses(read_sheet(source, options, [*model.input_names, model.target.name]), options)
    try:
        inputs = _by_position(analyses, model) or [_variable(analyses, model, item) for item in model.inputs]
    except MissingColumnError as error:
        raise MissingColumnError(
            f"{error}{_built_ins_that_fit(analyses) if is_fuel_model(model) else ''}"
        ) from error
    measured = measured_variable(analyses, model) if with_lab and has_measured(analyses, model) else None
    x = np.column_stack([item.values for item in inputs])
    counted = np.zeros(len(x), bool)
    if measured:
        if is_fuel_model(model):
            faults = fuel_faults(analyses, inputs, measured, model.target.basis)
        else:
            faults = [
                *value_faults(analyses, inputs, model.accepts_missing),
                *value_faults(analyses, [measured]),
            ]
        counted = (statuses(faults, len(x)) == Status.OK) & (model.status(x) >= Status.OK)
    return Samples(analyses, inputs, x, measured, counted)


def _is_quantity(model: Model, name: str, unit: str) -> bool:
    """A model of something else may well have an input called C, or one in another unit."""
    known_target = is_fuel_model(model) or model.target.name == "adsorption"
    return known_target and name in QUANTITIES and unit == QUANTITIES[name].unit


def _variable(analyses: Analyses, model: Model, item: Input | Target) -> Variable:
    if _is_quantity(model, item.name, item.unit):
        return quantity_variable(analyses, item.name, model.target.basis if is_fuel_model(model) else None)
    return plain_variable(analyses, item.name)


def has_measured(analyses: Analyses, model: Model) -> bool:
    if _is_quantity(model, model.target.name, model.target.unit):
        return analyses.has(model.target.name)
    return plain_column(analyses, model.target.name) is not None


def measured_variable(analyses: Analyses, model: Model) -> Variable:
    return _variable(analyses, model, model.target)


def _by_position(analyses: Analyses, model: Model) -> list[Variable] | None:
    """A model fitted on a bare array has no names to match, so the table must hold its inputs and no more."""
    sheet, names = analyses.sheet, model.input_names
    if not all(re.fullmatch(f"[fx]{at}", name) for at, name in enumerate(names)) or any(
        sheet.find(name) is not None for name in names
    ):
        return None
    columns = [index for index in numeric_columns(sheet) if index != sample_column(sheet)]
    if len(columns) != len(names):
        raise MissingColumnError(
            f"The model's {len(names)} inputs have no names, and {sheet.source} has {len(columns)} "
            "columns of numbers. Name the inputs in order with --inputs, or call their columns "
            f"{names[0]} to {names[-1]}."
        )
    order = ", ".join(repr(sheet.headers[index]) for index in columns)
    analyses.reported.note(f"The model's inputs have no names, so they are taken in this order: {order}.")
    return [plain_variable(analyses, name, index) for name, index in zip(names, columns, strict=True)]


def _built_ins_that_fit(analyses: Analyses) -> str:
    def fits(model: Model) -> bool:
        try:
            return all(np.isfinite(_variable(analyses, model, item).values).any() for item in model.inputs)
        except (MissingColumnError, AmbiguousError):
            return False

    names = [name for name in BUILT_INS if fits(load_built_in(name))]
    return f" These columns are enough for the built-in {' or '.join(names)}." if names else ""


def read_numbers(
    source: TableData, options: TableOptions = NO_OPTIONS, names: Sequence[str] | None = None
) -> dict[str, Floats]:
    """The named columns, or else every column of numbers, with no conversion."""
    sheet = read_sheet(source, options, names or ())
    analyses = Analyses(sheet, options)
    if names is None:
        columns = [plain_variable(analyses, sheet.headers[index], index) for index in numeric_columns(sheet)]
    else:
        columns = [plain_variable(analyses, name) for name in names]
    for item in columns:
        # Passing over such cells, as over -3 written (3), would narrow a range without a word.
        mistyped = gaps(analyses, item, blanks_allowed=True)
        if mistyped.rows.any():
            row = int(mistyped.rows.argmax())
            raise InputError(
                f"{sheet.source}, row {sheet.row_numbers[row]}: {mistyped.reason(row)}. "
                "Write it as a plain number, or leave it empty."
            )
    return {item.name: item.values for item in columns}
