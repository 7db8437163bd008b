"""Which column holds which quantity, by its header and the user's word. No number is weighed here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

from hhv_trainer.chemistry.quantities import PROXIMATE, ULTIMATE
from hhv_trainer.tables.cells.parse_header import GIVEN, Label, fits, mentions, parse_header, parse_mapping
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.options import TableOptions


@dataclass(frozen=True, eq=False)
class LabelledColumns:
    sheet: Sheet
    options: TableOptions
    # By the index of the column. Each has a quantity.
    labels: Mapping[int, Label]

    def holding(self, quantity: str) -> tuple[int, ...]:
        return tuple(index for index, label in self.labels.items() if label.quantity == quantity)

    def has(self, quantity: str) -> bool:
        return bool(self.holding(quantity))

    @property
    def is_fuel_table(self) -> bool:
        return sum(map(self.has, (*ULTIMATE, *PROXIMATE))) > 1

    def quantity_meant(self, name: str) -> str | None:
        """The quantity that a name typed by the user stands for: a column's header, or any name for it."""
        index = self.sheet.find(name)
        label = None if index is None else self.labels.get(index)
        return (label or parse_header(name)).quantity

    def target_quantity(self, name: str | None) -> str | None:
        """The quantity that a target of this name is, if it is one that models convert their inputs for."""
        if name is None:
            return "adsorption" if self.has("adsorption") and not self.has("HHV") else "HHV"
        quantity = self.quantity_meant(name)
        if quantity == "HHV" and not self.is_fuel_table and parse_header(name).precedence > 1:
            return None  # "energy", in a table about something else
        return quantity if quantity in ("HHV", "adsorption") else None


def label_columns(sheet: Sheet, options: TableOptions, target: str | None = None) -> LabelledColumns:
    """A column that is named as the `target` becomes the only one that holds its quantity."""
    columns = LabelledColumns(sheet, options, _labels(sheet, options))
    if target is None:
        return columns
    quantity, index = columns.target_quantity(target), sheet.find(target)
    if quantity is None or index is None:
        return columns
    mappings = [f"{sheet.headers[other]}=ignore" for other in columns.holding(quantity) if other != index]
    if index not in columns.labels:
        mappings.append(f"{target}={quantity}")
    return label_columns(sheet, replace(options, columns=(*options.columns, *mappings)))


def _labels(sheet: Sheet, options: TableOptions) -> Mapping[int, Label]:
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

    displaced = {index for index in known if any(displaces(other, known[index]) for other in known.values())}
    return MappingProxyType({index: label for index, label in known.items() if index not in displaced})
