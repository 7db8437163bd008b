"""The models that ship with the package: the fitted ones, the published correlations, and those of earlier releases."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import load_model
from hhv_trainer.chemistry.bases import MOIST_BASES
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.fuel_kinds import kind_of, with_differences

BUILT_INS = (
    "coal",
    "coal-daf",
    "coal-proximate",
    "coal-proximate-dry",
    "coal-moisture-ash",
    "solid-fuel",
    "biomass",
    "biomass-proximate",
)
# Devices and approvals still hold these. Each id has its release and its name.
FORMER = {
    "ce719534199077a5": ("0.1.0", "coal"),
    "a255166c28433f38": ("0.1.0", "coal-daf"),
    "57c813f778e7392e": ("0.1.0", "coal-proximate"),
    "583e632ef66162f4": ("0.1.0", "biomass"),
}
# From the smallest error on held-out sources to the largest. The correlations serve tables that lack an input.
BEST_FIRST = {
    "coal": (
        "coal",
        "coal-daf",
        "F1",
        "coal-proximate",
        "coal-moisture-ash",
        "friedl",
        "coal-proximate-dry",
    ),
    "biomass": ("solid-fuel", "biomass", "sheng-azevedo", "biomass-proximate"),
    "other": ("solid-fuel", "boie", "schuster", "friedl", "parikh"),
}


def is_built_in(name: object) -> bool:
    """Whether `load_built_in` opens it. A `Path` is always a file."""
    return isinstance(name, str) and (name in BUILT_INS or name in CORRELATIONS or bool(built_in_name(name)))


def built_in_path(name: str) -> Path:
    if name in FORMER:
        folder, name = FORMER[name]
    else:
        name = built_in_name(name) or name
        folder = "correlations" if name in CORRELATIONS else ""
    return Path(__file__).parent / folder / f"{name}.json"


def load_built_in(name: str) -> Model:
    """By its name or its id. One of an earlier release has only its id."""
    return load_model(built_in_path(name))


@cache
def _names_by_id() -> dict[str, str]:
    return {load_built_in(name).id: name for name in (*BUILT_INS, *CORRELATIONS)}


def built_in_name(model_id: str) -> str | None:
    """The name of the built-in that has this id, in this release or an earlier one."""
    if model_id in FORMER:
        return FORMER[model_id][1]
    return _names_by_id().get(model_id) if re.fullmatch("[0-9a-f]{16}", model_id) else None


def former_ids(name: str) -> list[str]:
    return [model_id for model_id, (_, former) in FORMER.items() if former == name]


def former_note(model_id: str) -> str | None:
    """What to tell the user of a device that holds a built-in of an earlier release."""
    if model_id not in FORMER:
        return None
    release, name = FORMER[model_id]
    return (
        f"The device's {name} is the built-in of hhvkit {release}, which opens as {model_id}. "
        f"The name {name} now means a newer model."
    )


def ranked_for(columns: Mapping[str, Floats], basis: str, fuel: str | None = None) -> list[str]:
    """The built-ins and correlations whose inputs these columns give, the best first.

    `fuel` is a key of `FUELS`. Without it the values tell the kind, and where they cannot, no model is offered.
    """
    columns = {name: values for name, values in columns.items() if np.isfinite(values).any()}
    fuel = fuel or kind_of(columns, basis)
    names = with_differences(columns, basis).keys()
    return [name for name in BEST_FIRST.get(fuel or "", ()) if _can_feed(load_built_in(name), names, basis)]


def _can_feed(model: Model, names: Collection[str], basis: str) -> bool:
    needs, own = set(model.input_names), model.target.basis
    if own != basis:
        # The moisture of an air-dried sample says nothing of the fuel as received.
        if {own, basis} == set(MOIST_BASES):
            return False
        needs |= {"ash" if item == "daf" else "moisture" for item in (own, basis) if item != "dry"}
    return needs <= set(names)
