"""What the meter asks for. It is worked out here, so that the firmware only looks it up."""

from dataclasses import dataclass

from hhv_codegen.model.model import Model
from hhv_host.apps.fuel_header import QUANTITIES, quantity_of
from hhv_trainer.chemistry.closure import rest_of_analysis

# What sets each basis apart from the dry fuel.
BALLAST = {"ar": {"moisture_ar"}, "ad": {"moisture_ad"}, "dry": set(), "daf": {"ash"}}


@dataclass(frozen=True)
class Prompts:
    required: frozenset[str]
    optional: frozenset[str]

    @property
    def asked(self) -> tuple[str, ...]:
        return tuple(name for name in QUANTITIES if name in self.required | self.optional)


def prompts_for(model: Model, basis: str) -> Prompts:
    """The prompts for an analysis on `basis`. What only the net or as-received values need is optional."""
    model_basis = model.target.basis
    required = {quantity for name in model.input_names if (quantity := quantity_of(name, model_basis))}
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
