"""The call behind `hhv flash`."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

from hhv_codegen.errors import DeviceError, InputError
from hhv_host.api.export_keywords import ExportKeywords, ExportSettings, Models
from hhv_host.apps import APPS_WITH_LINE_SETTINGS, DEFAULT_APP, find_application
from hhv_host.build import Firmware, build_firmware
from hhv_host.client import Client, LineSettings, Parity
from hhv_host.connect import SIMULATED
from hhv_host.image_sources import device_name
from hhv_host.modbus.client import ModbusClient
from hhv_host.modbus.rtu import NoReplyError
from hhv_host.reflash import Holdings, foresee, lost_offsets, prepare_board, save_copy
from hhv_host.serial_protocol.exchange import BAUD
from hhv_host.upload import reconnect, upload, verify_models
from hhv_host.verification.record import Verification
from hhv_host.virtual import start_board
from hhv_host.wire.serial_ports import find_port
from hhv_trainer.text.progress import tell

_VECTORS = 50


@dataclass(frozen=True)
class Flashed:
    port: str
    firmware: Firmware
    # One for each model.
    verifications: list[Verification]
    # The name of the model that a controller serves its PLC from.
    serves: str | None = None
    # What the upload cost or changed of the board's stored data, and the file with a copy of that data.
    warnings: list[str] = field(default_factory=list)
    backup: Path | None = None

    @property
    def passed(self) -> bool:
        return all(item.passed for item in self.verifications)

    def summary(self) -> dict[str, Any]:
        verifications = [item.summary() for item in self.verifications]
        return {
            "passed": self.passed,
            "port": self.port,
            **self.firmware.summary(),
            "verifications": verifications,
            "serves": self.serves,
            "warnings": self.warnings,
            "backup": self.backup and str(self.backup),
        }


def flash(
    models: Models,
    *,
    board: str,
    port: str | None = None,
    app: str = DEFAULT_APP,
    serve: str | None = None,
    baud: int | None = None,
    parity: Parity | None = None,
    address: int | None = None,
    **export: Unpack[ExportKeywords],
) -> Flashed:
    """Build, upload and briefly verify. A board that fails its verification raises nothing: read `passed`.

    `serve` names the model that a controller is to serve its PLC from. By default that does not change.
    `baud`, `parity` and `address` say how to reach a controller whose stored settings are not the defaults.
    """
    line, settings = LineSettings(baud, parity, address), ExportSettings(**export)
    if not find_application(app).protocol.has_line_settings and line not in (
        LineSettings(),
        LineSettings(BAUD),
    ):
        raise InputError(
            f"--baud, --parity and --address are for --app {' or '.join(APPS_WITH_LINE_SETTINGS)}. "
            f"The others run at {BAUD} 8N1."
        )
    opened = settings.open(models)
    if serve is not None and app not in APPS_WITH_LINE_SETTINGS:
        raise InputError(f"--serve is for --app {' or '.join(APPS_WITH_LINE_SETTINGS)}.")
    with ExitStack() as stack:
        is_new = port == SIMULATED
        port = stack.enter_context(start_board(board, app=app)).port if is_new else find_port(port)
        tell("Building...")
        firmware = build_firmware(opened, board, app, settings.options())
        chosen = None if serve is None else _id_of(serve, list(opened), firmware)
        return _replace(None if is_new else prepare_board(firmware, port, line), firmware, port, line, chosen)


def _id_of(serve: str, given_names: list[str], firmware: Firmware) -> str:
    for name, item in zip(given_names, firmware.compiled, strict=True):
        if serve in (name, device_name(item), item.model.id) or Path(serve).stem == name:
            return item.model.id
    raise InputError(f"--serve is one of the models being flashed, {', '.join(given_names)}, not {serve!r}.")


def _replace(
    before: Holdings | None, firmware: Firmware, port: str, line: LineSettings, chosen: str | None
) -> Flashed:
    warnings = foresee(before, firmware, chosen) if before else []
    backup = _warn(before, warnings, None)
    tell(f"Uploading to {port}...")
    upload(firmware, port)
    tell("Verifying...")
    served = before.description.served if before else None
    served_id = chosen or (served.id if served else None)
    with closing(_reconnect(firmware, port, line)) as client:
        # The board remembers its choice, unless the new firmware keeps its settings elsewhere.
        ids = [item.model.id for item in firmware.compiled]
        if isinstance(client, ModbusClient) and served_id in ids:
            client.set("model", ids.index(served_id))
        after = client.describe()
        surprises = lost_offsets(before, after) if before else []
        backup = _warn(before, surprises, backup)
        verifications = verify_models(client, firmware, port, _VECTORS, served_id if after.served else None)
    serves = after.served.name if after.served else None
    return Flashed(port, firmware, verifications, serves, warnings + surprises, backup)


def _reconnect(firmware: Firmware, port: str, line: LineSettings) -> Client:
    try:
        return reconnect(firmware.app, port, line)
    except NoReplyError as error:
        raise DeviceError(
            f"The firmware is loaded but not verified, and may be giving its PLC no number. {error}"
        ) from error


def _warn(before: Holdings | None, warnings: list[str], backup: Path | None) -> Path | None:
    for warning in warnings:
        tell(warning)
    if before and warnings and not backup:
        backup = save_copy(before)
        tell(f"A copy of the board's settings, offsets and readings is in {backup}.")
    return backup
