"""The call behind `hhv flash`."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Unpack

from hhv_codegen.errors import InputError
from hhv_host.api.export_keywords import ExportKeywords, ExportSettings, Models
from hhv_host.apps import APPS_WITH_LINE_SETTINGS, DEFAULT_APP, find_application
from hhv_host.build import Firmware, build_firmware
from hhv_host.client import LineSettings, Parity
from hhv_host.connect import SIMULATED
from hhv_host.serial_protocol.exchange import BAUD
from hhv_host.upload import upload, verify_firmware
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
        }


def flash(
    models: Models,
    *,
    board: str,
    port: str | None = None,
    app: str = DEFAULT_APP,
    baud: int | None = None,
    parity: Parity | None = None,
    address: int | None = None,
    **export: Unpack[ExportKeywords],
) -> Flashed:
    """Build, upload and briefly verify. A board that fails its verification raises nothing: read `passed`.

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
    with ExitStack() as stack:
        port = stack.enter_context(start_board(board, app=app)).port if port == SIMULATED else find_port(port)
        tell("Building...")
        firmware = build_firmware(opened, board, app, settings.options())
        tell(f"Uploading to {port}...")
        upload(firmware, port)
        tell("Verifying...")
        return Flashed(port, firmware, verify_firmware(firmware, port, _VECTORS, line))
