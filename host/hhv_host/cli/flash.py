from typing import Any

import click

import hhv_host
from hhv_host.apps import DEFAULT_APP
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.device_options import APP, BOARD, line_options
from hhv_host.cli.shared.device_text import firmware_text, verdict_line
from hhv_host.cli.shared.export_options import export_options
from hhv_host.cli.shared.port_option import port_option
from hhv_host.image_sources import device_name


@command
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--board", type=BOARD, required=True)
@port_option()
@click.option("--app", type=APP, default=DEFAULT_APP, show_default=True)
@click.option(
    "--serve",
    metavar="NAME",
    help="The model to serve a controller's PLC from. Default: the same as before, or else the first.",
)
@line_options
@export_options
def flash(**keywords: Any) -> Outcome:
    """Each MODEL is a model file, another library's saved model, or a built-in name.

    Before it clears an offset or a setting of the board, it says so and saves a copy in the current folder.

    --baud, --parity and --address say how to reach a controller whose stored settings are not the defaults.
    """
    result = hhv_host.flash(**keywords)
    lines = [f"Loaded {firmware_text(result.firmware)}", *map(verdict_line, result.verifications)]
    lines += [remark for item in result.verifications for remark in item.remarks]
    # A retrained model may take its inputs in another order, which nothing on the bus would show.
    lines += [
        f"The controller serves its PLC from {result.serves}, and takes from holding register 0: "
        f"{', '.join(item.model.input_names)}{f' ({basis})' if (basis := item.model.target.basis) else ''}."
        for item in result.firmware.compiled
        if device_name(item) == result.serves
    ]
    return Outcome(result.summary(), "\n".join(lines), result.passed)
