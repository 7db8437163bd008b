"""A model's inputs and target, as columns of numbers taken from a sheet."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Range
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.cells.parse_header import fits, mentions, parse_header
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError, parse_column


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    unit: str
    values: Floats
    # The sheet's columns that it was read from.
    columns: list[int]
    is_quantity: bool = False

    @property
    def possible(self) -> Range:
        return QUANTITIES[self.name].possible if self.is_quantity else (-math.inf, math.inf)


def quantity_meant(analyses: Analyses, name: str) -> str | None:
    """The quantity that a name typed by the user stands for: a column's header, or any name for it."""
    index = analyses.sheet.find(name)
    if index in analyses.reported.labels:
        return analyses.reported.labels[index].quantity
    return parse_header(name).quantity


def quantity_variable(analyses: Analyses, name: str, basis: str | None) -> Variable:
    values = analyses.get(name, basis)
    return Variable(name, QUANTITIES[name].unit, values, analyses.reported.columns_of(name), is_quantity=True)


def plain_variable(analyses: Analyses, name: str, index: int | None = None) -> Variable:
    """A column's numbers as they stand, for a variable that has no known unit or basis."""
    sheet = analyses.sheet
    if index is None:
        index = plain_column(analyses, name)
    if index is None:
        raise MissingColumnError(f"{sheet.source} has no column {name!r}. {sheet.listing()}")
    _require_as_named(analyses, name, index)
    numbers = parse_column(sheet, index)
    if len(numbers.units) > 1:
        raise InputError(
            f"{sheet.source}: column {sheet.headers[index]!r} mixes {' and '.join(numbers.units)}."
        )
    if numbers.below_limit:
        analyses.reported.note(
            f"Values below a detection limit in {sheet.headers[index]!r} count as half of it."
        )
    unit = mentions(sheet.headers[index]).unit if np.isfinite(numbers.values).any() else None
    return Variable(name, {"wt%": "%", "fraction": ""}.get(unit or "", unit or ""), numbers.values, [index])


def plain_column(analyses: Analyses, name: str) -> int | None:
    """The column of that name, or else the only one that holds the quantity so called."""
    index = analyses.sheet.find(name)
    alike = analyses.reported.columns_of(parse_header(name).quantity or "")
    return alike[0] if index is None and len(alike) == 1 else index


def _bases_of(analyses: Analyses, index: int) -> list[str]:
    """The bases that a column is stated to be on, if it holds a quantity that changes with the basis."""
    reported = analyses.reported
    label = reported.labels.get(index) or parse_header(analyses.sheet.headers[index])
    if not label.quantity or not QUANTITIES[label.quantity].scales:
        return []
    if label.basis:
        return [label.basis]
    return list(reported.row_bases) or list(filter(None, [reported.default_basis]))


def with_basis_in_name(analyses: Analyses, item: Variable) -> Variable:
    """Nothing converts a plain variable, so its name must keep the basis that its numbers are on."""
    label = parse_header(item.name)
    if item.is_quantity or not label.quantity or label.basis:
        return item
    bases = _bases_of(analyses, item.columns[0])
    return replace(item, name=f"{item.name} ({bases[0]})") if len(bases) == 1 else item


def _require_as_named(analyses: Analyses, name: str, index: int) -> None:
    """A column that stands in for "C (dry)" must be dry, and one for "S (ppm)" must not be in per cent."""
    header, wanted = analyses.sheet.headers[index], parse_header(name)
    if not wanted.quantity or name == header:
        return
    given = analyses.reported.labels.get(index) or parse_header(header)
    place = f"{analyses.sheet.source}: column {header!r}"
    refusal = f"The model takes {name!r} as it stands, so convert the column first."
    unit = given.unit or ("wt%" if fits("wt%", wanted.quantity) else None)
    if wanted.unit and unit and unit != wanted.unit:
        raise InputError(f"{place} is in {unit}. {refusal}")
    if wanted.basis and QUANTITIES[wanted.quantity].scales:
        bases = _bases_of(analyses, index)
        if not bases:
            raise AmbiguousError(
                f"{place} does not state its basis, and the model takes {name!r}. Give --basis."
            )
        if bases != [wanted.basis]:
            raise InputError(f"{place} is {' and '.join(BASES[basis] for basis in bases)}. {refusal}")
