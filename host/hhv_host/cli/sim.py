import contextlib
import signal
from typing import Any

import click

import hhv_host
from hhv_codegen.errors import ToolError
from hhv_host.apps import find_application
from hhv_host.cli.shared.command import command, print_json, say
from hhv_host.cli.shared.device_options import APP, BOARD
from hhv_host.cli.shared.export_options import export_options
from hhv_host.virtual import require_simulator


@command
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@click.option("--board", type=BOARD, default="uno", show_default=True)
@click.option("--app", type=APP, help="Start with this application loaded, and wired to its parts.")
@click.option("--part", "parts", multiple=True, metavar="COMMAND", help="Set up a part, as in 'eeprom FILE'.")
@export_options
def sim(board: str, app: str | None, as_json: bool, **keywords: Any) -> None:
    """The first line of output is its port. It runs until interrupted, and like a real Uno an AVR board resets
    when an unopened port is opened. With neither MODEL nor --app it starts blank, ready for `hhv flash`.
    """
    simulator = require_simulator(board)
    front_end = find_application(app).front_end if app and simulator.has_parts else None
    # A shell starts a background job with Ctrl-C ignored, and both signals should end this one tidily.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), hhv_host.sim(board=board, app=app, **keywords) as running:
        bus = running.ask("bus") if simulator.has_bus else None
        if as_json:
            print_json({"port": running.port, "board": board, "bus": bus})
        else:
            click.echo(running.port)
        if front_end and not as_json:
            front_end(running)
            return
        own_uart = f", and Modbus's own UART on {bus}" if bus else ""
        say(f"A virtual {board} is on {running.port}{own_uart}. Ctrl-C stops it.")
        running.wait()
        raise ToolError("The simulator stopped.")
