"""The call behind `hhv build`. The name `hhv_host.build` is a module's."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from hhv_codegen.atomic_write import replacing
from hhv_host.api.export_keywords import ExportKeywords, ExportSettings, Models, listed
from hhv_host.apps import DEFAULT_APP
from hhv_host.build import Firmware, build_firmware
from hhv_trainer.tables.write_table import require_writable


def build_image(
    models: Models,
    *,
    board: str,
    app: str = DEFAULT_APP,
    output: str | Path | None = None,
    **export: Unpack[ExportKeywords],
) -> Firmware:
    """Build a firmware image. `output` is a file to keep a copy in, and then the result's `image`."""
    settings = ExportSettings(**export)
    if output:
        require_writable(output, *listed(models), settings.data)
    firmware = build_firmware(settings.open(models), board, app, settings.options())
    if not output:
        return firmware
    with replacing(Path(output)) as scratch:
        shutil.copy(firmware.image, scratch)
    return replace(firmware, image=Path(output))
