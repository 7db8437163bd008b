"""Each quantity on the bases that the table reports it on, once each column's basis is chosen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES, inert_parts
from hhv_trainer.chemistry.quantities import PROXIMATE, QUANTITIES
from hhv_trainer.tables.analysis.reading import ByBasis, ColumnValues, Doubt, RowBases, or_doubt, settled
from hhv_trainer.tables.analysis.trace import NO_TRACE, Traced, joined, noted
from hhv_trainer.tables.cells.header_words import basis_phrases
from hhv_trainer.tables.cells.parse_header import GIVEN, parse_header
from hhv_trainer.tables.labels import LabelledColumns
from hhv_trainer.tables.questions import AmbiguousError, Choice

_OF_DELIVERY = re.compile(
    r"(?i)(?:received|reçus?|recibid\w+|recebid\w+|diterima)\W+(?:on|at|from|by|in|le|el|em|pada|\d)"
)


@dataclass(frozen=True)
class Title:
    basis: str
    words: str
    # It may speak of a delivery or of one column, so it can contradict the numbers but cannot settle them.
    is_vague: bool


def title_of(columns: LabelledColumns) -> Title | None:
    found = {
        basis: (words, text) for text in columns.sheet.titles for basis, words in basis_phrases(text).items()
    }
    if len(found) != 1:
        return None
    basis, (words, text) = found.popitem()
    subjects = {parse_header(word).quantity for word in re.findall(r"\w{3,}", text.replace(words, ""))}
    is_of_moisture = "moisture" in subjects and basis in MOIST_BASES
    is_of_delivery = _OF_DELIVERY.search(text) and "basis" not in text.lower()
    return Title(basis, words, bool(is_of_moisture or is_of_delivery))


def stated_basis(columns: LabelledColumns, title: Title | None) -> Traced[str | None]:
    """The basis of columns that state none: the user's word, or else the file's."""
    if columns.options.basis:
        return Traced(columns.options.basis)
    if title and not title.is_vague:
        return Traced(title.basis, noted(f"The title gives the basis: {title.words!r}."))
    if all(columns.sheet.first_called(name) is not None for name in ("standardash", "btumoistmmf")):
        return Traced("ar", noted("These are the columns of the USGS COALQUAL export, which is as received."))
    return Traced(None)


@dataclass(frozen=True, eq=False)
class ColumnBases:
    columns: LabelledColumns
    numbers: Mapping[int, ColumnValues | Doubt]
    default: Traced[str | None]
    by_row: Mapping[int, RowBases] | Doubt
    # What the evidence makes of the columns that it weighed.
    chosen: Mapping[int, Traced[str] | Doubt]
    # What a moisture that does not say could be.
    moistures: list[str]

    def reported(self) -> Mapping[str, ByBasis | Doubt]:
        names = [name for name, quantity in QUANTITIES.items() if quantity.scales or name == "moisture"]
        return MappingProxyType({name: or_doubt(self._by_basis, name) for name in names})

    def of_rows(self) -> RowBases | Doubt:
        """The bases of the rows' analyses, on which results are given."""
        if isinstance(self.by_row, Doubt):
            return self.by_row
        leads = [index for name in ("C", *PROXIMATE, "ash") for index in self.columns.holding(name)]
        is_overruled = (
            leads
            and self.columns.labels[leads[0]].precedence == GIVEN
            and self.columns.labels[leads[0]].basis
        )
        return self.by_row[leads[0]] if leads and leads[0] in self.by_row and not is_overruled else Traced({})

    def proximate_as_written(self) -> Mapping[str, Traced[Floats]]:
        """A proximate analysis whose basis is in doubt, with the parts that make most of its rows sum to 100."""
        found = {
            name: column.values
            for name in (*PROXIMATE, "ash", "moisture")
            for index in self.columns.holding(name)[:1]
            if isinstance(column := self.numbers[index], ColumnValues)
        }
        if any(isinstance(self.chosen.get(index), Doubt) for index in self.columns.holding("VM")):
            for parts in ((*PROXIMATE, *inert_parts(basis)) for basis in BASES):
                if {*parts} <= {*found}:
                    miss = np.abs(np.sum([found[name].value for name in parts], axis=0) - 100)
                    if 2 * (miss < 0.5).sum() > np.isfinite(miss).sum():
                        return MappingProxyType({name: found[name] for name in parts})
        return MappingProxyType({})

    def _by_basis(self, name: str) -> ByBasis:
        found: dict[str, dict[int, Traced[Floats]]] = {}
        for index in self.columns.holding(name):
            for basis, column in self._split(index).items():
                trace = replace(column.trace, read=frozenset({(index, basis)}))
                found.setdefault(basis, {})[index] = Traced(column.value, trace)
        return MappingProxyType({basis: self._merged(columns) for basis, columns in found.items()})

    def _merged(self, columns: dict[int, Traced[Floats]]) -> Traced[Floats]:
        (first, column), *others = columns.items()
        if not others:
            return column
        values, trace = column.value, joined(item.trace for item in columns.values())
        if len({self.columns.labels[index].replicate for index in columns} - {None}) == len(columns):
            headers = " and ".join(repr(self.columns.sheet.headers[index]) for index in columns)
            note = f"{headers} are determinations of one value, so their mean is taken where they agree."
            return Traced(_mean(np.array([item.value for item in columns.values()])), trace | noted(note))
        for index, other in others:
            self._require_agreement(first, index, values, other.value)
            values = np.where(np.isnan(values), other.value, values)
        return Traced(values, trace)

    def _split(self, index: int) -> ByBasis:
        label, column = self.columns.labels[index], settled(self.numbers[index]).values
        name, basis = label.quantity or "", label.basis
        if not np.isfinite(column.value).any():
            assumed = "ar" if name == "moisture" else self.default.value or "dry"
            return {basis or assumed: column}
        if (name, basis) == ("ash", "daf"):
            raise self._question(index, "cannot be dry ash-free", ["dry", "ar", "ad"])
        by_row = {} if basis else settled(self.by_row)
        if index in by_row and name == "ash" and {*by_row[index].value} == {"daf"}:
            by_row = {}
        if index in by_row:
            if isinstance(doubt := self.chosen.get(index), Doubt) and doubt.is_contradiction:
                settled(doubt)
            is_its_own = (
                sum(rows is by_row[index] for rows in by_row.values()) == 1 and len(self.columns.labels) > 1
            )
            return _split_by_row(name, column, by_row[index], is_its_own)
        if name == "moisture":
            return self._moisture(index, column)
        chosen = settled(self.chosen[index]) if index in self.chosen else Traced(basis or "")
        said_by = NO_TRACE if basis or chosen.value != self.default.value else self.default.trace
        return {chosen.value: Traced(column.value, column.trace | said_by | chosen.trace)}

    def _moisture(self, index: int, column: Traced[Floats]) -> ByBasis:
        label, header = self.columns.labels[index], self.columns.sheet.headers[index]
        if label.basis in MOIST_BASES:
            return {label.basis: column}
        if label.basis == "dry" and label.precedence == GIVEN:
            note = f"Column {header!r} is water over dry fuel, and is converted to a share of the moist fuel."
            return {"ar": Traced(_of_moist_fuel(column.value), column.trace | noted(note))}
        if label.basis:
            raise self._question(
                index, "gives moisture on a dry basis, as some labs write by mistake", ["dry", "ar"]
            )
        settled(self.chosen.get(index))
        if len(self.moistures) > 1:
            raise self._question(
                index, "could be the total moisture or that of the air-dried sample", self.moistures
            )
        is_beside = self.moistures[0] in (
            self.default.value,
            *(other.basis for other in self.columns.labels.values()),
        )
        which = (
            "the total moisture, as received" if self.moistures == ["ar"] else "that of the air-dried sample"
        )
        reason = self.default.trace if is_beside else noted(f"Column {header!r} is taken as {which}.")
        return {self.moistures[0]: Traced(column.value, column.trace | reason)}

    def _question(self, index: int, problem: str, bases: list[str]) -> AmbiguousError:
        sheet = self.columns.sheet
        header = sheet.headers[index]
        choices = [
            Choice(f"{header!r} is {BASES[basis]}", self.columns.remapped({index: {"basis": basis}}))
            for basis in bases
        ]
        return AmbiguousError(f"{sheet.source}: column {header!r} {problem}.", choices)

    def _require_agreement(self, first: int, second: int, ours: Floats, theirs: Floats) -> None:
        """Two columns for one thing are harmless while they agree, as those in two units do."""
        both = np.isfinite(ours + theirs)
        differ = both & ~np.isclose(ours, theirs, rtol=0.005, atol=0.005)
        if differ.sum() > 0.1 * both.sum():
            sheet = self.columns.sheet
            one, other = sheet.headers[first], sheet.headers[second]
            choices = [
                Choice(
                    f"{sheet.headers[kept]!r} is right",
                    self.columns.remapped({dropped: {"quantity": "ignore"}}),
                )
                for kept, dropped in ((first, second), (second, first))
            ]
            remedy = "Rename one" if one == other else "Leave one out"
            raise AmbiguousError(
                f"{sheet.source}: columns {one!r} and {other!r} both read as {self.columns.labels[first].quantity}, "
                f"and differ in row {sheet.row_numbers[differ][0]}. {remedy}.",
                choices if one != other else (),
            )


