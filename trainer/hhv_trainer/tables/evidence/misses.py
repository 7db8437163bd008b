"""How far a candidate reading is from what any fuel's analysis must satisfy."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.bases import IN_WATER, MOIST_BASES, dry_share, total_moisture
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.quantities import PROXIMATE, ULTIMATE
from hhv_trainer.tables.evidence.unknowns import Candidate, Exhibit

# Sugars have 40% of carbon, dry and ash-free, and no fuel has much less.
_LEAST_CARBON = 36.0
# For each part of carbon. Polyethylene has 0.168.
MAX_HYDROGEN = 0.19
# What the parts that a table does not report may leave of a sum.
_UNREPORTED = {"N": 0.5, "S": 0.3}
# The dry ash-free heating values of fuels, from coke to plastics, by their dry ash-free volatile matter.
_VOLATILES = (0, 15, 35, 45, 55, 70, 83, 86, 93)
_LOWEST_HEAT = (30, 29, 27, 25, 21, 17.5, 16.5, 16.5, 16.5)
_HIGHEST_HEAT = (36, 37.5, 37, 35.5, 33, 27, 25, 30, 47)
_INERT = ("ash", "moisture:ar", "moisture:ad", "air_dry_loss")


@dataclass(frozen=True)
class Miss:
    """In the median row: per cent for a sum, and the logarithm of a ratio for a heating value."""

    size: float = 0.0
    # False where a column is lacking, so that only a limit could be tested.
    is_whole: bool = False
    rows: int = 0
    # A heating value from a whole ultimate analysis, and not from a range.
    is_sharp: bool = False


def _miss(distances: Floats, is_whole: bool, is_sharp: bool = False) -> Miss:
    finite = np.sort(distances[np.isfinite(distances)])
    return (
        Miss(float(finite[(len(finite) - 1) // 2]), is_whole, len(finite), is_sharp)
        if len(finite)
        else Miss()
    )


class Misses:
    """Each test is computed once for the unknowns that it depends on."""

    def __init__(self, exhibit: Exhibit) -> None:
        self._exhibit = exhibit
        self._values: dict[tuple[str, str | None], Floats] = {}
        ultimate = (*ULTIMATE, "Cl", *_INERT)
        self.proximate = self._remembered(self._proximate, (*PROXIMATE, *_INERT))
        self.ultimate = self._remembered(self._ultimate, ultimate)
        self.carbon = self._remembered(self._carbon, ("C", "H", *_INERT))
        composition = ultimate if "C" in exhibit.witnesses else (*PROXIMATE, *_INERT)
        self.heat = self._remembered(self._heat, (*composition, "HHV"))

    def _remembered(
        self, test: Callable[[Candidate], Miss], names: Iterable[str]
    ) -> Callable[[Candidate], Miss]:
        exhibit = self._exhibit
        unknowns = {of[name] for name in names for of in (exhibit.basis_of, exhibit.unit_of) if name in of}
        if not unknowns:
            return lambda _: Miss()
        key = itemgetter(*unknowns, *filter(None, [exhibit.water]))
        known: dict[object, Miss] = {}

        def remembered(candidate: Candidate) -> Miss:
            values = key(candidate)
            if values not in known:
                with np.errstate(all="ignore"):
                    known[values] = test(candidate)
            return known[values]

        return remembered

    def _written(self, candidate: Candidate, name: str) -> Floats | None:
        exhibit = self._exhibit
        if name not in exhibit.witnesses:
            return None
        column = exhibit.written[exhibit.witnesses[name]]
        unit = candidate[exhibit.unit_of[name]] if name in exhibit.unit_of else column.unit
        if (name, unit) not in self._values:
            self._values[name, unit] = column.values(unit, exhibit.rows)
        return self._values[name, unit]

    def _basis(self, candidate: Candidate, name: str) -> str:
        return candidate[self._exhibit.basis_of[name]]

    def _moisture(self, candidate: Candidate, basis: str) -> Floats | None:
        if basis not in MOIST_BASES:
            return np.zeros(len(self._exhibit.rows))
        own = self._written(candidate, f"moisture:{basis}")
        if own is None and basis == "ar":
            loss, air_dried = (
                self._written(candidate, "air_dry_loss"),
                self._written(candidate, "moisture:ad"),
            )
            return None if loss is None or air_dried is None else total_moisture(loss, air_dried)
        return own

    def _share(self, candidate: Candidate, basis: str) -> Floats | None:
        part = self._on(candidate, "ash", "dry") if basis == "daf" else self._moisture(candidate, basis)
        return None if part is None else dry_share(basis, part, part)

    def _on(self, candidate: Candidate, name: str, basis: str) -> Floats | None:
        if (name, basis) == ("ash", "daf"):
            return np.zeros(len(self._exhibit.rows))
        values = self._written(candidate, name)
        if values is None or self._basis(candidate, name) == basis:
            return values
        old, new = self._share(candidate, self._basis(candidate, name)), self._share(candidate, basis)
        return None if old is None or new is None else values / old * new

    def _rest(self, candidate: Candidate, parts: dict[str, Floats], basis: str) -> tuple[Floats, bool]:
        """What the parts, the ash and the moisture leave of 100, and whether both of those are known."""
        inert = [self._on(candidate, "ash", basis), self._moisture(candidate, basis)]
        known = [part for part in inert if part is not None and np.isfinite(part).any()]
        return np.asarray(100 - sum([*parts.values(), *known])), len(known) == 2

    def _parts(self, candidate: Candidate, names: Iterable[str], basis: str) -> dict[str, Floats]:
        found = {name: self._on(candidate, name, basis) for name in names}
        return {
            name: np.where(np.isnan(values), 0.0, values) if name in ("N", "S", "Cl") else values
            for name, values in found.items()
            if values is not None
        }

    def _proximate(self, candidate: Candidate) -> Miss:
        lead = next((name for name in PROXIMATE if name in self._exhibit.witnesses), None)
        if lead is None:
            return Miss()
        basis = self._basis(candidate, lead)
        parts = self._parts(candidate, PROXIMATE, basis)
        rest, is_known = self._rest(candidate, parts, basis)
        if is_known and len(parts) == 2:
            return _miss(np.abs(rest), True)
        if self._moisture(candidate, basis) is None:
            # A moist analysis must leave room for its moisture.
            return _miss(np.where(rest < 0.3, 2 + np.abs(rest), 0 * rest), False)
        return _miss(np.maximum(-rest, 0), False)

    def _elements(self, candidate: Candidate) -> tuple[dict[str, Floats], Floats, Floats, bool]:
        """The elements on the carbon's basis, what they leave of 100, and the water that is in H and O."""
        basis, water = self._basis(candidate, "C"), self._exhibit.water
        parts = self._parts(candidate, ULTIMATE, basis)
        rest, is_known = self._rest(candidate, parts, basis)
        moisture, said = self._moisture(candidate, basis), candidate[water] if water else None
        if moisture is None or basis not in MOIST_BASES or said == "no":
            return parts, rest, np.zeros(len(rest)), is_known
        if said == "yes":
            return parts, rest + moisture, moisture, is_known
        holds = np.abs(rest + moisture) < np.abs(rest) if "O" in parts and is_known else rest < 0
        if "O" in parts:
            holds &= parts["O"] - IN_WATER["O"] * moisture > -0.5
        if "H" in parts:
            holds &= can_lose_water(parts["C"], parts["H"], moisture)
        counted = np.where(holds, moisture, 0.0)
        return parts, rest + counted, counted, is_known

    def _ultimate(self, candidate: Candidate) -> Miss:
        if "C" not in self._exhibit.witnesses:
            return Miss()
        parts, rest, water, is_known = self._elements(candidate)
        if not is_known or not {"H", "O"} <= {*parts}:
            return _miss(np.maximum(-rest, 0), False)
        moisture = self._moisture(candidate, self._basis(candidate, "C"))
        if water.any() and moisture is not None:
            # If all rows sum to 100 without their moisture, and some cannot have it in H and O, all are dry.
            closes = (np.abs(rest - water + moisture) < 1) & (moisture > 1.5)
            cannot = closes & (water == 0)
            if closes.mean() > 0.7 and cannot.mean() > 0.05:
                return Miss(float(np.median(moisture[cannot])), True, int(closes.sum()))
        # Oxygen by difference holds the chlorine at some labs, and not at others.
        chlorine = self._parts(candidate, ["Cl"], self._basis(candidate, "C")).get("Cl", 0.0)
        slack = sum(share for name, share in _UNREPORTED.items() if name not in parts)
        distances = [np.maximum(-left, np.maximum(left - slack, 0)) for left in (rest, rest - chlorine)]
        return _miss(np.minimum(*distances), True)

    def _carbon(self, candidate: Candidate) -> Miss:
        carbon = self._on(candidate, "C", "daf")
        if carbon is None:
            return Miss()
        lacking, hydrogen = _LEAST_CARBON - carbon, self._on(candidate, "H", "daf")
        if hydrogen is not None and self._basis(candidate, "C") not in MOIST_BASES:
            lacking = np.maximum(lacking, hydrogen / MAX_HYDROGEN - carbon)
        return _miss(np.maximum(lacking, 0), True)

    def _heat_range(self, candidate: Candidate) -> tuple[str, Floats, Floats, bool] | None:
        """A basis, the lowest and highest heating values on it, and whether a formula gave them."""
        if "C" in self._exhibit.witnesses:
            basis = self._basis(candidate, "C")
            parts, rest, water, is_known = self._elements(candidate)
            if "H" in parts and ("O" in parts or (is_known and basis not in MOIST_BASES)):
                parts = {"N": 0 * rest, "S": 0 * rest, "O": rest} | parts
                parts |= {name: parts[name] - share * water for name, share in IN_WATER.items()}
                ash = self._parts(candidate, ["ash"], basis).get("ash", 0.0)
                # Other formulas take nothing off for the ash, and do better on sludges.
                formula = CORRELATIONS["channiwala-parikh"].formula
                return basis, formula(**parts, ash=np.nan_to_num(ash)), formula(**parts, ash=0.0), True
            carbon = parts["C"]
            spare_hydrogen = np.maximum(parts.get("H", carbon / 7) - carbon / 9, 0)
            return basis, 0.37 * carbon, 0.43 * carbon + 1.5 * spare_hydrogen, False
        if "VM" not in self._exhibit.witnesses:
            return None
        basis = self._basis(candidate, "VM")
        parts = self._parts(candidate, PROXIMATE, basis)
        rest, is_known = self._rest(candidate, parts, basis)
        if "FC" not in parts and not is_known:
            return None
        combustible = (parts["VM"] + parts.get("FC", rest)) / 100
        low, high = (
            np.interp(parts["VM"] / combustible, _VOLATILES, heat) for heat in (_LOWEST_HEAT, _HIGHEST_HEAT)
        )
        # Only clean plastics reach the top. A waste with this much ash and water is mostly paper, food or sludge.
        high = np.where((combustible < 0.75) & (parts["VM"] > 60 * combustible), np.minimum(high, 33), high)
        return basis, low * combustible, high * combustible, False

    def pure_fuel(self, candidate: Candidate) -> Floats | None:
        """The dry ash-free carbon, the hydrogen unless it may hold the water's, and the water taken out of it."""
        carbon = self._on(candidate, "C", "daf")
        if carbon is None:
            return None
        parts, _, water, _ = self._elements(candidate)
        is_sure = "O" in parts or self._exhibit.water or self._basis(candidate, "C") not in MOIST_BASES
        hydrogen = parts["H"] - IN_WATER["H"] * water if "H" in parts and is_sure else np.nan
        return np.array([carbon, hydrogen * carbon / parts["C"], water])

    def is_proximate_of_coal(self, candidate: Candidate) -> bool:
        """Whether a coal's volatile matter is all that its heating value can be held to."""
        if "C" in self._exhibit.witnesses or (volatile := self._on(candidate, "VM", "daf")) is None:
            return False
        return bool(np.mean(volatile < 65) > 0.5)

    def heat_ratios(self, candidate: Candidate) -> Floats | None:
        """The logarithms of each heating value over the lowest and the highest that its composition allows."""
        if (found := self._heat_range(candidate)) is None:
            return None
        basis, low, high, _ = found
        heat = self._on(candidate, "HHV", basis)
        return None if heat is None else np.log([heat / low, heat / high])

    def _heat(self, candidate: Candidate) -> Miss:
        written = self._written(candidate, "HHV")
        if written is None or (found := self._heat_range(candidate)) is None:
            return Miss()
        basis, low, high, is_sharp = found
        heat = self._on(candidate, "HHV", basis)
        if heat is None:
            # Without the moisture or the ash, only the direction of the difference is known.
            is_drier = _DRYNESS[self._basis(candidate, "HHV")] > _DRYNESS[basis]
            low, high = (low, 2.5 * high) if is_drier else (low / 2.5, high)
        values = written if heat is None else heat
        return _miss(
            np.maximum(np.log(np.maximum(values / high, low / values)), 0), heat is not None, is_sharp
        )


_DRYNESS = {"ar": 0, "ad": 1, "dry": 2, "daf": 3}
# In the logarithm: a heating value that is out by more is in another unit or on another basis.
UNLIKE_SIZE = math.log(1.7)


def can_lose_water(carbon: Floats, hydrogen: Floats, moisture: Floats) -> np.ndarray:
    """Whether a fuel is left when the water's hydrogen is taken out. Only lean fuels have little, and they are dry."""
    return np.asarray(hydrogen - IN_WATER["H"] * moisture > np.where(moisture > 20, 0.046 * carbon, 0))
