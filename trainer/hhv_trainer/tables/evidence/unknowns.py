"""What has to be decided about a table, what has been said of each, and the values that it could take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer.chemistry.bases import BASES, MOIST_BASES
from hhv_trainer.chemistry.quantities import PROXIMATE, QUANTITIES, ULTIMATE
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.cells.parse_header import GIVEN
from hhv_trainer.tables.evidence.plausible_sizes import PERCENT, likely_units
from hhv_trainer.tables.evidence.units import USUAL_HEATING_VALUES, WrittenColumn
from hhv_trainer.tables.labels import LabelledColumns

Source = Literal["--column", "header", "row", "option", "title", "size"]
# A basis, and who says so.
Claim = tuple[str, Source]


@dataclass(frozen=True, eq=False)
class Unknown:
    kind: Literal["basis", "unit", "water"]
    # "ultimate", "proximate", or a quantity.
    subject: str
    columns: tuple[int, ...]
    values: tuple[str, ...]
    claimed: str | None = None
    source: Source | None = None
    # What the size of the numbers suggests, where no sum tells.
    likely: tuple[str, ...] = ()

    def defies(self, value: str) -> bool:
        return value != self.claimed if self.claimed else bool(self.likely) and value not in self.likely


# A value for each unknown.
Candidate = Mapping[Unknown, str]


@dataclass(frozen=True, eq=False)
class Exhibit:
    """The rows and columns that are weighed, and the unknowns that their reading depends on."""

    columns: LabelledColumns
    written: Mapping[int, WrittenColumn]
    rows: Ints
    # One column for each quantity. The moistures are "moisture:ar" and "moisture:ad".
    witnesses: Mapping[str, int]
    unknowns: tuple[Unknown, ...]
    basis_of: Mapping[str, Unknown]
    unit_of: Mapping[str, Unknown]
    water: Unknown | None


def plain_moisture_bases(columns: LabelledColumns, claims: Mapping[int, Claim]) -> list[str]:
    """A moisture that does not say which it is belongs with the moist analysis beside it, or is the total."""
    moistures = columns.holding("moisture")
    named = {claims[index][0] for index in moistures if index in claims}
    beside = {basis for index, (basis, _) in claims.items() if index not in moistures}
    moist = [basis for basis in MOIST_BASES if basis in beside - named]
    if columns.options.basis in moist:
        return [columns.options.basis or ""]
    return moist or ["ad" if "ar" in named or (columns.has("air_dry_loss") and not claims) else "ar"]


def exhibit(
    columns: LabelledColumns,
    written: Mapping[int, WrittenColumn],
    rows: Ints,
    claims: Mapping[int, Claim],
    heat: tuple[int, ...],
) -> Exhibit:
    """Of the heating values, only those in the columns `heat` are weighed."""
    samples = {index: column.bare[rows] for index, column in written.items()}
    witnesses = _witnesses(columns, written, rows, claims, heat)
    said = {basis for basis, _ in claims.values()}
    # With one moisture, air-dried is the same arithmetic as as received.
    possible = tuple(
        basis for basis in BASES if basis != "ad" or "moisture:ad" in witnesses or said & {*MOIST_BASES}
    )

    groups: dict[tuple[str, Claim | None], list[int]] = {}
    for index, label in columns.labels.items():
        name = label.quantity or ""
        is_twin = name in witnesses and claims.get(index) == claims.get(witnesses[name])
        is_weighed = index in heat if name == "HHV" else is_twin or index not in claims
        if QUANTITIES[name].scales and is_weighed and index in written:
            groups.setdefault((_subject(name, witnesses), claims.get(index)), []).append(index)
    bases = []
    for (subject, claim), indices in groups.items():
        values = tuple(basis for basis in possible if (subject, basis) != ("ash", "daf"))
        if claim and all(columns.labels[index].quantity in ("N", "S", "Cl") for index in indices):
            values = claim[:1]  # too small a part for any sum to tell
        bases.append(Unknown("basis", subject, tuple(indices), values, *(claim or (None, None))))

    units = [
        *_share_units(columns, written, samples, witnesses, rows),
        *_heat_unit(columns, written, samples, heat),
    ]
    water = _water(columns, witnesses)

    def by_witness(unknowns: list[Unknown]) -> dict[str, Unknown]:
        return {name: item for name, index in witnesses.items() for item in unknowns if index in item.columns}

    unknowns = (*bases, *units, *filter(None, [water]))
    return Exhibit(columns, written, rows, witnesses, unknowns, by_witness(bases), by_witness(units), water)


def _subject(name: str, witnesses: Mapping[str, int]) -> str:
    if name in PROXIMATE or (name in ("S", "Cl") and "C" not in witnesses):
        return "proximate"
    return "ultimate" if name in (*ULTIMATE, "Cl") else name


def _witnesses(
    columns: LabelledColumns,
    written: Mapping[int, WrittenColumn],
    rows: Ints,
    claims: Mapping[int, Claim],
    heat: tuple[int, ...],
) -> dict[str, int]:
    """Of a quantity's columns, the one that says least for itself, or else the dry one."""

    def rank(index: int) -> tuple[bool, bool]:
        return columns.labels[index].basis is not None, columns.labels[index].basis != "dry"

    found: dict[str, int] = {}
    for index in sorted(written, key=rank):
        name = written[index].quantity
        if (name == "HHV" and index not in heat) or not np.isfinite(written[index].values(None, rows)).any():
            continue
        if name == "moisture":
            bases = claims[index][:1] if index in claims else plain_moisture_bases(columns, claims)
            name = f"moisture:{bases[0]}" if len(bases) == 1 else "moisture"
        found.setdefault(name, index)
    return found


