"""A table's fuel analyses on whichever basis is asked for, with H and O free of moisture."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.bases import BASES, IN_WATER, MOIST_BASES, dry_share, inert_parts, total_moisture
from hhv_trainer.chemistry.closure import rest_of_analysis
from hhv_trainer.chemistry.quantities import COMPOSITION, QUANTITIES
from hhv_trainer.tables.analysis.reading import TableReading, settled
from hhv_trainer.tables.analysis.trace import NO_TRACE, Trace, Traced, joined, noted
from hhv_trainer.tables.cells.sheet import Sheet
from hhv_trainer.tables.labels import LabelledColumns
from hhv_trainer.tables.questions import AmbiguousError

_MOISTURES = {"ar": "the total moisture", "ad": "the moisture of the air-dried sample"}
# Each conversion loses a little to rounding, and dry is one step from every other basis.
_PREFERENCE = ("dry", "ar", "ad", "daf")


class MissingColumnError(InputError):
    """The table lacks a quantity that is needed."""


@dataclass(frozen=True, eq=False)
class Analyses:
    """Each answer depends on the reading and the question alone, and carries its own trace."""

    reading: TableReading
    # Only to save time: an answer is the same whether it is found here or computed.
    _answers: dict[tuple[str, str | None], Traced[Floats]] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def columns(self) -> LabelledColumns:
        return self.reading.columns

    @property
    def sheet(self) -> Sheet:
        return self.columns.sheet

    def get(self, name: str, basis: str | None) -> Traced[Floats]:
        """The quantity on `basis`, or as it stands where that is None. A row that lacks it has NaN."""
        if (name, basis) not in self._answers:
            if name == "moisture" and basis:
                answer = self._moisture(basis if basis in MOIST_BASES else "ar")
            elif not self.columns.has(name):
                answer = self._by_difference(name, basis)
            elif basis is None or not QUANTITIES[name].scales:
                answer = settled(self.reading.numbers[self.columns.holding(name)[0]]).values
            else:
                answer = self._converted(name, basis)
            self._answers[name, basis] = answer
        return self._answers[name, basis]

    def find(self, name: str, basis: str | None) -> Traced[Floats] | None:
        """The same for a quantity that one can do without: None unless the table gives it beyond doubt."""
        with suppress(MissingColumnError, AmbiguousError):
            return self.get(name, basis) if self.columns.has(name) else None
        return None

    def composition(self, basis: str, names: tuple[str, ...] = COMPOSITION) -> Traced[dict[str, Floats]]:
        """Those parts of the analyses that the table gives on `basis`."""
        absent = {"ash", "moisture"} - {*inert_parts(basis)}
        found = {name: part for name in names if name not in absent and (part := self.find(name, basis))}
        return Traced(
            {name: part.value for name, part in found.items()}, joined(part.trace for part in found.values())
        )

    def share(self, basis: str) -> Traced[Floats]:
        """Each row's value on `basis` over the same value dry."""
        if basis == "dry":
            return Traced(np.ones(len(self.sheet)))
        converter = ("ash", "dry") if basis == "daf" else ("moisture", basis)
        part = self.get(*converter)
        share = dry_share(basis, dry_ash=part.value) if basis == "daf" else dry_share(basis, part.value)
        return Traced(share, part.trace | Trace(converters=frozenset({converter})))

    def convert(self, values: Traced[Floats], source: str, target: str) -> Traced[Floats]:
        if source == target:
            return values
        old, new = self.share(source), self.share(target)
        return Traced(values.value / old.value * new.value, values.trace | old.trace | new.trace)

    def factor(self, source: str, target: str) -> Traced[Floats]:
        """Each row's value on `target` over the same value on `source`."""
        return self.convert(Traced(np.ones(len(self.sheet))), source, target)

    def _missing(self, meaning: str, what: str) -> MissingColumnError:
        # Renaming a column that is already read would only move the gap.
        unread = (index for index in range(len(self.sheet.columns)) if index not in self.columns.labels)
        has_spare = any(
            self.sheet.columns[index].head(20).cast(str).str.contains(r"^\W*\d").any() for index in unread
        )
        advice = f" If it has one under another name, give --column 'NAME={meaning}'." if has_spare else ""
        return MissingColumnError(
            f"{self.sheet.source} has no column for {what}.{advice} {self.sheet.listing()}"
        )

    def _converted(self, name: str, basis: str) -> Traced[Floats]:
        reported = self.reading.by_basis(name)
        result, trace = np.full(len(self.sheet), np.nan), NO_TRACE
        obstacle = None
        for source in dict.fromkeys((basis, *_PREFERENCE)):
            if source not in reported:
                continue
            gaps = np.isnan(result) & np.isfinite(reported[source].value)
            if not gaps.any():
                continue
            try:
                part = self.convert(self._without_water(name, source), source, basis)
            except MissingColumnError as error:
                obstacle = obstacle or MissingColumnError(
                    f"Converting {name} from {BASES[source]} to {BASES[basis]} needs another column: {error}"
                )
            else:
                result = part.value if gaps.all() else np.where(gaps, part.value, result)
                trace |= part.trace
        if obstacle and np.isnan(result).all():
            raise obstacle
        if obstacle and np.isnan(result).any():
            trace |= noted(
                f"Some rows lack the moisture or the ash that would put them on the {basis} basis."
            )
        return Traced(result, trace)

    def _moisture(self, basis: str) -> Traced[Floats]:
        reported = self.reading.by_basis("moisture")
        own = reported.get(basis)
        has_gaps = own is None or np.isnan(own.value).any()
        if has_gaps and basis == "ar" and "ad" in reported and self.columns.has("air_dry_loss"):
            loss, air_dried = self.get("air_dry_loss", None), reported["ad"]
            total, trace = total_moisture(loss.value, air_dried.value), loss.trace | air_dried.trace
            if own:
                return Traced(np.where(np.isnan(own.value), total, own.value), own.trace | trace)
            note = "The total moisture comes from the air-dry loss and the air-dried moisture."
            return Traced(total, trace | noted(note))
        if own is None:
            raise self._missing(f"moisture:{basis}", _MOISTURES[basis])
        return own

    def _by_difference(self, name: str, basis: str | None) -> Traced[Floats]:
        """Labs themselves take oxygen and fixed carbon by difference. Nothing else is made up so."""
        title = QUANTITIES[name].title
        if basis and name in ("O", "FC") and (rest := rest_of_analysis(name, COMPOSITION, basis)):
            lacking = [part for part in rest if not self.columns.has(part)]
            if not lacking:
                parts = [self.get(part, basis) for part in rest]
                if name == "O" and (chlorine := self.find("Cl", basis)):
                    parts.append(Traced(np.nan_to_num(chlorine.value), chlorine.trace))
                difference = 100 - np.sum([part.value for part in parts], axis=0)
                note = noted(f"There is no column for {title}, so it is taken by difference.")
                return Traced(np.asarray(difference.round(10)), joined(part.trace for part in parts) | note)
            if len(lacking) == 1:
                what = f"{QUANTITIES[lacking[0]].title}, nor for {title}, which would follow from it"
                raise self._missing(lacking[0], what)
        raise self._missing(name, title)

    def _without_water(self, name: str, basis: str) -> Traced[Floats]:
        column = self.reading.by_basis(name)[basis]
        if name not in IN_WATER or basis not in MOIST_BASES:
            return column
        counted = settled(self.reading.water[basis])
        if not counted.value.any():
            return Traced(column.value, column.trace | counted.trace)
        moisture = self.get("moisture", basis)
        in_water = np.where(counted.value == 0, 0.0, counted.value * IN_WATER[name] * moisture.value)
        return Traced(column.value - in_water, column.trace | counted.trace | moisture.trace)
