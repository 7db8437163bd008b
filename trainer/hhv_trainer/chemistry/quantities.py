"""The quantities that a table may hold, and the names that labs give them."""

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
    # Lower case, comma-separated. A name after a semicolon counts only where no column has a better one.
    aliases: str
    # Whether the value changes with the basis, in proportion to the dry matter.
    scales: bool = False


def _share(name: str, title: str, aliases: str, maximum: float = 100.0, scales: bool = True) -> Quantity:
    return Quantity(name, title, "wt%", (0.0, maximum), aliases, scales)


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        _share("C", "carbon", "c, carbon, kohlenstoff, carbone, carbono; total carbon, c total, tc"),
        # No fuel holds more hydrogen than methane does.
        _share("H", "hydrogen", "h, hydrogen, wasserstoff, hydrogene, hidrogeno; total hydrogen, h2", 25.2),
        _share("N", "nitrogen", "n, nitrogen, stickstoff, azote, nitrogeno; total nitrogen, n total, n2"),
        _share("O", "oxygen", "o, oxygen, sauerstoff, oxygene, oxigeno; o2, o calc, oxygen calculated"),
        _share(
            "S",
            "sulfur",
            "s, sulfur, sulphur, total sulfur, total sulphur, sulfur total, sulphur total, s total, total s, "
            "tot s, tot sulfur, tot sulphur, schwefel, soufre, azufre; ts, st",
        ),
        _share("ash", "ash", "ash, standard ash, ash yield, asche, aschegehalt, cendres, cenizas; a, ac"),
        _share(
            "moisture",
            "moisture",
            "moisture, moist, water, wassergehalt, feuchte, humidite, humedad; m, mc, h2o",
            scales=False,
        ),
        _share(
            "VM",
            "volatile matter",
            "vm, volatile matter, volatiles, volatile, vol matter, fluchtige bestandteile, "
            "matieres volatiles; v, vol",
        ),
        _share("FC", "fixed carbon", "fc, fixed carbon, fixed c, c fix, carbone fixe, carbono fijo"),
        _share("air_dry_loss", "air-dry loss", "adl, air dry loss, air drying loss", scales=False),
        Quantity(
            "HHV",
            "higher heating value",
            "MJ/kg",
            (0.0, 56.0),
            "hhv, gcv, higher heating, high heating, gross heating, gross calorific, gross cv, "
            "calorific gross, higher calorific, gross heat of combustion, gross energy, qgr, qgr v, "
            "cv gross, heating gross, brennwert, pcs; cv, calorific, heating, heat of combustion, "
            "specific energy, energy",
            scales=True,
        ),
        Quantity("pressure", "pressure", "MPa", (0.0, 200.0), "pressure, equilibrium pressure; p"),
        Quantity("temperature", "temperature", "°C", (-273.15, 2000.0), "temperature, temp; t"),
        _share(
            "equilibrium_moisture",
            "equilibrium moisture",
            "equilibrium moisture, eq moisture; em",
            scales=False,
        ),
        Quantity("vitrinite", "vitrinite", "%", (0.0, 100.0), "vitrinite, vitrinite mmf"),
        Quantity(
            "reflectance",
            "vitrinite reflectance",
            "%",
            (0.0, 20.0),
            "reflectance, vitrinite reflectance; ro, ro max",
        ),
        Quantity(
            "adsorption",
            "adsorbed methane",
            "m3/t",
            (0.0, 500.0),
            "adsorption, adsorbed, adsorption amount, adsorbed amount, adsorbed methane, "
            "methane adsorption; uptake",
        ),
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
