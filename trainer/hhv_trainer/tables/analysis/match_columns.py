"""Which column holds which quantity, and its values in that quantity's own unit."""

from dataclasses import dataclass, replace

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.chemistry.quantities import QUANTITIES
from hhv_trainer.chemistry.units import ENERGY_UNITS, UNITS
from hhv_trainer.tables.cells.parse_header import (
    GIVEN,
    Label,
    fits,
    key,
    mentions,
    parse_header,
    parse_mapping,
    unit_named,
)
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError, parse_column
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.options import TableOptions

# In MJ/kg: wide enough for wet sludge and for polyethylene, and much narrower than a factor of 1000.
_USUAL_HEATING_VALUES = (0.3, 60.0)
# Every fuel has well over 1% of these.
_MAJOR_PARTS = ("C", "VM", "FC")


@dataclass(frozen=True, eq=False)
class Reading:
    values: Floats
    # As the table has it, in words for the user.
    unit: str
    below_limit: int


def label_columns(sheet: Sheet, options: TableOptions) -> dict[int, Label]:
    """The recognised columns, less those that a better-named one stands in for."""
    labels = dict(enumerate(map(parse_header, sheet.headers)))
    for header, given in map(parse_mapping, options.columns):
        index = sheet.require(header)
        own = labels[index] if labels[index].quantity else mentions(sheet.headers[index])
        own_unit = own.unit if own.unit and given.quantity and fits(own.unit, given.quantity) else None
        labels[index] = replace(
            given,
            basis=given.basis or own.basis,
            unit=given.unit or own_unit,
            includes_moisture=own.includes_moisture,
        )
    named = {index: label for index, label in labels.items() if label.quantity}
    known = {index: label for index, label in named.items() if sheet.has_numbers(index)}
    # A column with no number is a gap in each row, unless another column or a difference fills it.
    given_otherwise = {"O", "FC", *(label.quantity for label in known.values())}
    gaps = {
        index: Label(label.quantity, label.basis)
        for index, label in named.items()
        if label.quantity not in given_otherwise
    }
    known |= gaps

    def displaces(better: Label, label: Label) -> bool:
        # Moisture on another basis is another quantity.
        widely = (better.precedence == GIVEN and label.quantity != "moisture") or label.basis is None
        same = better.basis == label.basis or (widely and None in (better.basis, label.basis))
        return better.quantity == label.quantity and better.precedence < label.precedence and same

    return {
        index: label
        for index, label in known.items()
        if not any(displaces(other, label) for other in known.values())
    }


def column_for(sheet: Sheet, *names: str) -> int | None:
    """The first column with one of these names, which are given as `key` spells them."""
    keys = [key(header) for header in sheet.headers]
    return next((keys.index(name) for name in names if name in keys), None)


def _units_by_row(sheet: Sheet) -> dict[str, Bools]:
    """The energy units in a column of units, unless that column belongs to earlier predictions."""
    index = column_for(sheet, "unit", "units", "hhvunit", "cvunit")
    if index is None or column_for(sheet, "hhvpred") is not None:
        return {}
    cells = sheet.text(index)
    named = {text: unit_named(text) for text in cells.unique().head(100)}
    return {
        unit: cells.is_in([text for text in named if named[text] == unit]).to_numpy()
        for unit in ENERGY_UNITS
        if unit in named.values()
    }


def read_column(sheet: Sheet, index: int, label: Label, options: TableOptions) -> Reading:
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
        for name, rows in _units_by_row(sheet).items():
            stated[name] = stated.get(name, np.False_) | (rows & unstated)
            unstated &= ~rows

    values = np.where(unstated, numbers.values * scale + (UNITS[unit].offset if unit else 0.0), np.nan)
    stated = {name: rows for name, rows in stated.items() if fits(name, quantity.name)}
    for name, rows in stated.items():
        values[rows] = numbers.values[rows] * UNITS[name].scale + UNITS[name].offset
    names = list(stated)
    if unstated.any():
        _require_likely_size(sheet, index, quantity.name, unit, values, unstated)
        names.insert(0, unit or quantity.unit + " by the size of the values" * is_energy)
    return Reading(values, " and ".join(dict.fromkeys(names)) or quantity.unit, numbers.below_limit)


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
