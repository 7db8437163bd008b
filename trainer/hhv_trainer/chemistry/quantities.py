"""The quantities that a table may hold. vocabulary.toml has the names that labs give them."""

import math
from dataclasses import dataclass

from hhv_codegen.model.model import Model, Range, Target
from hhv_trainer.chemistry.bases import BASES


@dataclass(frozen=True)
class Quantity:
    name: str
    title: str
    unit: str
    possible: Range
    # Whether the value changes with the basis, in proportion to the dry matter.
    scales: bool = False


def _share(name: str, title: str, maximum: float = 100.0, scales: bool = True) -> Quantity:
    return Quantity(name, title, "wt%", (0.0, maximum), scales)


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        _share("C", "carbon"),
        # No fuel holds more hydrogen than methane does.
        _share("H", "hydrogen", 25.2),
        _share("N", "nitrogen"),
        _share("O", "oxygen"),
        _share("S", "sulfur"),
        _share("Cl", "chlorine"),
        _share("ash", "ash"),
        _share("moisture", "moisture", scales=False),
        _share("dry_matter", "dry matter", scales=False),
        _share("VM", "volatile matter"),
        _share("FC", "fixed carbon"),
        _share("air_dry_loss", "air-dry loss", scales=False),
        Quantity("HHV", "higher heating value", "MJ/kg", (0.0, 56.0), scales=True),
        Quantity("pressure", "pressure", "MPa", (0.0, 200.0)),
        Quantity("temperature", "temperature", "°C", (-273.15, 2000.0)),
        _share("equilibrium_moisture", "equilibrium moisture", scales=False),
        Quantity("vitrinite", "vitrinite", "%", (0.0, 100.0)),
        Quantity("reflectance", "vitrinite reflectance", "%", (0.0, 20.0)),
        Quantity("adsorption", "adsorbed methane", "m3/t", (0.0, 500.0)),
    )
}

ULTIMATE = ("C", "H", "N", "O", "S")
PROXIMATE = ("VM", "FC")
COMPOSITION = (*ULTIMATE, "ash", "moisture", *PROXIMATE)
METHANE_INPUTS = (
    "pressure",
    "temperature",
    "ash",
    "moisture",
    "FC",
    "vitrinite",
    "reflectance",
    "equilibrium_moisture",
)


def possible_range(name: str) -> Range:
    return QUANTITIES[name].possible if name in QUANTITIES else (-math.inf, math.inf)


def is_heating_value(target: Target) -> bool:
    """Whether the target can be moved between bases and units."""
    return target.name == "HHV" and target.unit == "MJ/kg" and target.basis in BASES


def is_fuel_model(model: Model) -> bool:
    return is_heating_value(model.target) and not (model.outputs or model.classes)
