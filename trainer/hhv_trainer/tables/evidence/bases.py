"""The basis of each column: what its header, its row, the user and the title say, held against the sums."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES, inert_parts
from hhv_trainer.chemistry.quantities import PROXIMATE, QUANTITIES, ULTIMATE
from hhv_trainer.tables.analysis.reading import ByBasis, ColumnValues, Doubt, RowBases, or_doubt, settled
from hhv_trainer.tables.analysis.trace import Traced, consulting, noted
from hhv_trainer.tables.cells.parse_header import BASIS_PHRASE, mentions
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError
from hhv_trainer.tables.evidence.closure_tests import bases_shown, contradicts, misses_by_basis
from hhv_trainer.tables.labels import LabelledColumns

_ROWS_ENOUGH = 10_000


def stated_basis(columns: LabelledColumns) -> Traced[str | None]:
    """The basis of columns that state none: the user's word, or else the file's."""
    if columns.options.basis:
        return Traced(columns.options.basis)
    phrases = [phrase for title in columns.sheet.titles for phrase in BASIS_PHRASE.findall(title)]
    stated = {mentions(phrase).basis for phrase in phrases} - {None}
    if len(stated) == 1:
        return Traced(stated.pop(), noted(f"The title gives the basis: {phrases[0].strip()!r}."))
    if all(columns.sheet.first_called(name) is not None for name in ("standardash", "btumoistmmf")):
        return Traced("ar", noted("These are the columns of the USGS COALQUAL export, which is as received."))
    return Traced(None)


@dataclass(frozen=True, eq=False)
class BasisEvidence:
    columns: LabelledColumns
    numbers: Mapping[int, ColumnValues | Doubt]
    default: Traced[str | None]
    row_bases: RowBases | Doubt

    def reported(self) -> Mapping[str, ByBasis | Doubt]:
        names = [name for name, quantity in QUANTITIES.items() if quantity.scales or name == "moisture"]
        return MappingProxyType({name: or_doubt(self._by_basis, name) for name in names})

    def proximate_as_written(self) -> Mapping[str, Traced[Floats]]:
        misses = or_doubt(self._misses, PROXIMATE)
        shown = [] if isinstance(misses, Doubt) else bases_shown(misses)
        parts = (*PROXIMATE, *inert_parts(shown[0])) if shown else ()
        unstated = self._unstated(PROXIMATE)
        return MappingProxyType({name: self._values(unstated[name]) for name in parts})

    def _values(self, index: int) -> Traced[Floats]:
        return settled(self.numbers[index]).values

    def _by_basis(self, name: str) -> ByBasis:
        found: dict[str, Traced[Floats]] = {}
        first: dict[str, int] = {}
        for index in self.columns.holding(name):
            for basis, column in self._split(index).items():
                values, trace = column.value, replace(column.trace, read=frozenset({(index, basis)}))
                if first.setdefault(basis, index) != index:
                    earlier = found[basis]
                    self._require_agreement(first[basis], index, earlier.value, values)
                    values = np.where(np.isnan(earlier.value), values, earlier.value)
                    trace = earlier.trace | trace
                found[basis] = Traced(values, trace)
        return MappingProxyType(found)

    def _split(self, index: int) -> ByBasis:
        label, column = self.columns.labels[index], self._values(index)
        name, basis = label.quantity or "", label.basis
        source, header = self.columns.sheet.source, self.columns.sheet.headers[index]
        if not np.isfinite(column.value).any():
            assumed = "ar" if name == "moisture" else self.default.value or "dry"
            return {basis or assumed: column}
        if name == "moisture" and basis and basis not in MOIST_BASES:
            raise AmbiguousError(
                f"{source}: column {header!r} gives moisture on a dry basis. If it is a "
                f"share of the moist fuel all the same, give --column '{header}=moisture:ar'; if "
                "not, convert it."
            )
        if basis is None:
            if (row_bases := settled(self.row_bases)).value:
                return _split_by_row(name, column, row_bases)
            found = self._moisture_basis(header) if name == "moisture" else self._unstated_basis(name, header)
            basis, column = found.value, Traced(column.value, column.trace | self.default.trace | found.trace)
        if (name, basis) == ("ash", "daf"):
            raise AmbiguousError(
                f"{source}: ash cannot be dry ash-free. "
                f"Give the basis of column {header!r}, as in --column '{header}=ash:dry'."
            )
        return {basis: column}

    def _moisture_basis(self, header: str) -> Traced[str]:
        """A moisture that does not say which it is belongs with the analysis beside it."""
        labels, default = self.columns.labels, self.default.value
        scaling = [label for label in labels.values() if QUANTITIES[label.quantity or ""].scales]
        named = {labels[index].basis for index in self.columns.holding("moisture")}
        beside = {label.basis or default for label in scaling}
        moist = {basis for basis in MOIST_BASES if basis in beside - named}
        if len(moist) == 1:
            return Traced(moist.pop())
        if default in moist:
            return Traced(default)
        if moist or "ar" in named:
            raise AmbiguousError(
                f"{self.columns.sheet.source}: column {header!r} could be the total moisture or that of the "
                f"air-dried sample. Give --column '{header}=moisture:ar' or --column '{header}=moisture:ad'."
            )
        return Traced("ar", noted(f"Column {header!r} is taken as the total moisture, as received."))

    def _unstated_basis(self, name: str, header: str) -> Traced[str]:
        basis, source = self.default.value, self.columns.sheet.source
        if basis and name not in (*ULTIMATE, *PROXIMATE):
            return Traced(basis)
        parts = PROXIMATE if name in PROXIMATE else ULTIMATE
        misses = self._misses(parts)
        shown = " or ".join(bases_shown(misses))
        if basis is None:
            hint = f" The analyses sum to 100 as {shown}." if shown else ""
            raise AmbiguousError(
                f"{source}: column {header!r} does not state its basis. "
                f"Give --basis with one of {', '.join(BASES)}.{hint}"
            )
        if contradicts(misses, basis):
            raise AmbiguousError(
                f"{source}: the analysis with column {header!r} does not sum to 100 as "
                f"{basis}, but does as {shown}. Correct --basis, or give each column's own, as in "
                f"--column '{header}={name}:{bases_shown(misses)[0]}'."
            )
        return Traced(basis, consulting(*self._unstated(parts).values()))

    def _unstated(self, parts: tuple[str, ...]) -> dict[str, int]:
        """The columns of an analysis that state no basis, or none unless all of `parts` are among them."""
        found = {
            label.quantity or "": index
            for index, label in self.columns.labels.items()
            if label.basis is None and label.quantity in (*parts, "ash", "moisture")
        }
        return found if {*parts} <= {*found} else {}

    def _misses(self, parts: tuple[str, ...]) -> dict[str, float]:
        """How the analysis closes, judged by the first rows of the columns that state no basis."""
        values = {name: self._values(at).value[:_ROWS_ENOUGH] for name, at in self._unstated(parts).items()}
        if not values:
            return {}
        combustible = np.sum([values[part] for part in parts], axis=0)
        h_includes_moisture = self.columns.options.h_includes_moisture
        water_in_parts = parts == ULTIMATE and h_includes_moisture is not False
        if water_in_parts and h_includes_moisture is None:
            # A dry analysis sums as one with water in H and O does. The proximate analysis tells them apart.
            water_in_parts = not contradicts(self._misses(PROXIMATE), "ar")
        return misses_by_basis(combustible, values, water_in_parts)

    def _require_agreement(self, first: int, second: int, ours: Floats, theirs: Floats) -> None:
        """Two columns for one thing are harmless while they agree, as those in two units do."""
        both = np.isfinite(ours + theirs)
        differ = both & ~np.isclose(ours, theirs, rtol=0.005, atol=0.005)
        if differ.sum() > 0.1 * both.sum():
            sheet = self.columns.sheet
            one, other = sheet.headers[first], sheet.headers[second]
            remedy = "Rename one." if one == other else f"Leave one out, as in --column '{other}=ignore'."
            raise AmbiguousError(
                f"{sheet.source}: columns {one!r} and {other!r} both read as "
                f"{self.columns.labels[first].quantity}, and differ in row "
                f"{sheet.row_numbers[differ][0]}. {remedy}"
            )


def _split_by_row(name: str, column: Traced[Floats], row_bases: RowBases) -> ByBasis:
    split: dict[str, Floats] = {}
    for row_basis, rows in row_bases.value.items():
        own = "ar" if name == "moisture" and row_basis not in MOIST_BASES else row_basis
        if (name, own) != ("ash", "daf"):
            split[own] = np.where(rows, column.value, split.get(own, np.nan))
    return {basis: Traced(values, column.trace | row_bases.trace) for basis, values in split.items()}
