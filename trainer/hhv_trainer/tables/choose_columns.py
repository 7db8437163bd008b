"""Choosing a table's target, inputs and basis for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.bases import BASES, inert_parts
from hhv_trainer.chemistry.quantities import COMPOSITION, METHANE_INPUTS, PROXIMATE, ULTIMATE
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.analysis.variables import (
    Variable,
    plain_variable,
    quantity_meant,
    quantity_variable,
    with_basis_in_name,
)
from hhv_trainer.tables.cells.parse_header import mentions, parse_header
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError, numeric_columns
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.checks import columns as column_checks
from hhv_trainer.tables.checks.rows import composition, sample_column
from hhv_trainer.tables.options import TableOptions

# A default input may cost this share of the rows through its gaps.
_AFFORDABLE_GAPS = 0.15


@dataclass(frozen=True, eq=False)
class Choice:
    analyses: Analyses
    target: Variable
    inputs: list[Variable]
    # None unless the target is a heating value, which everything is then converted to match.
    basis: str | None
    # For any other target: the basis that the user or its header gave, if any.
    stated_basis: str
    numeric: dict[int, Floats]
    # The columns that are computed from the target.
    computed: list[int]


def choose(
    sheet: Sheet,
    options: TableOptions,
    input_names: Sequence[str] | None,
    target_name: str | None,
    model_basis: str | None,
    group_column: int | None,
) -> Choice:
    analyses, quantity = _settle_target(sheet, options, target_name)
    if model_basis and quantity != "HHV":
        raise InputError("--model-basis converts only a table whose target is the higher heating value.")
    basis = (model_basis or _table_basis(analyses)) if quantity == "HHV" else None
    target = (
        quantity_variable(analyses, quantity, basis)
        if quantity
        else plain_variable(analyses, target_name or "")
    )
    numeric = numeric_columns(sheet)
    computed = _computed_columns(analyses, target, basis, numeric)
    if input_names:
        inputs = [_named_input(analyses, name, basis, known=bool(quantity)) for name in input_names]
    elif basis:
        inputs = _fuel_inputs(analyses, target, basis)
    elif quantity:
        inputs = [quantity_variable(analyses, name, None) for name in METHANE_INPUTS if analyses.has(name)]
    else:
        unsuited = {*target.columns, *computed, group_column, sample_column(sheet)}
        inputs = [
            plain_variable(analyses, sheet.headers[index], index)
            for index in numeric
            if index not in unsuited
        ]
    if not input_names:
        inputs = _informative(analyses, inputs)
    inputs = [with_basis_in_name(analyses, item) for item in inputs]
    _require_fair(sheet, inputs, {*target.columns, *computed})
    stated = "" if quantity else mentions(sheet.headers[target.columns[0]]).basis or options.basis or ""
    return Choice(analyses, target, inputs, basis, stated, numeric, computed)


def _settle_target(sheet: Sheet, options: TableOptions, name: str | None) -> tuple[Analyses, str | None]:
    """The target's quantity, if it is a known one, with the named column as its only source."""
    analyses = Analyses(sheet, options)
    if name is None:
        return analyses, "adsorption" if analyses.has("adsorption") and not analyses.has("HHV") else "HHV"
    quantity, index = quantity_meant(analyses, name), sheet.find(name)
    is_fuel_table = sum(map(analyses.has, (*ULTIMATE, *PROXIMATE))) > 1
    if quantity == "HHV" and not is_fuel_table and parse_header(name).precedence > 1:
        return analyses, None  # "energy", in a table about something else
    if quantity not in ("HHV", "adsorption"):
        if (
            index is not None
            and is_fuel_table
            and not options.basis
            and mentions(name).unit in ENERGY_UNITS
            and not mentions(name).basis
        ):
            raise AmbiguousError(
                f"{sheet.source}: column {name!r} does not state its basis. Give --basis or, if it is the "
                f"gross heating value, --column '{name}=hhv:BASIS'."
            )
        return analyses, None
    if index is None:
        return analyses, quantity
    others = [other for other in analyses.reported.columns_of(quantity) if other != index]
    mappings = [f"{sheet.headers[other]}=ignore" for other in others]
    if index not in analyses.reported.labels:
        mappings.append(f"{name}={quantity}")
    return Analyses(sheet, replace(options, columns=(*options.columns, *mappings))), quantity


def _table_basis(analyses: Analyses) -> str:
    """The basis that the user gave, or else that of the heating values, or else one that all convert to."""
    if analyses.reported.options.basis:
        return analyses.reported.options.basis
    reported = list(analyses.reported.by_basis("HHV"))
    stated = analyses.reported.default_basis
    basis = stated if stated in reported else reported[0] if len(reported) == 1 else "dry"
    if len(reported) > 1 and not stated:
        analyses.reported.note(
            f"The table has several bases, and the model's is {BASES[basis]}; --basis chooses another."
        )
    return basis


def _named_input(analyses: Analyses, name: str, basis: str | None, known: bool) -> Variable:
    quantity = quantity_meant(analyses, name) if known else None
    if quantity is None:
        return plain_variable(analyses, name)
    if basis and quantity in ("ash", "moisture") and quantity not in inert_parts(basis):
        raise InputError(
            f"A {BASES[basis]} analysis has no {quantity}. Leave it out of --inputs, or use another basis."
        )
    return quantity_variable(analyses, quantity, basis)


def _fuel_inputs(analyses: Analyses, target: Variable, basis: str) -> list[Variable]:
    """Every part of the analyses that the table has for nearly all of its best-analysed rows."""
    measured = np.isfinite(target.values)
    leads = [name for name in ("C", "VM", "FC", "ash") if analyses.has(name)] or ["C"]
    rows = measured
    for lead in leads:
        rows = measured & np.isfinite(analyses.get(lead, basis))
        # Carbon tells so much more than the proximate analysis that it is worth most of the rows.
        if rows.sum() >= min(100, measured.sum() / 2):
            break
    inputs = []
    unread: dict[str, InputError] = {}
    for name in COMPOSITION:
        if not analyses.has(name) or (name in ("ash", "moisture") and name not in inert_parts(basis)):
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
            analyses.reported.note(
                f"{name} is no input, because {gaps:,} rows lack it; --inputs can name it."
            )
        else:
            inputs.append(item)
    if unread:
        analyses.reported.note(f"Not among the inputs: {' and '.join(unread)}. {next(iter(unread.values()))}")
    return inputs


def _informative(analyses: Analyses, inputs: list[Variable]) -> list[Variable]:
    constant = [item for item in inputs if len(np.unique(item.values[np.isfinite(item.values)])) == 1]
    if len(constant) == len(inputs):
        return inputs
    for item in constant:
        analyses.reported.note(f"{item.name} is no input, because it never changes.")
    return [item for item in inputs if item not in constant]


def _computed_columns(
    analyses: Analyses, target: Variable, basis: str | None, numeric: dict[int, Floats]
) -> list[int]:
    labels = analyses.reported.labels
    parts = list(composition(analyses, basis, ("ash", "moisture", "S", "H")).values()) if basis else []

    def computed(index: int) -> bool:
        quantity = labels[index].quantity if index in labels else None
        if basis and quantity in COMPOSITION:
            return bool(np.isclose(numeric[index], target.values).mean() > 0.9)
        if column_checks.rescales(numeric[index], target.values):
            return bool(basis) or len(numeric) > 2
        return bool(parts) and column_checks.derives_from(numeric[index], target.values, parts)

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
