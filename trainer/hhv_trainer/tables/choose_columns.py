"""Choosing a table's target, inputs and basis for training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.bases import BASES, inert_parts
from hhv_trainer.chemistry.quantities import COMPOSITION, METHANE_INPUTS, PROXIMATE
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.analysis.trace import NO_TRACE, Traced, noted
from hhv_trainer.tables.analysis.variables import (
    Selection,
    Variable,
    plain_variable,
    quantity_variable,
    with_basis_in_name,
)
from hhv_trainer.tables.cells.parse_header import mentions
from hhv_trainer.tables.cells.parse_numbers import numeric_columns
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.checks.column_faults import derives_from, rescales
from hhv_trainer.tables.labels import LabelledColumns
from hhv_trainer.tables.questions import AmbiguousError
from hhv_trainer.tables.rows.descriptions import sample_column
from hhv_trainer.tables.rows.groups import NO_GROUP

# A default input may cost this share of the rows through its gaps.
_AFFORDABLE_GAPS = 0.15


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingColumns(Selection):
    measured: Variable
    # For a target that is no heating value: the basis that the user or its header gave, if any.
    stated_basis: str
    group_column: int | None
    numeric: Mapping[int, Floats]
    # The columns that are computed from the target.
    computed: tuple[int, ...]


def choose_columns(
    analyses: Analyses,
    input_names: Sequence[str] | None,
    target_name: str | None,
    group: str | None,
    model_basis: str | None,
) -> TrainingColumns:
    sheet, columns = analyses.sheet, analyses.columns
    group_column = sheet.require(group) if group and group != NO_GROUP else None
    quantity = columns.target_quantity(target_name)
    if model_basis and quantity != "HHV":
        raise InputError("--model-basis converts only a table whose target is the higher heating value.")
    basis, reasons = model_basis, NO_TRACE
    if quantity == "HHV" and not basis:
        found = _table_basis(analyses)
        basis, reasons = found.value, found.trace
    if quantity:
        target = quantity_variable(analyses, quantity, basis)
    else:
        _require_basis_of_energy(columns, target_name or "")
        target = plain_variable(analyses, target_name or "")
    numeric = numeric_columns(sheet)
    computed = _computed_columns(analyses, target, basis, numeric)
    if input_names:
        inputs = [_named_input(analyses, name, basis, known=bool(quantity)) for name in input_names]
    else:
        unsuited = {*target.columns, *computed, group_column, sample_column(sheet)}
        default = _default_inputs(analyses, target, basis, [at for at in numeric if at not in unsuited])
        informative = _informative(default.value)
        inputs, reasons = informative.value, reasons | default.trace | informative.trace
    inputs = [with_basis_in_name(analyses, item) for item in inputs]
    _require_fair(sheet, inputs, {*target.columns, *computed})
    stated = None if quantity else mentions(sheet.headers[target.columns[0]]).basis or columns.options.basis
    return TrainingColumns(
        inputs=tuple(inputs),
        measured=target,
        basis=basis,
        reasons=reasons,
        stated_basis=stated or "",
        group_column=group_column,
        numeric=numeric,
        computed=tuple(computed),
    )


def _require_basis_of_energy(columns: LabelledColumns, name: str) -> None:
    """Beside a fuel's analysis, a target in a unit of energy means little without its basis."""
    stated = mentions(name)
    is_energy = columns.is_fuel_table and stated.unit in ENERGY_UNITS and columns.sheet.find(name) is not None
    if is_energy and not stated.basis and not columns.options.basis:
        raise AmbiguousError(
            f"{columns.sheet.source}: column {name!r} does not state its basis. Give --basis or, if it is "
            f"the gross heating value, --column '{name}=hhv:BASIS'."
        )


def _table_basis(analyses: Analyses) -> Traced[str]:
    """The basis that the user gave, or else that of the heating values, or else one that all convert to."""
    if given := analyses.columns.options.basis:
        return Traced(given)
    reported, stated = list(analyses.reading.by_basis("HHV")), analyses.reading.default_basis
    if stated.value in reported:
        return Traced(stated.value, stated.trace)
    if len(reported) == 1:
        return Traced(reported[0])
    return Traced(
        "dry", noted("The table has several bases, and the model's is dry; --basis chooses another.")
    )


