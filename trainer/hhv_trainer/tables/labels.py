"""Which column holds which quantity, by its header and the user's word. No number is weighed here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

from hhv_trainer.chemistry.quantities import PROXIMATE, ULTIMATE
from hhv_trainer.tables.cells.header_words import FILLER, normalised, take_bases
from hhv_trainer.tables.cells.parse_header import (
    GIVEN,
    NAMED,
    WITH_EXTRA_WORDS,
    Label,
    fits,
    key,
    mentions,
    parse_header,
    parse_mapping,
)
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

    def is_mapped(self, index: int) -> bool:
        return any(self.sheet.find(parse_mapping(mapping)[0]) == index for mapping in self.options.columns)

    def remapped(self, details: Mapping[int, Mapping[str, str]]) -> dict[str, tuple[str, ...]]:
        """The keyword `columns`, with the "quantity", "basis" or "unit" of some columns set."""
        earlier = {self.sheet.find(parse_mapping(mapping)[0]): mapping for mapping in self.options.columns}
        mappings = {index: mapping for index, mapping in earlier.items() if index not in details}
        for index, new in details.items():
            label = self.labels[index]
            given = parse_mapping(earlier[index])[1] if index in earlier else Label()
            name = new.get("quantity") or ("dry_matter" if label.is_dry_matter else label.quantity)
            rest = () if name == "ignore" else (new.get("basis", given.basis), new.get("unit", given.unit))
            mappings[index] = f"{self.sheet.headers[index]}={':'.join(filter(None, [name, *rest]))}"
        return {"columns": tuple(mappings.values())}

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
    labels = _in_context(sheet, dict(enumerate(map(parse_header, sheet.headers))))
    for header, given in map(parse_mapping, options.columns):
        if options.profile and sheet.find(header) is None:
            continue  # not every file of a lab has every column
        index = sheet.require(header)
        own = labels[index] if labels[index].quantity else mentions(sheet.headers[index])
        own_unit = own.unit if own.unit and given.quantity and fits(own.unit, given.quantity) else None
        labels[index] = replace(
            given,
            basis=given.basis or own.basis,
            unit=given.unit or own_unit,
            includes_moisture=own.includes_moisture,
            replicate=own.replicate,
        )
    named = {index: _as_moisture(label) for index, label in labels.items() if label.quantity}
    known = {index: label for index, label in named.items() if sheet.has_numbers(index)}
    # A column with no number is a gap in each row, unless another column or a difference fills it.
    given_otherwise = {"O", "FC", *(label.quantity for label in known.values())}
    gaps = {
        index: Label(label.quantity, label.basis, precedence=max(label.precedence, NAMED))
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


def _as_moisture(label: Label) -> Label:
    """The dry matter gives the moisture, where no column does."""
    if label.quantity != "dry_matter":
        return label
    precedence = GIVEN if label.precedence == GIVEN else WITH_EXTRA_WORDS + 1
    return replace(label, quantity="moisture", is_dry_matter=True, precedence=precedence)


def symbol_of(header: str) -> str:
    """A header without its basis and its per-cent sign."""
    rest = take_bases(normalised(header))[1]
    return key(FILLER.sub("", rest)) or key(header)


def _in_context(sheet: Sheet, labels: dict[int, Label]) -> dict[int, Label]:
    """Some names mean one thing or another by the names beside them."""
    labels, everything = dict(labels), list(labels.values())
    is_german = any(label.language == "german" for label in everything)
    has_air_dried_parts = any(
        label.basis == "ad" and not label.equilibrated and label.quantity != "moisture"
        for label in everything
    )
    is_equilibrated = any(label.equilibrated for label in everything) and not has_air_dried_parts
    symbols = [symbol_of(header) for header in sheet.headers]
    for index, label in labels.items():
        siblings = [other for other in everything if other.replicate and other.quantity == label.quantity]
        if is_equilibrated and label.quantity == "equilibrium_moisture":
            labels[index] = replace(label, quantity="moisture", basis="ad", precedence=NAMED)
        elif (label.equilibrated and not is_equilibrated) or (
            is_equilibrated and (label.quantity, label.basis) == ("moisture", "ad")
        ):
            labels[index] = Label()  # the two are moist in different degrees, so only one of them is read
        elif symbols[index] in ("cd", "nd") and "hd" in symbols:
            labels[index] = Label(symbols[index][0].upper(), "dry")
        elif is_german and symbols[index].removesuffix("gehalt") in ("tm", "ts"):
            labels[index] = Label("dry_matter", unit=label.unit)
        elif symbols[index] in ("h2", "n2", "o2") and siblings:
            labels[index] = replace(label, precedence=WITH_EXTRA_WORDS, replicate="2")
        elif label.replicate and len(siblings) == 1 and f"{label.quantity}2".lower() not in symbols:
            labels[index] = Label()  # "N 1" alone may be anything
    return labels
