"""The units that labs report in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    """A value in this unit is `value * scale + offset` in the `standard` one."""

    name: str
    standard: str
    scale: float
    # A regular expression for its spellings, in lower case and with punctuation turned into spaces.
    pattern: str
    offset: float = 0.0


def _per(top: str, bottom: str) -> str:
    return f"{top} ?(?:/|per)? ?{bottom}(?: ?-1)?"


# Where one spelling contains another, the longer comes first.
UNITS = {
    unit.name: unit
    for unit in (
        Unit(
            "MJ/kg",
            "MJ/kg",
            1.0,
            "|".join([_per("mj", "kg"), _per("gj", "t(?:onne)?"), _per("kj", "g"), "mj"]),
        ),
        Unit("kJ/kg", "MJ/kg", 1e-3, "|".join([_per("k ?j", "kg"), _per("j", "g")])),
        Unit(
            "kcal/kg",
            "MJ/kg",
            4.1868e-3,
            "|".join(
                [_per("k ?[ck]al", "kg"), _per("[ck]al", "gr?"), "kcal", "[大千] 卡(?: / (?:kg|千 克))?"]
            ),
        ),
        Unit("Btu/lb", "MJ/kg", 2.326e-3, _per("btu", "lbm?") + "|btu"),
        Unit("kWh/kg", "MJ/kg", 3.6, "|".join([_per("kwh", "kg"), _per("mwh", "t")])),
        Unit("mg/kg", "wt%", 1e-4, _per("mg", "kg") + "|ppm"),
        Unit("fraction", "wt%", 100.0, "(?:mass |weight )?fraction|kg/kg|g/g"),
        Unit("g/kg", "wt%", 0.1, "|".join([_per("g", "kg"), _per("mg", "g")])),
        Unit(
            "wt%",
            "wt%",
            1.0,
            r"(?:(?:wt|w|ma|mass|weight|gew)[. -]*)?(?:%|per ?cent|pct)(?: ?\(?(?:w/w|m/m|p/p|b/b))?|wt",
        ),
        Unit("MPa", "MPa", 1.0, "mpa"),
        Unit("kPa", "MPa", 1e-3, "kpa"),
        Unit("bar", "MPa", 0.1, "bar"),
        Unit("psi", "MPa", 6.894757e-3, "psia?"),
        Unit("°C", "°C", 1.0, "(?:° ?|deg ?)?c|celsius"),
        Unit("°F", "°C", 5 / 9, "(?:° ?|deg ?)?f", offset=-160 / 9),
        Unit("K", "°C", 1.0, "k|kelvin", offset=-273.15),
        Unit("m3/t", "m3/t", 1.0, "|".join([_per("m3", "t"), _per("(?:cm3|cc|ml)", "g")])),
    )
}

ENERGY_UNITS = {unit.name: unit.scale for unit in UNITS.values() if unit.standard == "MJ/kg"}
