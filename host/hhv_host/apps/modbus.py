"""The fuel-feed controller: a Modbus RTU server."""

from collections.abc import Mapping

from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_host.apps.application import Application
from hhv_host.apps.fuel_header import fuel_header
from hhv_host.apps.protocols import MODBUS

MAX_INPUTS = 20


def _generate(models: Mapping[str, Model]) -> dict[str, str]:
    for name, model in models.items():
        if len(model.inputs) > MAX_INPUTS:
            raise InputError(
                f"{name} has {len(model.inputs)} inputs, and the Modbus map has room for {MAX_INPUTS}. "
                "Use --app serial, or export the model into your own firmware."
            )
    return fuel_header(models, f"#define MODBUS_MAX_INPUTS {MAX_INPUTS}\n")


APPLICATION = Application(
    name="modbus",
    folders=("fuel", "store", "apps/modbus"),
    protocol=MODBUS,
    generate=_generate,
)
