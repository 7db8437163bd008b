from contextlib import ExitStack

import click

from hhv_codegen.errors import InputError
from hhv_host.build import build_firmware
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.device_options import APP, BOARD, line_options
from hhv_host.cli.shared.device_text import firmware_record, firmware_text, verdict_line
from hhv_host.cli.shared.export_options import ExportSettings, export_options
from hhv_host.cli.shared.port_option import port_option
from hhv_host.client import LineSettings
from hhv_host.connect import SIMULATED
from hhv_host.serial_protocol.exchange import BAUD
from hhv_host.upload import upload, verify_firmware
from hhv_host.virtual import start_board
from hhv_host.wire.serial_ports import find_port

SHORT_VERIFICATION = 50


@command
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--board", type=BOARD, required=True)
@port_option()
@click.option("--app", type=APP, default="serial", show_default=True)
@line_options
@export_options
def flash(
    models: tuple[str, ...],
    board: str,
    port: str | None,
    app: str,
    line: LineSettings,
    settings: ExportSettings,
) -> Outcome:
    """Each MODEL is a model file, a model saved by XGBoost, or a built-in name.

    --baud, --parity and --address say how to reach a controller whose stored settings are not the defaults.
    """
    if app != "modbus" and line not in (LineSettings(), LineSettings(BAUD)):
        raise InputError(
            f"--baud, --parity and --address are for --app modbus. The others run at {BAUD} 8N1."
        )
    opened = settings.models(models)
    with ExitStack() as stack:
        port = stack.enter_context(start_board(board, app=app)).port if port == SIMULATED else find_port(port)
        say("Building...")
        firmware = build_firmware(opened, board, app, settings.options(board))
        say(f"Uploading to {port}...")
        upload(firmware, port)
        say("Verifying...")
        records = [result.record for result in verify_firmware(firmware, port, SHORT_VERIFICATION, line)]
    passed = all(record["passed"] for record in records)
    data = {"passed": passed, "port": port, **firmware_record(firmware), "verifications": records}
    return Outcome(
        data, "\n".join([f"Loaded {firmware_text(firmware)}", *map(verdict_line, records)]), passed
    )
