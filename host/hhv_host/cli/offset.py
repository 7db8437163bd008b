from dataclasses import asdict

import click

from hhv_codegen.errors import InputError
from hhv_host.apps.handheld.offsets import check_offset, read_offsets, set_offset
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.port_option import port_option
from hhv_host.model_argument import can_open, open_models
from hhv_host.open_handheld import open_handheld
from hhv_host.wire.ask_rows import find_model


@command
@click.argument("model", required=False)
@click.option(
    "--set", "value", type=float, help="The new offset, in MJ/kg on the model's basis. 0 clears it."
)
@port_option()
def offset(model: str | None, value: float | None, port: str | None) -> Outcome:
    """The meter adds the offset, which `hhv check` suggests, to what it shows and stores for MODEL.

    MODEL is a model file or a built-in name, which is matched by its id, or else the name that the meter shows.
    """
    if value is not None:
        check_offset(value)
        if model is None:
            raise InputError("An offset belongs to one model. Name it: hhv offset MODEL --set VALUE.")
    models = open_models([model] if model and can_open(model) else [])
    wanted = next(iter(models.values()), model)
    with open_handheld(port, models) as device:
        held = find_model(device.description, wanted) if wanted else None
        if held and value is not None:
            set_offset(device, held, value)
        offsets = [each for each in read_offsets(device) if not held or each.model == held.name]
    lines = [
        f"{each.model} ({each.model_id}): {each.offset:+.3f} {each.unit} {each.basis}" for each in offsets
    ]
    return Outcome({"offsets": [asdict(each) for each in offsets]}, "\n".join(lines))
