"""The call behind `hhv offset`."""

from hhv_codegen.errors import InputError
from hhv_host.apps.handheld.offsets import Offset, check_offset, read_offsets, set_offset
from hhv_host.model_argument import can_open, meant_by, open_models
from hhv_host.open_handheld import open_handheld
from hhv_host.wire.ask_rows import find_model, tell_of_older_built_ins
from hhv_trainer.api.load import ModelArgument, load


def offset(
    model: ModelArgument | None = None, *, set: float | None = None, port: str | None = None
) -> list[Offset]:
    """A meter's site offset for `model`, or for each of its models, after `set` has replaced it.

    `model` is matched by its id, or else is the name that the meter shows. `set` is in MJ/kg on its basis.
    """
    if set is not None:
        check_offset(set)
        if not model:
            raise InputError("An offset belongs to one model. Name it: hhv offset MODEL --set VALUE.")
    models = open_models([model] if model and can_open(model) else [])
    with open_handheld(port, models) as device:
        held = None
        if model:
            meant = meant_by(model, {each.id for each in device.description.models})
            held = find_model(device.description, load(meant) if models else str(model))
        tell_of_older_built_ins([held] if held else device.description.models)
        if held and set is not None:
            set_offset(device, held, set)
        return [each for each in read_offsets(device) if not held or each.model == held.name]