def _default_inputs(
    analyses: Analyses, target: Variable, basis: str | None, other_numbers: list[int]
) -> Traced[list[Variable]]:
    if basis:
        return _fuel_inputs(analyses, target, basis)
    if target.is_quantity:
        names = filter(analyses.columns.has, METHANE_INPUTS)
        return Traced([quantity_variable(analyses, name, None) for name in names])
    return Traced([plain_variable(analyses, analyses.sheet.headers[index], index) for index in other_numbers])


def _named_input(analyses: Analyses, name: str, basis: str | None, known: bool) -> Variable:
    quantity = analyses.columns.quantity_meant(name) if known else None
    if quantity is None:
        return plain_variable(analyses, name)
    if basis and quantity in ("ash", "moisture") and quantity not in inert_parts(basis):
        raise InputError(
            f"A {BASES[basis]} analysis has no {quantity}. Leave it out of --inputs, or use another basis."
        )
    return quantity_variable(analyses, quantity, basis)


def _fuel_inputs(analyses: Analyses, target: Variable, basis: str) -> Traced[list[Variable]]:
    """Every part of the analyses that the table has for nearly all of its best-analysed rows."""
    measured = np.isfinite(target.values)
    leads = [name for name in ("C", "VM", "FC", "ash") if analyses.columns.has(name)] or ["C"]
    rows = measured
    for lead in leads:
        rows = measured & np.isfinite(analyses.get(lead, basis).value)
        # Carbon tells so much more than the proximate analysis that it is worth most of the rows.
        if rows.sum() >= min(100, measured.sum() / 2):
            break
    inputs, reasons = [], NO_TRACE
    unread: dict[str, InputError] = {}
    for name in COMPOSITION:
        if not analyses.columns.has(name) or (name in ("ash", "moisture") and name not in inert_parts(basis)):
            continue
        try:
            item = quantity_variable(analyses, name, basis)
        except (AmbiguousError, MissingColumnError) as error:
            if name not in PROXIMATE or lead != "C":
                raise
            unread[name] = error
            continue
        gaps = int(np.isnan(item.values[rows]).sum())
        if gaps > max(_AFFORDABLE_GAPS * rows.sum(), 3):
            reasons |= noted(f"{name} is no input, because {gaps:,} rows lack it; --inputs can name it.")
        else:
            inputs.append(item)
    if unread:
        reasons |= noted(f"Not among the inputs: {' and '.join(unread)}. {next(iter(unread.values()))}")
    return Traced(inputs, reasons)


def _informative(inputs: list[Variable]) -> Traced[list[Variable]]:
    constant = [item for item in inputs if len(np.unique(item.values[np.isfinite(item.values)])) == 1]
    if len(constant) == len(inputs):
        return Traced(inputs)
    notes = (f"{item.name} is no input, because it never changes." for item in constant)
    return Traced([item for item in inputs if item not in constant], noted(*notes))


def _computed_columns(
    analyses: Analyses, target: Variable, basis: str | None, numeric: dict[int, Floats]
) -> list[int]:
    labels = analyses.columns.labels
    parts = list(analyses.composition(basis, ("ash", "moisture", "S", "H")).value.values()) if basis else []

    def computed(index: int) -> bool:
        quantity = labels[index].quantity if index in labels else None
        if basis and quantity in COMPOSITION:
            return bool(np.isclose(numeric[index], target.values).mean() > 0.9)
        if rescales(numeric[index], target.values):
            return bool(basis) or len(numeric) > 2
        return bool(parts) and derives_from(numeric[index], target.values, parts)

    # The columns that the target itself is read from need no report.
    own = [index for index in target.columns if index in labels and labels[index].basis == basis]
    return [index for index in numeric if index not in (own or target.columns[:1]) and computed(index)]


def _require_fair(sheet: Sheet, inputs: list[Variable], telltale: set[int]) -> None:
    names = [item.name for item in inputs]
    if not inputs:
        raise InputError(f"{sheet.source} has no column to use as an input. {sheet.listing()}")
    for item in inputs:
        if names.count(item.name) > 1:
            raise InputError(f"{item.name} is among the inputs twice.")
        if leaked := telltale.intersection(item.columns):
            raise InputError(
                f"{sheet.source}: column {sheet.headers[min(leaked)]!r} is the target or is "
                "computed from it, so a model with that input would only seem accurate. Name the "
                "others with --inputs."
            )
