import shutil
from pathlib import Path

import click

from hhv_codegen.atomic_write import replacing
from hhv_host.build import build_firmware
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.device_options import APP, BOARD
from hhv_host.cli.shared.device_text import firmware_record, firmware_text
from hhv_host.cli.shared.export_options import ExportSettings, export_options
from hhv_trainer.tables.write_table import refuse_overwrite


@command
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--board", type=BOARD, required=True)
@click.option("--app", type=APP, default="serial", show_default=True)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="A file to keep a copy of the image in."
)
@export_options
def build(
    models: tuple[str, ...], board: str, app: str, output: Path | None, settings: ExportSettings
) -> Outcome:
    """Each MODEL is a model file, a model saved by XGBoost, or a built-in name."""
    if output:
        refuse_overwrite(output, *models, *filter(None, [settings.data]))
    firmware = build_firmware(settings.models(models), board, app, settings.options(board))
    if output:
        with replacing(output) as scratch:
            shutil.copy(firmware.image, scratch)
    image = output or firmware.image
    return Outcome(
        firmware_record(firmware) | {"image": str(image)}, f"Built {firmware_text(firmware)}\n{image}"
    )
