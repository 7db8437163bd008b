"""A sheet's fuel analyses on whichever basis is asked for, with H and O free of moisture."""

from contextlib import suppress

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_trainer.chemistry import bases
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES
from hhv_trainer.chemistry.closure import rest_of_analysis
from hhv_trainer.chemistry.quantities import COMPOSITION, QUANTITIES, ULTIMATE
from hhv_trainer.tables.analysis.as_reported import Reported
from hhv_trainer.tables.analysis.closure_tests import counts_moisture
from hhv_trainer.tables.analysis.match_columns import column_for
from hhv_trainer.tables.cells.parse_numbers import AmbiguousError
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.options import TableOptions

_IN_WATER = {"H": bases.HYDROGEN_IN_WATER, "O": bases.OXYGEN_IN_WATER}
_MOISTURES = {"ar": "the total moisture", "ad": "the moisture of the air-dried sample"}
# Each conversion loses a little to rounding, and dry is one step from every other basis.
_PREFERENCE = ("dry", "ar", "ad", "daf")


class MissingColumnError(InputError):
    """The table lacks a quantity that is needed."""


class Analyses:
    def __init__(self, sheet: Sheet, options: TableOptions) -> None:
        self.sheet = sheet
        self.reported = Reported(sheet, options)
        # The moistures and the ash that conversions have relied on.
        self.converters: dict[str, Floats] = {}
        self._values: dict[tuple[str, str | None], Floats] = {}
        self._counted: dict[str, Floats] = {}

    def has(self, name: str) -> bool:
        return bool(self.reported.columns_of(name))

    def get(self, name: str, basis: str | None) -> Floats:
        """The quantity on `basis`, or as it stands where that is None. A row that lacks it has NaN."""
        if (name, basis) not in self._values:
            self._values[name, basis] = self._compute(name, basis)
        return self._values[name, basis]

    def find(self, name: str, basis: str | None) -> Floats | None:
        """The same for a quantity that one can do without: None unless the table gives it beyond doubt."""
        with suppress(MissingColumnError, AmbiguousError):
            return self.get(name, basis) if self.has(name) else None
        return None

    def share(self, basis: str) -> Floats:
        """Each row's value on `basis` over the same value dry."""
        if basis == "dry":
            return np.ones(len(self.sheet))
        if basis == "daf":
            self.converters["ash"] = self.get("ash", "dry")
            return bases.dry_share(basis, dry_ash=self.converters["ash"])
        self.converters["moisture"] = self.get("moisture", basis)
        return bases.dry_share(basis, self.converters["moisture"])

    def convert(self, values: Floats, source: str, target: str) -> Floats:
        return values if source == target else values / self.share(source) * self.share(target)

    def _missing(self, meaning: str, what: str) -> MissingColumnError:
        return MissingColumnError(
            f"{self.sheet.source} has no column for {what}. If it has one under another name, "
            f"give --column 'NAME={meaning}'. {self.sheet.listing()}"
        )

    def _compute(self, name: str, basis: str | None) -> Floats:
        if name == "moisture" and basis:
            return self._moisture(basis if basis in MOIST_BASES else "ar")
        if not self.has(name):
            return self._by_difference(name, basis)
        if basis is None or not QUANTITIES[name].scales:
            return self.reported.values(self.reported.columns_of(name)[0])
        reported = self.reported.by_basis(name)
        result = np.full(len(self.sheet), np.nan)
        obstacle = None
        for source in dict.fromkeys((basis, *_PREFERENCE)):
            gaps = np.isnan(result) & np.isfinite(reported.get(source, np.nan))
            if gaps.any():
                try:
                    result = np.where(
                        gaps, self.convert(self._without_water(name, source), source, basis), result
                    )
                    self.reported.used.add((name, source))
                except MissingColumnError as error:
                    obstacle = obstacle or MissingColumnError(
                        f"Converting {name} from {BASES[source]} to {BASES[basis]} needs another "
                        f"column: {error}"
                    )
        if obstacle and np.isnan(result).all():
            raise obstacle
        if obstacle and np.isnan(result).any():
            self.reported.note(
                f"Some rows lack the moisture or the ash that would put them on the {basis} basis."
            )
        return result

    def _moisture(self, basis: str) -> Floats:
        reported = self.reported.by_basis("moisture")
        values = reported.get(basis)
        self.reported.used.add(("moisture", basis))
        if basis == "ar" and "ad" in reported and self.has("air_dry_loss"):
            total = bases.total_moisture(self.get("air_dry_loss", None), reported["ad"])
            if values is None:
                self.reported.note(
                    "The total moisture comes from the air-dry loss and the air-dried moisture."
                )
            values = total if values is None else np.where(np.isnan(values), total, values)
        if values is None:
            raise self._missing(f"moisture:{basis}", _MOISTURES[basis])
        return values

    def _by_difference(self, name: str, basis: str | None) -> Floats:
        """Labs themselves take oxygen and fixed carbon by difference. Nothing else is made up so."""
        title = QUANTITIES[name].title
        if basis and name in ("O", "FC") and (rest := rest_of_analysis(name, COMPOSITION, basis)):
            lacking = [part for part in rest if not self.has(part)]
            if not lacking:
                difference = 100 - np.sum([self.get(part, basis) for part in rest], axis=0)
                self.reported.note(f"There is no column for {title}, so it is taken by difference.")
                return np.asarray(difference.round(10))
            if len(lacking) == 1:
                what = f"{QUANTITIES[lacking[0]].title}, nor for {title}, which would follow from it"
                raise self._missing(lacking[0], what)
        raise self._missing(name, title)

    def _without_water(self, name: str, basis: str) -> Floats:
        values = self.reported.by_basis(name)[basis]
        if name not in _IN_WATER or basis not in MOIST_BASES:
            return values
        if basis not in self._counted:
            self._counted[basis] = self._counts_moisture(basis)
        counted = self._counted[basis]
        if not counted.any():
            return values
        return values - np.where(counted == 0, 0.0, counted * _IN_WATER[name] * self.get("moisture", basis))

    def _counts_moisture(self, basis: str) -> Floats:
        """For each row, 1 if H and O count the moisture, 0 if not, and NaN if that is unknown."""
        index = column_for(self.sheet, "hincludesmoisture")
        if index is None:
            return self._counts_moisture_throughout(basis)
        answers = self.sheet.text(index).str.to_lowercase()
        counted = answers.replace_strict({"yes": 1.0, "no": 0.0}, default=np.nan).to_numpy()
        self.reported.note(f"Column {self.sheet.headers[index]!r} says whether H and O include the moisture.")
        if np.isnan(counted).any():
            with suppress(AmbiguousError):
                counted = np.where(np.isnan(counted), self._counts_moisture_throughout(basis), counted)
        return counted

    def _counts_moisture_throughout(self, basis: str) -> Floats:
        labels = [
            self.reported.labels[index] for name in _IN_WATER for index in self.reported.columns_of(name)
        ]
        stated = {label.includes_moisture for label in labels if label.basis in (basis, None)} - {None}
        answer = stated.pop() if len(stated) == 1 else self.reported.options.h_includes_moisture
        if answer is not None:
            self.reported.note(f"H and O are taken to {'include' if answer else 'exclude'} the moisture.")
            return np.full(len(self.sheet), float(answer))
        counted = self._closure_verdict(basis)
        rows = np.isfinite(self.reported.by_basis("H").get(basis, np.zeros(len(self.sheet))))
        if counted is None:
            index = (self.reported.columns_of("H") or self.reported.columns_of("O"))[0]
            raise AmbiguousError(
                f"{self.sheet.source}: mass closure cannot tell whether column {self.sheet.headers[index]!r} "
                "includes what is in the moisture. Give --h-includes-moisture yes or no."
            )
        including, excluding = (counted[rows] == 1).sum(), (counted[rows] == 0).sum()
        verdict = "include the moisture, which is taken out" if including else "exclude the moisture"
        if including and excluding:
            verdict = (
                f"include the moisture in {including} rows, where it is taken out, and exclude it in "
                f"{excluding}"
            )
        self.reported.note(f"Mass closure shows that H and O {BASES[basis]} {verdict}.")
        return counted

    def _closure_verdict(self, basis: str) -> Floats | None:
        moisture = self.find("moisture", basis)
        parts = [
            self.reported.by_basis(name).get(basis) if name in _IN_WATER else self.find(name, basis)
            for name in (*ULTIMATE, "ash")
        ]
        if moisture is not None:
            # Biomass often has no sulfur reported, and a moisture this large tells the two apart without it.
            sulfur = parts[ULTIMATE.index("S")]
            sulfur = np.full(len(moisture), np.nan) if sulfur is None else sulfur
            parts[ULTIMATE.index("S")] = np.where(np.isnan(sulfur) & (moisture > 10), 0.0, sulfur)
        known = [part for part in parts if part is not None]
        total = np.sum(known, axis=0) if len(known) == len(parts) else np.full(len(self.sheet), np.nan)
        # With no moisture column, a sum well short of 100 still shows that the water is not in it.
        return counts_moisture(
            total, np.where(total < 99, 100 - total, np.nan) if moisture is None else moisture
        )
