"""The unit of each column, and its values in the quantity's own."""

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.chemistry.units import ENERGY_UNITS, UNITS
from hhv_trainer.tables.analysis.reading import ColumnValues
from hhv_trainer.tables.analysis.trace import Trace, Traced, consulting
from hhv_trainer.tables.cells.parse_header import (
    GIVEN,
    fits,
    unit_named,
)
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError, parse_column
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.labels import LabelledColumns

# In MJ/kg: wide enough for wet sludge and for polyethylene, and much narrower than a factor of 1000.
_USUAL_HEATING_VALUES = (0.3, 60.0)
# Every fuel has well over 1% of these.
_MAJOR_PARTS = ("C", "VM", "FC")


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


def in_own_unit(columns: LabelledColumns, index: int) -> ColumnValues:
    sheet, options, label = columns.sheet, columns.options, columns.labels[index]
    trace = Trace(read=frozenset({(index, None)}))
    quantity = QUANTITIES[label.quantity or ""]
    is_energy = quantity.unit == "MJ/kg"
    unit = label.unit or (options.unit if is_energy else None)
    if (
        options.fractions
        and fits("fraction", quantity.name)
        and unit in (None, "wt%")
        and label.precedence != GIVEN
    ):
        unit = "fraction"
    scale = UNITS[unit].scale if unit else 1.0
    low, high = _USUAL_HEATING_VALUES if is_energy else quantity.possible
    numbers = parse_column(sheet, index, None if is_energy and not unit else (low / scale, high / scale))
    stated = dict(numbers.units)
    unstated = np.isfinite(numbers.values) & ~np.any([np.zeros(len(sheet), bool), *stated.values()], axis=0)
    if is_energy and not label.unit:
        by_row = _units_by_row(sheet)
        trace |= by_row.trace
        for name, rows in by_row.value.items():
            stated[name] = stated.get(name, np.False_) | (rows & unstated)
            unstated &= ~rows

    values = np.where(unstated, numbers.values * scale + (UNITS[unit].offset if unit else 0.0), np.nan)
    stated = {name: rows for name, rows in stated.items() if fits(name, quantity.name)}
    for name, rows in stated.items():
        values[rows] = numbers.values[rows] * UNITS[name].scale + UNITS[name].offset
    names = list(stated)
    if unstated.any():
        _require_likely_size(sheet, index, quantity.name, unit, values, unstated)
        assumed = f"{quantity.unit} by the size of the values" if is_energy else quantity.unit
        names.insert(0, unit or assumed)
    words = " and ".join(dict.fromkeys(names)) or quantity.unit
    return ColumnValues(Traced(values, trace), words, numbers.below_limit)


def _require_likely_size(
    sheet: Sheet, index: int, quantity: str, unit: str | None, values: Floats, rows: Bools
) -> None:
    """Ask about a column whose values, as a whole, are not in the unit that they were taken to be in."""
    if quantity == "HHV":
        low, high = _USUAL_HEATING_VALUES
        unlikely = rows & (values > 0) & ((values < low) | (values > high))
        if 2 * unlikely.sum() <= rows.sum():
            return
        problem = f"is no heating value in {unit}" if unit else "has no unit, and is not in MJ/kg"
        remedy = f"--column '{sheet.headers[index]}=hhv:UNIT'" if unit else "--unit"
        remedy += f", with one of {', '.join(ENERGY_UNITS)}"
    elif quantity in _MAJOR_PARTS and 0 < values[rows].max() <= 1:
        unlikely = rows & (values > 0)
        problem = "and the rest of its column are at most 1, like fractions and unlike percentages"
        remedy = "--fractions if they are"
    else:
        return
    row = int(unlikely.argmax())
    raise AmbiguousError(
        f"{sheet.source}, row {sheet.row_numbers[row]}, column {sheet.headers[index]!r}: "
        f"{sheet.cell(index, row)} {problem}. Give {remedy}."
    )
