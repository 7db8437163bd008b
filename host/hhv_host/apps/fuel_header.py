"""The one generated header of the applications that know fuels. No constant in it is written again in C."""

from collections.abc import Mapping

from hhv_codegen.c.jinja_environment import environment
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_trainer.chemistry.bases import BASIS_CODES, HYDROGEN_IN_WATER, OXYGEN_IN_WATER
from hhv_trainer.chemistry.closure import CLOSURE_TOLERANCE
from hhv_trainer.chemistry.quantities import is_fuel_model

# The order of the meter's prompts and of a stored reading, so it never changes.
QUANTITIES = ("C", "H", "N", "O", "S", "ash", "VM", "FC", "moisture_ad", "moisture_ar")
_HEADER = "hhv_fuel_models.h"


def quantity_of(input_name: str, model_basis: str) -> str | None:
    """A model's moisture is the total moisture, unless the model is for air-dried fuel."""
    if input_name == "moisture":
        return "moisture_ad" if model_basis == "ad" else "moisture_ar"
    return input_name if input_name in QUANTITIES and not input_name.startswith("moisture") else None


def fuel_header(models: Mapping[str, Model], own_part: str) -> dict[str, str]:
    """The header by its file name. `own_part` is the C that only this application needs."""
    for name, model in models.items():
        if model.classes or model.outputs:
            kind = "is a classifier" if model.classes else f"has {model.output_count} outputs"
            raise InputError(
                f"{name} {kind}, and the meter and the controller give one number. "
                "Use --app serial, or export the model into your own firmware."
            )
    width = max(len(model.inputs) for model in models.values())
    text = (
        environment("hhv_host.apps")
        .get_template(f"{_HEADER}.j2")
        .render(
            quantities=QUANTITIES,
            bases=BASIS_CODES,
            hydrogen_in_water=HYDROGEN_IN_WATER,
            oxygen_in_water=OXYGEN_IN_WATER,
            max_sum=100 + CLOSURE_TOLERANCE,
            rows=[_row(model, width) for model in models.values()],
            own_part=own_part,
        )
    )
    return {_HEADER: text}


def _row(model: Model, width: int) -> tuple[str, list[str | None]]:
    basis = model.target.basis if is_fuel_model(model) else ""
    quantities = [quantity_of(name, basis) for name in model.input_names] if basis else []
    return basis, quantities + [None] * (width - len(quantities))
