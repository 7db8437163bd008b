"""The C sources of a firmware image: the core, an application, the models and their registry."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from hhv_codegen.boards import Board
from hhv_codegen.c.jinja_environment import environment
from hhv_codegen.compiler.choose_layout import Compiled
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_host.apps.application import Application
from hhv_host.client import OWN
from hhv_host.toolchain.run_and_cache import FIRMWARE

# Keeps a model called "string" or "hhv" from clashing with a header or a function of the firmware.
C_PREFIX = "model_"
MAX_MODELS = 32
# The most inputs, outputs and classes of a model.
MAX_INPUTS = 255
MAX_NAME = 24
_MAX_TYPED_NAME = 32
_ROW_BYTES = 60  # of hhv_model on AVR, and its recipe
_INPUT_ROW_BYTES = 4
_OUTPUT_ROW_BYTES = 5
# What several outputs or classes add to the link's code on AVR, and to each model's row.
_PROTOCOL_2_BYTES, _PROTOCOL_2_ROW_BYTES = 1_200, 10
_REGISTRY_FILES = ("hhv_registry.c", "hhv_registry.h")


def c_name(name: str) -> str:
    """Lower case, because macros are upper case and some file systems fold it."""
    return C_PREFIX + ("_".join(re.findall("[a-z0-9]+", name.lower()))[:MAX_NAME].strip("_") or "unnamed")


def require_registrable(name: str, model: Model) -> None:
    classes = model.classes.labels if model.classes else ()
    for what, items in (("inputs", model.inputs), ("outputs", model.outputs), ("classes", classes)):
        if len(items) > MAX_INPUTS:
            raise InputError(
                f"{name} has {len(items)} {what}, and the firmware takes at most {MAX_INPUTS}. "
                "`hhv export` has no such limit, without --link."
            )


def c_names(models: Mapping[str, Model]) -> dict[str, Model]:
    """The models under their names in C, or a refusal if one image cannot hold them."""
    if not 1 <= len(models) <= MAX_MODELS:
        raise InputError(f"An image holds 1 to {MAX_MODELS} models, not {len(models)}.")
    named: dict[str, Model] = {}
    for name, model in models.items():
        require_registrable(name, model)
        stem = c_name(name)
        unique, copy = stem, 1
        while unique in named:
            copy += 1
            unique = f"{stem}_{copy}"
        named[unique] = model
    return named


def device_name(compiled: Compiled) -> str:
    """What a person types for this model in a serial monitor."""
    return (compiled.name.removeprefix(C_PREFIX) or compiled.name).replace("_", "-")[:_MAX_TYPED_NAME]


def registry_bytes(models: Mapping[str, Model]) -> int:
    """An upper limit on the flash that the registry takes on AVR."""
    texts = [text for name, model in models.items() for text in (name, model.target.unit, model.target.basis)]
    inputs = [item for model in models.values() for item in model.inputs]
    texts += [text for item in inputs for text in (item.name, item.unit)]
    tables = _ROW_BYTES * len(models) + _INPUT_ROW_BYTES * len(inputs)
    listed = [item for model in models.values() for item in (*_outputs(model), *_classes(model))]
    if listed:
        texts += [text for item in listed for text in item if isinstance(text, str)]
        tables += _PROTOCOL_2_BYTES + _PROTOCOL_2_ROW_BYTES * len(models) + _OUTPUT_ROW_BYTES * len(listed)
    return tables + sum(len(text.encode()) + 1 for text in set(texts))


def folder_sources(folders: Iterable[str]) -> dict[str, str]:
    return {
        path.name: path.read_text(encoding="utf-8")
        for folder in folders
        for path in sorted((FIRMWARE / folder).iterdir())
        if path.suffix in (".c", ".cpp", ".h")
    }


def model_sources(compiled: Sequence[Compiled], board: Board | None, app: str) -> dict[str, str]:
    """The generated files. Without a board, the build's flags must name it."""
    rows = [_registry_row(item) for item in compiled]
    texts = [text for row in rows for text in row.texts()]
    context = {
        "rows": rows,
        "texts": {text: f"text_{index}" for index, text in enumerate(dict.fromkeys(texts))},
        "board": board,
        "app": app,
        "own_app": OWN,
        "release": version("hhvkit"),
    }
    templates = environment("hhv_host")
    files = {name: templates.get_template(f"{name}.j2").render(context) for name in _REGISTRY_FILES}
    for item in compiled:
        files |= {f"{item.name}.c": item.source, f"{item.name}.h": item.header}
    return files


def firmware_sources(compiled: Sequence[Compiled], board: Board, application: Application) -> dict[str, str]:
    """Every file of the image but the board's port, by name. They are compiled in one folder."""
    return {
        **folder_sources(("core", *application.folders)),
        **model_sources(compiled, board, application.name),
        **application.generate({device_name(item): item.model for item in compiled}),
    }


def link_sources(compiled: Compiled) -> dict[str, str]:
    """What a library needs to answer the serial protocol in firmware of the user's own."""
    require_registrable(compiled.name, compiled.model)
    files = folder_sources(("core", "link", "ports/own_board"))
    del files["hhv_app.c"]  # the main loop is the user's
    generated = model_sources([compiled], None, OWN)
    return files | {name: generated[name] for name in _REGISTRY_FILES}


@dataclass(frozen=True)
class _RegistryRow:
    compiled: Compiled
    name: str
    unit: str
    basis: str
    inputs: list[tuple[str, str]]
    # Empty for a model that gives one number.
    outputs: list[tuple[str, str, int]]
    classes: list[tuple[str, int]]
    bound: float
    decimals: int

    def texts(self) -> list[str]:
        listed = itertools.chain(*self.inputs, *self.outputs, *self.classes)
        own = [self.name, self.unit, self.basis, self.compiled.recipe]
        return own + [text for text in listed if isinstance(text, str)]


def _registry_row(compiled: Compiled) -> _RegistryRow:
    model = compiled.model
    bound = np.float32(compiled.max_error)
    if float(bound) < compiled.max_error:
        bound = np.nextafter(bound, np.float32(np.inf))
    return _RegistryRow(
        compiled=compiled,
        name=device_name(compiled),
        unit=_one_line(model.target.unit),
        basis=_one_line(model.target.basis),
        inputs=[(_one_line(item.name), _one_line(item.unit)) for item in model.inputs],
        outputs=_outputs(model),
        classes=_classes(model),
        bound=float(bound),
        decimals=_decimals(model.tolerance),
    )


def _outputs(model: Model) -> list[tuple[str, str, int]]:
    if model.outputs:
        return [
            (_one_line(item.name), _one_line(item.unit), _decimals(item.tolerance)) for item in model.outputs
        ]
    lone = (_one_line(model.target.name), _one_line(model.target.unit), _decimals(model.tolerance))
    return [lone] if model.classes else []


def _classes(model: Model) -> list[tuple[str, int]]:
    classes = model.classes
    return list(zip(map(_one_line, classes.names), classes.codes, strict=True)) if classes else []


def _decimals(tolerance: float) -> int:
    return min(max(math.ceil(-math.log10(max(tolerance, 1e-45))), 0), 45)


def _one_line(text: str) -> str:
    """A line break in a column's name must not start a line of the device's description."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
