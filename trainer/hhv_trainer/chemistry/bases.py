"""The four bases that an analysis is reported on, following the formulas of ASTM D3180."""

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Floats

BASES = {"ar": "as received", "ad": "air-dried", "dry": "dry", "daf": "dry ash-free"}
# By their numbers in Modbus registers and in EEPROM, which never change.
BASIS_CODES = ("", "ar", "ad", "dry", "daf")
MOIST_BASES = ("ar", "ad")

HYDROGEN_IN_WATER = 0.1119
OXYGEN_IN_WATER = 0.8881
IN_WATER = {"H": HYDROGEN_IN_WATER, "O": OXYGEN_IN_WATER}


def dry_share(basis: str, moisture: ArrayLike = np.nan, dry_ash: ArrayLike = np.nan) -> Floats:
    """A value on `basis` over the same value dry. `moisture` is that basis's own: total, or air-dried.

    It is NaN where the moisture or the ash is impossible, or leaves no fuel.
    """
    if basis == "dry":
        return np.array(1.0)
    removed = np.asarray(dry_ash if basis == "daf" else moisture, dtype=np.float64)
    left = np.where((removed >= 0) & (removed < 100), 1 - removed / 100, np.nan)
    return 1 / left if basis == "daf" else left


def total_moisture(air_dry_loss: Floats, air_dried: Floats) -> Floats:
    return air_dry_loss + air_dried * (1 - air_dry_loss / 100)


def inert_parts(basis: str) -> tuple[str, ...]:
    """What an analysis on `basis` holds beside the combustible matter."""
    return {"daf": (), "dry": ("ash",)}.get(basis, ("ash", "moisture"))
