"""Each quantity of a sheet, on the bases that the sheet reports it on."""

from functools import cached_property

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES, inert_parts
from hhv_trainer.chemistry.quantities import PROXIMATE, QUANTITIES, ULTIMATE
from hhv_trainer.tables.analysis import closure_tests as evidence
from hhv_trainer.tables.analysis.match_columns import Reading, column_for, label_columns, read_column
from hhv_trainer.tables.analysis.row_bases import bases_by_row
from hhv_trainer.tables.cells.parse_header import BASIS_PHRASE, mentions
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.options import TableOptions


class Reported:
    """Columns are read only when asked for, so a doubt about one that nobody needs stops nothing."""

    def __init__(self, sheet: Sheet, options: TableOptions) -> None:
        self.sheet = sheet
        self.options = options
        self.labels = label_columns(sheet, options)
        # Keys only: a set that keeps its order.
        self.notes: dict[str, None] = {}
        self._readings: dict[int, Reading] = {}
        self._by_basis: dict[str, dict[str, Floats]] = {}
        self._bases_read: dict[int, list[str]] = {}
        # The quantities and bases that a result has come from.
        self.used: set[tuple[str | None, str]] = set()

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def columns_of(self, name: str) -> list[int]:
        return [index for index, label in self.labels.items() if label.quantity == name]

    def values(self, index: int) -> Floats:
        if index not in self._readings:
            self._readings[index] = read_column(self.sheet, index, self.labels[index], self.options)
        return self._readings[index].values

    def by_basis(self, name: str) -> dict[str, Floats]:
        """The values on each basis, with NaN in the rows that do not report it so."""
        if name not in self._by_basis:
            found: dict[str, Floats] = {}
            first: dict[str, int] = {}
            for index in self.columns_of(name):
                split = self._split(index)
                self._bases_read[index] = list(split)
                for basis, values in split.items():
                    if first.setdefault(basis, index) != index:
                        self._require_agreement(first[basis], index, found[basis], values)
                        values = np.where(np.isnan(found[basis]), values, found[basis])
                    found[basis] = values
            self._by_basis[name] = found
        return self._by_basis[name]

    def describe(self, names: list[str]) -> list[str]:
        """What was read for these quantities, in sentences."""
        groups: dict[str, list[str]] = {}
        halved = []
        for index, reading in sorted(self._readings.items()):
            name, header = self.labels[index].quantity, self.sheet.headers[index]
            used = [basis for basis in self._bases_read.get(index, ()) if (name, basis) in self.used]
            if name in names and (used or index not in self._bases_read):
                bases = " and ".join(BASES[basis] for basis in used)
                how = ", ".join(filter(None, [reading.unit, bases]))
                groups.setdefault(how, []).append(name if header == name else f"{name} from {header!r}")
                halved += [f"{reading.below_limit} in {header!r}"] * (reading.below_limit > 0)
        sentences = [f"Read {', '.join(columns)} ({how})." for how, columns in groups.items()]
        if halved:
            sentences.append(f"Values below a detection limit count as half of it: {', '.join(halved)}.")
        return [*sentences, *self.notes]

    @cached_property
    def default_basis(self) -> str | None:
        """The basis of columns that state none: the user's word, or else the file's."""
        if self.options.basis:
            return self.options.basis
        phrases = [phrase for title in self.sheet.titles for phrase in BASIS_PHRASE.findall(title)]
        stated = {mentions(phrase).basis for phrase in phrases} - {None}
        if len(stated) == 1:
            self.note(f"The title gives the basis: {phrases[0].strip()!r}.")
            return stated.pop()
        if all(column_for(self.sheet, name) is not None for name in ("standardash", "btumoistmmf")):
            self.note("These are the columns of the USGS COALQUAL export, which is as received.")
            return "ar"
        return None

    @cached_property
    def row_bases(self) -> dict[str, Bools]:
        """The rows on each basis, where the sheet gives each row's."""
        return bases_by_row(self.sheet, self.labels, self.default_basis)

    def _split(self, index: int) -> dict[str, Floats]:
        name, header = self.labels[index].quantity or "", self.sheet.headers[index]
        basis, values = self.labels[index].basis, self.values(index)
        if not np.isfinite(values).any():
            return (
                {basis or "ar": values}
                if name == "moisture"
                else {basis or self.default_basis or "dry": values}
            )
        if name == "moisture" and basis and basis not in MOIST_BASES:
            raise AmbiguousError(
                f"{self.sheet.source}: column {header!r} gives moisture on a dry basis. If it is a "
                f"share of the moist fuel all the same, give --column '{header}=moisture:ar'; if "
                "not, convert it."
            )
        if basis is None and self.row_bases:
            split: dict[str, Floats] = {}
            for row_basis, rows in self.row_bases.items():
                own = "ar" if name == "moisture" and row_basis not in MOIST_BASES else row_basis
                if (name, own) != ("ash", "daf"):
                    split[own] = np.where(rows, values, split.get(own, np.nan))
            return split
        basis = basis or (
            self._moisture_basis(header) if name == "moisture" else self._unstated_basis(name, header)
        )
        if (name, basis) == ("ash", "daf"):
            raise AmbiguousError(
                f"{self.sheet.source}: ash cannot be dry ash-free. "
                f"Give the basis of column {header!r}, as in --column '{header}=ash:dry'."
            )
        return {basis: values}

    def _moisture_basis(self, header: str) -> str:
        """A moisture that does not say which it is belongs with the analysis beside it."""
        scaling = [label for label in self.labels.values() if QUANTITIES[label.quantity or ""].scales]
        named = {self.labels[index].basis for index in self.columns_of("moisture")}
        beside = {label.basis or self.default_basis for label in scaling}
        moist = {basis for basis in MOIST_BASES if basis in beside - named}
        if len(moist) == 1:
            return moist.pop()
        if self.default_basis in moist:
            return self.default_basis
        if moist or "ar" in named:
            raise AmbiguousError(
                f"{self.sheet.source}: column {header!r} could be the total moisture or that of the "
                f"air-dried sample. Give --column '{header}=moisture:ar' or --column '{header}=moisture:ad'."
            )
        self.note(f"Column {header!r} is taken as the total moisture, as received.")
        return "ar"

    def _unstated_basis(self, name: str, header: str) -> str:
        basis = self.default_basis
        if basis and name not in (*ULTIMATE, *PROXIMATE):
            return basis
        misses = self._misses(PROXIMATE) if name in PROXIMATE else self._misses(ULTIMATE)
        shown = " or ".join(evidence.bases_shown(misses))
        if basis is None:
            hint = f" The analyses sum to 100 as {shown}." if shown else ""
            raise AmbiguousError(
                f"{self.sheet.source}: column {header!r} does not state its basis. "
                f"Give --basis with one of {', '.join(BASES)}.{hint}"
            )
        if evidence.contradicts(misses, basis):
            raise AmbiguousError(
                f"{self.sheet.source}: the analysis with column {header!r} does not sum to 100 as "
                f"{basis}, but does as {shown}. Correct --basis, or give each column's own, as in "
                f"--column '{header}={name}:{evidence.bases_shown(misses)[0]}'."
            )
        return basis

    def proximate_as_written(self) -> dict[str, Floats]:
        """The proximate analysis that states no basis, with those of its parts that make it sum to 100."""
        shown = evidence.bases_shown(self._misses(PROXIMATE))
        columns = self._unstated(PROXIMATE)
        return {name: columns[name] for name in (*PROXIMATE, *inert_parts(shown[0]))} if shown else {}

    def _unstated(self, parts: tuple[str, ...]) -> dict[str, Floats]:
        """The columns of an analysis that state no basis, or none unless all of `parts` are among them."""
        found = {
            label.quantity or "": index
            for index, label in self.labels.items()
            if label.basis is None and label.quantity in (*parts, "ash", "moisture")
        }
        return {name: self.values(index) for name, index in found.items()} if {*parts} <= {*found} else {}

    def _misses(self, parts: tuple[str, ...]) -> dict[str, float]:
        """How the analysis closes, judged by the first rows of the columns that state no basis."""
        values = {name: column[:10_000] for name, column in self._unstated(parts).items()}
        if not values:
            return {}
        combustible = np.sum([values[part] for part in parts], axis=0)
        water_in_parts = parts == ULTIMATE and self.options.h_includes_moisture is not False
        if water_in_parts and self.options.h_includes_moisture is None:
            # A dry analysis sums as one with water in H and O does. The proximate analysis tells them apart.
            water_in_parts = not evidence.contradicts(self._misses(PROXIMATE), "ar")
        return evidence.misses_by_basis(combustible, values, water_in_parts)

    def _require_agreement(self, first: int, second: int, ours: Floats, theirs: Floats) -> None:
        """Two columns for one thing are harmless while they agree, as those in two units do."""
        both = np.isfinite(ours + theirs)
        differ = both & ~np.isclose(ours, theirs, rtol=0.005, atol=0.005)
        if differ.sum() > 0.1 * both.sum():
            one, other = self.sheet.headers[first], self.sheet.headers[second]
            remedy = "Rename one." if one == other else f"Leave one out, as in --column '{other}=ignore'."
            raise AmbiguousError(
                f"{self.sheet.source}: columns {one!r} and {other!r} both read as "
                f"{self.labels[first].quantity}, and differ in row "
                f"{self.sheet.row_numbers[differ][0]}. {remedy}"
            )