def _share_units(
    columns: LabelledColumns,
    written: Mapping[int, WrittenColumn],
    samples: Mapping[int, Floats],
    witnesses: Mapping[str, int],
    rows: Ints,
) -> Iterator[Unknown]:
    """Any column that stays within 1 may hold fractions. A % in its header does not say that it does not."""
    small = {
        index: values[np.isfinite(values)]
        for index, values in samples.items()
        if QUANTITIES[written[index].quantity].unit == "wt%"
        and written[index].unit in (None, PERCENT)
        and not (columns.labels[index].precedence == GIVEN and written[index].unit)
        and 0 < np.nanmax(values, initial=0) <= 1
    }
    if not small:
        return
    typical = {
        name: float(np.nanmedian(written[index].values(written[index].unit, rows)))
        for name, index in witnesses.items()
    }
    for index, (values, likely) in likely_units(columns, small, typical).items():
        yield Unknown("unit", written[index].quantity, (index,), values, likely=likely)


def _heat_unit(
    columns: LabelledColumns,
    written: Mapping[int, WrittenColumn],
    samples: Mapping[int, Floats],
    heat: tuple[int, ...],
) -> Iterator[Unknown]:
    positive = samples[heat[0]][samples[heat[0]] > 0] if heat else ()
    if not len(positive):
        return
    low, high = USUAL_HEATING_VALUES
    middle = float(np.sort(positive)[len(positive) // 2])
    values = tuple(unit for unit, scale in ENERGY_UNITS.items() if low <= middle * scale <= high)
    label, claimed = columns.labels[heat[0]], written[heat[0]].unit
    source: Source | None = "header" if label.unit else "option" if claimed else None
    if not claimed and "MJ/kg" in values:
        claimed, source = "MJ/kg", "size"
    if values or not claimed:
        yield Unknown("unit", "HHV", heat, values or tuple(ENERGY_UNITS), claimed, source)
    else:
        yield Unknown("unit", "HHV", heat, (claimed,), claimed, source)


def _water(columns: LabelledColumns, witnesses: Mapping[str, int]) -> Unknown | None:
    """Only where someone has said. Otherwise each row may do either, and `water.py` tells which."""
    indices = tuple(witnesses[name] for name in ("H", "O") if name in witnesses)
    stated = {columns.labels[index].includes_moisture for index in indices} - {None}
    source: Source = "header" if len(stated) == 1 else "option"
    answer = stated.pop() if len(stated) == 1 else columns.options.h_includes_moisture
    if answer is None or not indices or columns.sheet.first_called("hincludesmoisture") is not None:
        return None
    return Unknown("water", "H", indices, ("yes", "no"), "yes" if answer else "no", source)
