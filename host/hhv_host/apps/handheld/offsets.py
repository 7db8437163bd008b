"""A meter's site offsets. Each is added to one model's answers, in MJ/kg on that model's basis."""

from dataclasses import dataclass

from hhv_codegen.errors import InputError
from hhv_host.client import DeviceModel
from hhv_host.serial_protocol.device import Device

MAX_OFFSET = 5.0


@dataclass(frozen=True)
class Offset:
    model: str
    model_id: str
    offset: float
    unit: str
    basis: str


def read_offsets(device: Device) -> list[Offset]:
    return [_offset_of(held) for held in device.describe().models]


def check_offset(offset: float) -> None:
    if not abs(offset) <= MAX_OFFSET:
        raise InputError(
            f"An offset is in MJ/kg and at most {MAX_OFFSET:g} either way, so {offset:g} is not one."
        )


def set_offset(device: Device, held: DeviceModel, offset: float) -> None:
    check_offset(offset)
    device.command(f"offset {held.name} {offset:.3f}")


def _offset_of(held: DeviceModel) -> Offset:
    _, unit, basis = held.notes["offset"].split()
    return Offset(held.name, held.id, held.offset, unit, basis)
