"""What mass closure shows about a table: its basis, and whether its H and O count the moisture."""

from collections.abc import Mapping

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.closure import CLOSURE_TOLERANCE

_CLOSES = 0.5
_DOES_NOT_CLOSE = 1.5


def misses_by_basis(
    combustible: Floats, inert: Mapping[str, Floats], may_hold_water: bool
) -> dict[str, float]:
    """The median distance of an analysis from 100, on each basis that its ash and moisture allow."""
    totals = {"daf": combustible}
    if "ash" in inert:
        totals["dry"] = combustible + inert["ash"]
        if "moisture" in inert:
            totals["ar"] = totals["dry"] + inert["moisture"]
    distances = {basis: np.abs(total - 100) for basis, total in totals.items()}
    if "ar" in distances:
        if may_hold_water:
            distances["ar"] = np.fmin(distances["ar"], distances["dry"])
        distances["ad"] = distances["ar"]
    finite = {basis: distance[np.isfinite(distance)] for basis, distance in distances.items()}
    return {basis: float(np.median(finite[basis])) for basis in BASES if len(finite.get(basis, ()))}


def bases_shown(misses: Mapping[str, float]) -> list[str]:
    return [basis for basis, miss in misses.items() if miss <= _CLOSES]


def contradicts(misses: Mapping[str, float], basis: str) -> bool:
    return bool(bases_shown(misses)) and misses.get(basis, 0.0) > _DOES_NOT_CLOSE


def counts_moisture(total: Floats, moisture: Floats) -> Floats | None:
    """For each row, 1 if H and O count the moisture, 0 if not, and NaN if unknown; None if no row tells.

    `total` is C + H + N + O + S + ash, which is 100 if they do and 100 less the moisture if not.
    """
    miss_with, miss_without = np.abs(total - 100), np.abs(total + moisture - 100)
    miss = np.minimum(miss_with, miss_without)
    counted = miss_with < miss_without
    tells = miss < np.minimum(moisture / 3, CLOSURE_TOLERANCE)
    if not tells.any():
        # Rows that are dry, or impossible either way, come out the same whatever the answer.
        immaterial = (moisture < 0.05) | (miss > CLOSURE_TOLERANCE)
        return np.zeros(len(total)) if immaterial.any() and (immaterial | np.isnan(miss)).all() else None
    share = counted[tells].mean()
    if 0.1 < share < 0.9:
        return np.where(np.isnan(miss), np.nan, counted)
    # Against a clear majority, a typing error is likelier than another convention unless the sum is exact.
    beyond_doubt = (miss < 0.15) & (moisture > 3)
    return np.where(beyond_doubt, counted, share > 0.5).astype(np.float64)
