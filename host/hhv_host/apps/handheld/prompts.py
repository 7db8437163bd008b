"""What the meter asks for. It is worked out here, so that the firmware only looks it up."""

from dataclasses import dataclass

from hhv_codegen.model.model import Model
from hhv_trainer.chemistry.closure import rest_of_analysis

# In the order of handheld_models.h, which is that of the prompts and of a stored reading.
QUANTITIES = ("C", "H", "N", "O", "S", "ash", "VM", "FC", "moisture_ad", "moisture_ar")
# In the order of hhv_basis.h, each with what sets it apart from the dry fuel.
BALLAST = {"ar": {"moisture_ar"}, "ad": {"moisture_ad"}, "dry": set(), "daf": {"ash"}}


@dataclass(frozen=True)
class Prompts:
    required: frozenset[str]
    optional: frozenset[str]

    @property
    def asked(self) -> tuple[str, ...]:
        return tuple(name for name in QUANTITIES if name in self.required | self.optional)


def quantity_of(input_name: str, model_basis: str) -> str:
    """A model's moisture is the total moisture, unless the model is for air-dried fuel."""
    if input_name != "moisture":
        return input_name
    return "moisture_ad" if model_basis == "ad" else "moisture_ar"


def prompts_for(model: Model, basis: str) -> Prompts:
    """The prompts for an analysis on `basis`. What only the net or as-received values need is optional."""
    model_basis = model.target.basis
    required = {quantity_of(name, model_basis) for name in model.input_names}
    if basis != model_basis:
        required |= BALLAST[model_basis] | BALLAST[basis]
    elif basis != "daf":
        required |= BALLAST[basis]

    # On a moist basis the moisture is always required, and on the others it is no part of the sum.
    by_difference = {
        name for name in required & {"O", "FC"} if rest_of_analysis(name, required | {"moisture"}, basis)
    }
    optional = by_difference | BALLAST["ar"] | BALLAST[basis] | {"H"}
    if "O" not in required:
        optional.add("ash" if {"C", "H"} <= required else "O")
    required -= by_difference
    return Prompts(frozenset(required), frozenset(optional - required))
