import contextlib
import signal

import click

from hhv_codegen.errors import ToolError
from hhv_host.apps import find_application
from hhv_host.build import build_firmware
from hhv_host.cli.shared.command import command, print_json, say
from hhv_host.cli.shared.device_options import APP, BOARD
from hhv_host.cli.shared.export_options import ExportSettings, export_options
from hhv_host.virtual import require_simulator, start_board


@command
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@click.option("--board", type=BOARD, default="uno", show_default=True)
@click.option("--app", type=APP, help="Start with this application loaded, and wired to its parts.")
@click.option("--part", "parts", multiple=True, metavar="COMMAND", help="Set up a part, as in 'eeprom FILE'.")
@export_options
def sim(
    models: tuple[str, ...],
    board: str,
    app: str | None,
    parts: tuple[str, ...],
    settings: ExportSettings,
    as_json: bool,
) -> None:
    """The first line of output is its port. It runs until interrupted, and like a real board it resets when
    an unopened port is opened. With neither MODEL nor --app it starts blank, ready for `hhv flash`.
    """
    simulator = require_simulator(board)
    application = find_application(app or "serial")
    firmware = None
    if models or app:
        opened = settings.models(models or application.default_models)
        firmware = build_firmware(opened, board, application.name, settings.options(board))
    # A shell starts a background job with Ctrl-C ignored, and both signals should end this one tidily.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), start_board(board, firmware, parts) as running:
        if as_json:
            print_json({"port": running.port, "board": board})
        else:
            click.echo(running.port)
        if application.front_end and simulator.has_parts and not as_json:
            application.front_end(running)
            return
        say(f"A virtual {board} is on {running.port}. Ctrl-C stops it.")
        running.wait()
        raise ToolError("The simulator stopped.")
