from pathlib import Path
from typing import Any

import click

import hhv_host
from hhv_host.apps import DEFAULT_APP
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.device_options import APP, BOARD
from hhv_host.cli.shared.device_text import firmware_text
from hhv_host.cli.shared.export_options import export_options
from hhv_host.cli.shared.force_option import force_option


@command
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--board", type=BOARD, required=True)
@click.option("--app", type=APP, default=DEFAULT_APP, show_default=True)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="A file to keep a copy of the image in."
)
@force_option
@export_options
def build(**keywords: Any) -> Outcome:
    """Each MODEL is a model file, another library's saved model, or a built-in name."""
    firmware = hhv_host.build_image(**keywords)
    return Outcome(firmware.summary(), f"Built {firmware_text(firmware)}\n{firmware.image}")
