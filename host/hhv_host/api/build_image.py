"""The call behind `hhv build`. The name `hhv_host.build` is a module's."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from intelhex import IntelHex, IntelHexError

from hhv_codegen.atomic_write import replacing
from hhv_codegen.compiler.recipe import FLOATING_POINT
from hhv_codegen.integer.layouts import LAYOUTS
from hhv_codegen.output_paths import require_output
from hhv_host.api.export_keywords import ExportKeywords, ExportSettings, Models, listed
from hhv_host.apps import DEFAULT_APP
from hhv_host.build import Firmware, build_firmware

# Every image holds its models' recipes as C strings.
_RECIPE = re.compile(rf"(({'|'.join(LAYOUTS)}),\d[-+\w.,]*|{FLOATING_POINT})\0".encode())


def build_image(
    models: Models,
    *,
    board: str,
    app: str = DEFAULT_APP,
    output: str | Path | None = None,
    force: bool = False,
    **export: Unpack[ExportKeywords],
) -> Firmware:
    """Build a firmware image. `output` is a file to keep a copy in, and then the result's `image`."""
    settings = ExportSettings(**export)
    if output:
        require_output(output, _not_an_image, *listed(models), settings.data, force=force)
    firmware = build_firmware(settings.open(models), board, app, settings.options())
    if not output:
        return firmware
    with replacing(Path(output)) as scratch:
        shutil.copy(firmware.image, scratch)
    return replace(firmware, image=Path(output))


def _not_an_image(path: Path) -> str | None:
    content = path.read_bytes()
    if content.startswith(b":"):
        with suppress(IntelHexError, ValueError):
            records = IntelHex(str(path))
            content = b"".join(records.gets(start, end - start) for start, end in records.segments())
    return None if _RECIPE.search(content) else "is not a firmware image of hhvkit's"
