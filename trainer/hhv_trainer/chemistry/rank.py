"""Coal rank by the limits of ASTM D388, as USGS Circular 891 tabulates them, and the Parr formulas."""

import numpy as np
from numpy.typing import NDArray

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.units import ENERGY_UNITS

# Lower limits of dry, mineral-matter-free fixed carbon in wt%.
_BY_FIXED_CARBON = {
    "meta-anthracite": 98,
    "anthracite": 92,
    "semianthracite": 86,
    "low-volatile bituminous": 78,
    "medium-volatile bituminous": 69,
}
# Lower limits of moist, mineral-matter-free Btu/lb. Only an agglomeration test parts the fourth class.
_BY_HEATING_VALUE = {
    "high-volatile A bituminous": 14_000,
    "high-volatile B bituminous": 13_000,
    "high-volatile C bituminous": 11_500,
    "high-volatile C bituminous or subbituminous A": 10_500,
    "subbituminous B": 9_500,
    "subbituminous C": 8_300,
    "lignite A": 6_300,
    "lignite B": 0,
}


def parr(
    hhv: Floats, fixed_carbon: Floats, ash: Floats, sulfur: Floats, moisture: Floats
) -> tuple[Floats, Floats]:
    """Dry fixed carbon and moist Btu/lb, free of mineral matter, from a moist analysis in wt% and MJ/kg."""
    organic_and_water = 100 - 1.08 * ash - 0.55 * sulfur
    organic = np.where(organic_and_water > moisture, organic_and_water - moisture, np.nan)
    btu = hhv / ENERGY_UNITS["Btu/lb"]
    return 100 * (fixed_carbon - 0.15 * sulfur) / organic, 100 * (btu - 50 * sulfur) / (organic + moisture)


def astm_rank(
    hhv: Floats, fixed_carbon: Floats, ash: Floats, sulfur: Floats, moisture: Floats
) -> NDArray[np.object_]:
    """Each coal's rank, or "" where a value is missing. The moisture should include no surface water."""
    carbon, btu = parr(hhv, fixed_carbon, ash, sulfur, moisture)
    known = np.isfinite(carbon + btu)
    reached = [known & (carbon >= limit) for limit in _BY_FIXED_CARBON.values()]
    reached += [known & (btu >= limit) for limit in _BY_HEATING_VALUE.values()]
    names = np.array([*_BY_FIXED_CARBON, *_BY_HEATING_VALUE, ""], dtype=object)
    return np.asarray(names.take(np.select(reached, list(range(len(reached))), default=-1)))