def _mean(determinations: Floats) -> Floats:
    """NaN where they are too far apart for both to be measurements of one sample."""
    count = np.isfinite(determinations).sum(axis=0)
    mean = np.nansum(determinations, axis=0) / np.where(count, count, np.nan)
    spread = np.fmax.reduce(determinations) - np.fmin.reduce(determinations)
    return np.asarray(np.where(spread > 1 + 0.05 * np.abs(mean), np.nan, mean))


def _of_moist_fuel(over_dry_fuel: Floats) -> Floats:
    return np.asarray(100 * over_dry_fuel / (100 + np.abs(over_dry_fuel)))


def _split_by_row(name: str, column: Traced[Floats], row_bases: RowBases, is_its_own: bool) -> ByBasis:
    """In a dry row the moisture is still the total, unless the column of bases speaks of it alone."""
    split: dict[str, Floats] = {}
    for row_basis, rows in row_bases.value.items():
        is_dry_moisture = name == "moisture" and row_basis not in MOIST_BASES
        own = "ar" if is_dry_moisture else row_basis
        values = _of_moist_fuel(column.value) if is_dry_moisture and is_its_own else column.value
        if (name, own) != ("ash", "daf"):
            split[own] = np.where(rows, values, split.get(own, np.nan))
    return {basis: Traced(values, column.trace | row_bases.trace) for basis, values in split.items()}
