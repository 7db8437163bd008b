"""What the size of a column's numbers says: fraction or per cent."""

from collections.abc import Mapping

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.tables.labels import LabelledColumns

PERCENT, FRACTION = "wt%", "fraction"
_EITHER = (PERCENT, FRACTION)

Units = tuple[str, ...]


def likely_units(
    columns: LabelledColumns, small: Mapping[int, Floats], typical: Mapping[str, float]
) -> dict[int, tuple[Units, Units]]:
    """For columns that stay within 1: the units that a sum may choose from, and the likely ones if none does.

    `typical` has each quantity's median, with these columns as they stand.
    """
    names = {index: columns.labels[index].quantity or "" for index in small}
    # Every fuel has well over 1% of carbon, and of volatiles or fixed carbon.
    proximate = [name for name in ("VM", "FC") if name in typical]
    has_fractions = {
        "C": "C" in names.values(),
        "VM": bool(proximate) and {*proximate} <= {*names.values()} and typical.get("C", 0) < 80,
    }
    is_throughout = has_fractions["C"] or (has_fractions["VM"] and "C" not in typical)
    fuel = _kind_of_fuel(typical)
    is_plastic = typical.get("H", 0) > 8 or typical.get("VM", 0) > 70
    found: dict[int, tuple[Units, Units]] = {}
    for index, values in sorted(small.items(), key=lambda item: names[item[0]] != "moisture"):
        name, top = names[index], values.max()
        if name == "C" or (name in ("VM", "FC") and has_fractions["VM"]):
            found[index] = (FRACTION,), ()
        elif name in ("H", "N", "S", "Cl") and is_throughout:
            found[index] = (FRACTION if top < 0.2 else PERCENT,), ()
        elif is_throughout:
            found[index] = _EITHER, (FRACTION,)
        elif name in ("moisture", "air_dry_loss"):
            found[index] = _EITHER, _of_moisture(columns, index, values, fuel, is_plastic)
        elif name == "ash":
            beside = any(
                names[at] == "moisture" and likely == (FRACTION,) for at, (_, likely) in found.items()
            )
            found[index] = _EITHER, _of_ash(values, fuel, typical.get("C", 50.0), beside)
        elif name == "H" and top < 0.15:
            found[index] = _EITHER, _EITHER if fuel == "dry" else (FRACTION,)
        elif name in ("O", "VM", "FC"):
            is_major = name != "FC" and (fuel == "wet" or (fuel == "coal" and top < 0.5))
            found[index] = _EITHER, (FRACTION if is_major else PERCENT,)
        elif name in ("N", "S") and top < 0.07:
            # No coal has so little of either, though wood may.
            is_unlikely = fuel == "coal" or (name == "N" and top < 0.03 and fuel == "wet")
            found[index] = _EITHER, _EITHER if is_unlikely and name == "N" else (PERCENT,)
    return found


def _kind_of_fuel(typical: Mapping[str, float]) -> str | None:
    """Biomass and lignite are "wet" by nature, and coke, anthracite and plastics "dry"."""
    carbon, hydrogen = (typical.get(name, np.nan) for name in ("C", "H"))
    volatile, fixed = (typical.get(name, np.nan) for name in ("VM", "FC"))
    if carbon > 1:
        # With little carbon, much hydrogen is that of the water and no sign of a plastic.
        if carbon < 58 and not volatile < 40:
            return "wet"
        return "dry" if carbon > 80 or (hydrogen > 8 and carbon >= 58) else "coal"
    if volatile + fixed > 2:
        share = volatile / (volatile + fixed)
        return "dry" if not 0.15 < share < 0.92 else "wet" if share > 0.6 else "coal"
    return None


def _of_moisture(
    columns: LabelledColumns, index: int, values: Floats, fuel: str | None, is_plastic: bool
) -> Units:
    label, middle = columns.labels[index], np.median(values)
    if label.is_dry_matter:
        return (FRACTION,)
    # No lab reports a moisture to a thousandth of a per cent.
    is_fine = (np.abs(values - values.round(2)) > 1e-6).any()
    # The fraction would be a moisture that such a fuel never has.
    most = {"wet": 0.98, "coal": 0.65, "dry": 0.25, None: 0.98}[fuel]
    if middle > (min(most, 0.3) if label.basis == "ad" else most):
        return _EITHER if is_fine else (PERCENT,)
    # Wood from an oven may well have 0.5%, and a calcined coke or a plastic 0.05%.
    if fuel == "dry":
        return (FRACTION,) if is_fine and middle < 0.1 and not is_plastic else _EITHER
    return (FRACTION,) if fuel and (is_fine or (middle < 0.2 and label.unit is None)) else _EITHER


def _of_ash(values: Floats, fuel: str | None, carbon: float, beside_fractions: bool) -> Units:
    middle = np.median(values)
    if fuel == "dry":
        return _EITHER if beside_fractions or (middle < 0.2 and carbon > 80) else (PERCENT,)
    if middle < 0.1 and fuel:
        return (FRACTION,)
    if 100 - carbon < 100 * middle < 60 and (fuel == "coal" or beside_fractions):
        return _EITHER  # the carbon may be dry ash-free
    if 100 * middle + carbon > 100 or (fuel == "wet" and carbon > 45 and not beside_fractions):
        return (PERCENT,)  # clean wood
    return (FRACTION,) if beside_fractions and (fuel == "coal" or carbon < 45) else _EITHER
