"""What a board holds before it is flashed, and what the new firmware will make of that."""

import itertools
import json
from contextlib import closing
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from hhv_codegen.atomic_write import write_text
from hhv_codegen.errors import DeviceError
from hhv_host.apps import find_application
from hhv_host.apps.handheld.log import Reading, download_log
from hhv_host.apps.protocols import MODBUS, SERIAL
from hhv_host.boards import find_support
from hhv_host.build import Firmware
from hhv_host.client import Client, Description, DeviceModel, LineSettings
from hhv_host.image_sources import device_name
from hhv_host.modbus.client import ModbusClient
from hhv_host.serial_protocol.device import Device
from hhv_host.wire.serial_ports import PortError
from hhv_trainer.built_in import FORMER
from hhv_trainer.text.progress import tell

_METER, _CONTROLLER = "handheld", "modbus"


@dataclass(frozen=True)
class Holdings:
    description: Description
    readings: list[Reading] = field(default_factory=list)
    # A controller's, by the names of their registers.
    settings: dict[str, int] = field(default_factory=dict)

    @property
    def with_offsets(self) -> list[DeviceModel]:
        return [held for held in self.description.models if held.offset]


def prepare_board(firmware: Firmware, port: str, line: LineSettings) -> Holdings | None:
    """What the board holds, or None if no hhvkit firmware answers. A controller is made to remember its model."""
    patience = find_support(firmware.board.name).start_seconds
    likeliest = find_application(firmware.app).protocol
    for protocol in dict.fromkeys((likeliest, SERIAL, MODBUS)):
        try:
            client = protocol.connect(port, line if protocol.has_line_settings else LineSettings(), patience)
        except PortError:
            raise
        except DeviceError:  # silence, or firmware that only a new upload can mend
            continue
        with closing(client):
            return _holdings(client)
    tell("No hhvkit firmware answers, so the board is taken to be new.")
    return None


def _holdings(client: Client) -> Holdings:
    description = client.describe()
    if isinstance(client, ModbusClient):
        client.store_choice_of_model()
        return Holdings(description, settings=client.settings())
    if isinstance(client, Device) and description.app == _METER:
        return Holdings(description, readings=download_log(client).readings)
    return Holdings(description)


def foresee(before: Holdings, firmware: Firmware, serve_id: str | None) -> list[str]:
    """A sentence or two for each thing that the upload will cost or change."""
    was, names = before.description, {item.model.id: device_name(item) for item in firmware.compiled}
    notes = []
    if was.board != firmware.board.name and (before.with_offsets or before.readings or before.settings):
        notes.append(
            f"The board was flashed as a {was.board}, whose stored data a {firmware.board.name} may not find."
        )
    if firmware.app == _METER:
        notes += [_cleared(held, names) for held in before.with_offsets if held.id not in names]
    elif before.with_offsets or before.readings:
        notes.append(
            "The meter's readings and offsets stay in its memory, out of reach until it is a meter again. "
            "It then keeps the offsets of the models that it is given."
        )
    if was.served and firmware.app != _CONTROLLER:
        notes.append(
            f"The board is a controller, and with --app {firmware.app} it will no longer answer its PLC. "
            f"It keeps its settings until it is flashed with --app {_CONTROLLER} again."
        )
    elif was.served and (note := _new_service(was.served, names, serve_id)):
        notes.append(note)
    return notes


def lost_offsets(before: Holdings, after: Description) -> list[str]:
    """What could not be foreseen: release 0.1.0 may have been using an offset that it should have forgotten."""
    now = {held.id: held.offset for held in after.models} if after.app == _METER else {}
    return [
        f"The meter no longer has the offset of {held.notes['offset']} for {held.name}: its memory shows that "
        "later settings replaced it, and were then overwritten. Set the right one with `hhv offset`."
        for held in before.with_offsets
        if now.get(held.id, held.offset) != held.offset
    ]


def _absence(held: DeviceModel, names: dict[str, str]) -> str:
    why = (
        f"the new image's {held.name} is another model"
        if held.name in names.values()
        else "the new image lacks it"
    )
    keep = f" To go back to that model, flash it as {held.id}." if held.id in FORMER else ""
    return f"{why}.{keep}"


def _cleared(held: DeviceModel, names: dict[str, str]) -> str:
    return (
        f"The offset of {held.notes['offset']} for {held.name} (id {held.id}) will be cleared, because "
        f"{_absence(held, names)} `hhv check` measures a new model's offset."
    )


def _new_service(served: DeviceModel, names: dict[str, str], serve_id: str | None) -> str | None:
    subject = f"The controller serves its PLC from {served.name} (id {served.id})"
    if serve_id not in (None, served.id):
        return f"{subject}, and will serve it from {names[serve_id]} (id {serve_id})."
    if served.id not in names:
        return (
            f"{subject}, and will give no number, because {_absence(served, names)} "
            "--serve NAME chooses one of the new models."
        )
    if (index := list(names).index(served.id)) != served.index:
        return (
            f"{subject}, and will go on doing so. It becomes model {index}, so a PLC that writes "
            f"{served.index} to holding register 105 must now write {index}."
        )
    return None


def save_copy(before: Holdings) -> Path:
    """A new file in the current folder."""
    was, now = before.description, datetime.now().astimezone()
    stem = f"hhv-{was.app}-{now:%Y%m%d-%H%M%S}"
    paths = (
        Path(f"{stem}{f'-{count}' if count > 1 else ''}.json").absolute() for count in itertools.count(1)
    )
    path = next(path for path in paths if not path.exists())
    copy = {
        "saved_at": now.isoformat(timespec="seconds"),
        "device": asdict(was),
        "offsets": {held.name: held.offset for held in before.with_offsets},
        "settings": before.settings,
        "readings": before.readings,
    }
    write_text(path, json.dumps(copy, indent=2) + "\n")
    return path
