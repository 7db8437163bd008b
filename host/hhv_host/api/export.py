"""`export`: a model as C, with what a fuel model needs around it."""

from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Unpack

import numpy as np

from hhv_codegen.api import compile_export, write_export
from hhv_codegen.c.jinja_environment import environment
from hhv_codegen.compiler.compiled import Compiled
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.input_types import InputTypeName
from hhv_host.api.export_keywords import ExportKeywords, ExportSettings
from hhv_host.image_sources import link_sources
from hhv_host.model_argument import model_name
from hhv_trainer.api.load import ModelArgument
from hhv_trainer.chemistry.quantities import is_fuel_model


@dataclass(frozen=True)
class Export:
    # What `hhv_codegen.export` returns, with `max_error`, `flash_bytes`, `stack_bytes` and `twin`.
    compiled: Compiled
    files: list[Path]


@np.errstate(all="ignore")
def export(
    model: ModelArgument,
    output: str | Path,
    *,
    name: str | None = None,
    board: str | None = None,
    max_flash: int | None = None,
    input_type: InputTypeName = "float",
    library: bool = False,
    link: bool = False,
    force: bool = False,
    **keywords: Unpack[ExportKeywords],
) -> Export:
    """Write the model as C into the folder `output`, as `hhv_codegen.export` does.

    This call also knows of fuels: it opens whatever `hhv_trainer.load` does, and a fuel model's `library`
    includes the fuel arithmetic. `link` adds the device's side of the serial protocol to a library.
    """
    library = library or link
    # A link that was left behind would describe the earlier model.
    link = link or (library and Path(output, "src", "hhv_serve.c").is_file())
    if link and input_type != "float":
        raise InputError(
            "The serial protocol sends float inputs, so --input-type cannot go with --link, "
            "or into a library that has the link. The library's self-test checks a board."
        )
    settings = ExportSettings(**keywords)
    opened = settings.load(model, input_type)
    options = replace(
        settings.options(), board=board, self_test=library, max_flash=max_flash, input_type=input_type
    )
    compiled = compile_export(opened, name or model_name(model), options)
    extra_sources = _fuel_arithmetic() if library and is_fuel_model(opened) else {}
    sketches = {}
    if link:
        extra_sources |= link_sources(compiled)
        sketch = environment("hhv_host").get_template("link_example.ino.j2").render(name=compiled.name)
        sketches[f"{compiled.name}_link"] = sketch
    written = write_export(compiled, Path(output), library, extra_sources, sketches=sketches, force=force)
    return Export(compiled, written)


def _fuel_arithmetic() -> dict[str, str]:
    names = ("hhv_basis.c", "hhv_basis.h", "hhv_combustion.c", "hhv_combustion.h")
    return {name: (files("hhv_firmware") / "fuel" / name).read_text("utf-8") for name in names}
