"""A column's numbers as they are written, and in the quantity's own unit once its unit is chosen."""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.chemistry.units import ENERGY_UNITS, UNITS
from hhv_trainer.tables.analysis.reading import ColumnValues
from hhv_trainer.tables.analysis.trace import NO_TRACE, Trace, Traced, consulting
from hhv_trainer.tables.cells.header_words import unit_named
from hhv_trainer.tables.cells.parse_header import GIVEN, fits
from hhv_trainer.tables.cells.parse_numbers import parse_column
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.labels import LabelledColumns
from hhv_trainer.tables.questions import AmbiguousError, Choice

# In MJ/kg: wide enough for wet sludge and for polyethylene, and much narrower than a factor of 1000.
USUAL_HEATING_VALUES = (0.3, 60.0)


@dataclass(frozen=True, eq=False)
class WrittenColumn:
    quantity: str
    is_dry_matter: bool
    # The cells with no unit of their own, and the unit that the header or an option gives them.
    bare: Floats
    unit: str | None
    # The other cells, in the quantity's unit, and the units that they state.
    stated: Floats | None
    stated_units: tuple[str, ...]
    below_limit: int
    trace: Trace

    def values(self, unit: str | None, rows: slice | np.ndarray = slice(None)) -> Floats:
        values = self.bare[rows] * UNITS[unit].scale + UNITS[unit].offset if unit else self.bare[rows]
        if self.stated is not None:
            values = np.where(np.isnan(values), self.stated[rows], values)
        return 100 - values if self.is_dry_matter else values

    def read_in(self, unit: str | None, reason: Trace = NO_TRACE) -> ColumnValues:
        own = QUANTITIES[self.quantity].unit
        names = [unit or own] if np.isfinite(self.bare).any() else []
        if names == ["MJ/kg"] and not self.unit:
            names = ["MJ/kg by the size of the values"]
        words = " and ".join(dict.fromkeys([*names, *self.stated_units])) or own
        if self.is_dry_matter:
            words = f"100 less the dry matter, {words}"
        return ColumnValues(Traced(self.values(unit), self.trace | reason), words, self.below_limit)


def _units_by_row(sheet: Sheet) -> Traced[dict[str, Bools]]:
    """The energy units in a column of units, unless that column belongs to earlier predictions."""
    index = sheet.first_called("unit", "units", "hhvunit", "cvunit")
    if index is None or sheet.first_called("hhvpred") is not None:
        return Traced({})
    cells = sheet.text(index)
    named = {text: unit_named(text) for text in cells.unique().head(100)}
    rows = {
        unit: cells.is_in([text for text in named if named[text] == unit]).to_numpy()
        for unit in ENERGY_UNITS
        if unit in named.values()
    }
    return Traced(rows, consulting(index) if rows else Trace())


def as_written(columns: LabelledColumns, index: int) -> WrittenColumn:
    sheet, options, label = columns.sheet, columns.options, columns.labels[index]
    trace = Trace(read=frozenset({(index, None)}))
    quantity = QUANTITIES[label.quantity or ""]
    is_energy = quantity.unit == "MJ/kg"
    unit = label.unit or (options.unit if is_energy else None)
    is_overruled = label.precedence != GIVEN and unit in (None, "wt%") and fits("fraction", quantity.name)
    if options.fractions and is_overruled:
        unit = "fraction"
    scale = UNITS[unit].scale if unit else 1.0
    low, high = USUAL_HEATING_VALUES if is_energy else quantity.possible
    numbers = parse_column(sheet, index, None if is_energy and not unit else (low / scale, high / scale))
    stated = dict(numbers.units)
    unstated = np.isfinite(numbers.values)
    for rows in stated.values():
        unstated &= ~rows
    if is_energy and not label.unit:
        by_row = _units_by_row(sheet)
        trace |= by_row.trace
        for name, rows in by_row.value.items():
            stated[name] = stated.get(name, np.False_) | (rows & unstated)
            unstated &= ~rows
    if unit == "fraction" and 2 * (numbers.values[unstated] > 1).sum() > unstated.sum():
        mended = (
            columns.remapped({index: {"unit": "wt%"}})
            if label.unit == unit or options.profile
            else {"fractions": False}
        )
        raise AmbiguousError(
            f"{sheet.source}: column {sheet.headers[index]!r} is said to hold fractions, but most of it is over 1.",
            [Choice("it is in per cent", mended)],
            is_contradiction=True,
        )
    stated = {name: rows for name, rows in stated.items() if fits(name, quantity.name)}
    converted = np.full(len(sheet), np.nan) if stated else None
    for name, rows in stated.items():
        assert converted is not None
        converted[rows] = numbers.values[rows] * UNITS[name].scale + UNITS[name].offset
    bare = np.where(unstated, numbers.values, np.nan)
    return WrittenColumn(
        quantity.name, label.is_dry_matter, bare, unit, converted, tuple(stated), numbers.below_limit, trace
    )
