"""A model's inputs and target, as columns of numbers taken from a sheet."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model, Range
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.tables.analysis.on_any_basis import Analyses, MissingColumnError
from hhv_trainer.tables.analysis.reading import settled
from hhv_trainer.tables.analysis.trace import NO_TRACE, Trace, Traced, consulting, joined, noted
from hhv_trainer.tables.cells.parse_header import WITH_EXTRA_WORDS, fits, mentions, parse_header
from hhv_trainer.tables.cells.parse_numbers import parse_column
from hhv_trainer.tables.questions import AmbiguousError


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    unit: str
    values: Floats
    # The sheet's columns that it was read from.
    columns: tuple[int, ...]
    trace: Trace = NO_TRACE
    is_quantity: bool = False

    def __post_init__(self) -> None:
        self.values.setflags(write=False)

    @property
    def possible(self) -> Range:
        return QUANTITIES[self.name].possible if self.is_quantity else (-math.inf, math.inf)


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection:
    """What one job takes from a table."""

    inputs: tuple[Variable, ...]
    # The lab's values of the target, where the job fits or judges a model.
    measured: Variable | None = None
    # None unless the target is a heating value, which everything is then converted to match.
    basis: str | None = None
    blanks_allowed: bool = False
    # The model that will answer for the rows, and what takes each answer to the basis that it is given on.
    model: Model | None = None
    result_factor: Traced[Floats] | None = None
    # Why these variables were taken, and not others.
    reasons: Trace = NO_TRACE

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.inputs, self.measured) if self.measured else self.inputs

    @property
    def result_bases(self) -> tuple[str, ...]:
        """The bases that answers are given on, where a model answers."""
        return ()

    @cached_property
    def x(self) -> Floats:
        """The inputs, with NaN where a row lacks a value."""
        x = np.column_stack([item.values for item in self.inputs])
        x.setflags(write=False)
        return x

    @property
    def trace(self) -> Trace:
        result = self.result_factor.trace if self.result_factor else NO_TRACE
        return joined(item.trace for item in self.variables) | self.reasons | result


def quantity_variable(analyses: Analyses, name: str, basis: str | None) -> Variable:
    found, columns = analyses.get(name, basis), analyses.columns.holding(name)
    return Variable(name, QUANTITIES[name].unit, found.value, columns, found.trace, is_quantity=True)


def plain_variable(analyses: Analyses, name: str, index: int | None = None) -> Variable:
    """A column's numbers as they stand, for a variable that has no known unit or basis."""
    sheet = analyses.sheet
    if index is None:
        index = plain_column(analyses, name)
    if index is None:
        raise MissingColumnError(f"{sheet.source} has no column {name!r}. {sheet.listing()}")
    trace = consulting(index) | _require_as_named(analyses, name, index)
    numbers = parse_column(sheet, index)
    if len(numbers.units) > 1:
        raise InputError(
            f"{sheet.source}: column {sheet.headers[index]!r} mixes {' and '.join(numbers.units)}."
        )
    if numbers.below_limit:
        trace |= noted(f"Values below a detection limit in {sheet.headers[index]!r} count as half of it.")
    unit = mentions(sheet.headers[index]).unit if np.isfinite(numbers.values).any() else None
    # Whoever fitted a model on such a workbook was given the stored 0.412, and not the 41.2% that it shows.
    values = (numbers.values / 100).round(15) if index in sheet.percent_columns else numbers.values
    return Variable(name, {"wt%": "%", "fraction": ""}.get(unit or "", unit or ""), values, (index,), trace)


def plain_column(analyses: Analyses, name: str) -> int | None:
    """The column of that name, or else the only one that holds the quantity so called."""
    index = analyses.sheet.find(name)
    wanted = parse_header(name)
    alike = analyses.columns.holding(wanted.quantity or "")
    if index is not None or len(alike) != 1:
        return index
    # "Moisture at mine" is not "Moisture at plant", nor is the dry matter.
    found = analyses.columns.labels[alike[0]]
    return (
        None if found.is_dry_matter or WITH_EXTRA_WORDS in (wanted.precedence, found.precedence) else alike[0]
    )


def _bases_of(analyses: Analyses, index: int) -> Traced[list[str]]:
    """The bases that a column is stated to be on, if it holds a quantity that changes with the basis."""
    label = analyses.columns.labels.get(index) or parse_header(analyses.sheet.headers[index])
    if not label.quantity or not QUANTITIES[label.quantity].scales:
        return Traced([])
    if label.basis:
        return Traced([label.basis])
    by_row, default = settled(analyses.reading.row_bases), analyses.reading.default_basis
    if by_row.value:
        return Traced(list(by_row.value), by_row.trace)
    return Traced([default.value] if default.value else [], default.trace)


def with_basis_in_name(analyses: Analyses, item: Variable) -> Variable:
    """Nothing converts a plain variable, so its name must keep the basis that its numbers are on."""
    label = parse_header(item.name)
    if item.is_quantity or not label.quantity or label.basis or label.precedence == WITH_EXTRA_WORDS:
        return item
    bases = _bases_of(analyses, item.columns[0])
    if len(bases.value) != 1:
        return item
    return replace(item, name=f"{item.name} ({bases.value[0]})", trace=item.trace | bases.trace)


def _require_as_named(analyses: Analyses, name: str, index: int) -> Trace:
    """A column that stands in for "C (dry)" must be dry, and one for "S (ppm)" must not be in per cent."""
    header, wanted = analyses.sheet.headers[index], parse_header(name)
    if not wanted.quantity or name == header:
        return NO_TRACE
    given = analyses.columns.labels.get(index) or parse_header(header)
    place = f"{analyses.sheet.source}: column {header!r}"
    refusal = f"The model takes {name!r} as it stands, so convert the column first."
    unit = given.unit or ("wt%" if fits("wt%", wanted.quantity) else None)
    if wanted.unit and unit and unit != wanted.unit:
        raise InputError(f"{place} is in {unit}. {refusal}")
    if not wanted.basis or not QUANTITIES[wanted.quantity].scales:
        return NO_TRACE
    bases = _bases_of(analyses, index)
    if not bases.value:
        raise AmbiguousError(f"{place} does not state its basis, and the model takes {name!r}. Give --basis.")
    if bases.value != [wanted.basis]:
        raise InputError(f"{place} is {' and '.join(BASES[basis] for basis in bases.value)}. {refusal}")
    return bases.trace
