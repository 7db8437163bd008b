"""The meter's part of the generated header."""

from collections.abc import Collection, Mapping

from hhv_codegen.c.jinja_environment import environment
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_host.apps.fuel_header import QUANTITIES, fuel_header
from hhv_host.apps.handheld.offsets import MAX_OFFSET
from hhv_host.apps.handheld.prompts import prompts_for
from hhv_trainer.chemistry.bases import BASIS_CODES
from hhv_trainer.chemistry.quantities import COMPOSITION, is_fuel_model

# The settings record has room for this many site offsets.
MAX_MODELS = 5
_FLOAT32_MAX = 3.4028234e38


def handheld_header(models: Mapping[str, Model]) -> dict[str, str]:
    _refuse_unfit(models)
    template = environment("hhv_host.apps.handheld").get_template("handheld_part.h.j2")
    rows = [_row(name, model) for name, model in models.items()]
    return fuel_header(models, template.render(rows=rows, max_models=MAX_MODELS, max_offset=MAX_OFFSET))


def _refuse_unfit(models: Mapping[str, Model]) -> None:
    if len(models) > MAX_MODELS:
        raise InputError(f"The handheld meter holds at most {MAX_MODELS} models, not {len(models)}.")
    names: dict[str, str] = {}
    for name, model in models.items():
        if not is_fuel_model(model):
            raise InputError(
                f"The handheld meter needs models of HHV in MJ/kg on a known basis, and {name} is not one. "
                "--app serial runs any model."
            )
        for item in model.inputs:
            if item.name not in COMPOSITION or item.unit != "wt%":
                raise InputError(
                    f"The handheld meter has no prompt for {name}'s input {item.name!r}. "
                    f"It asks for {', '.join(COMPOSITION)} in wt%."
                )
        if (first := names.setdefault(model.id, name)) != name:
            raise InputError(f"{first} and {name} are the same model. Leave one of them out.")


def _bits(quantities: Collection[str]) -> int:
    return sum(1 << QUANTITIES.index(name) for name in quantities)


def _row(name: str, model: Model) -> dict[str, object]:
    prompts = {basis: prompts_for(model, basis) for basis in BASIS_CODES[1:]}
    return {
        "name": name,
        "inputs": [
            (item.name, max(item.accepted[0], -_FLOAT32_MAX), min(item.accepted[1], _FLOAT32_MAX))
            for item in model.inputs
        ],
        "prompts": [(basis, _bits(each.asked), _bits(each.required)) for basis, each in prompts.items()],
    }
