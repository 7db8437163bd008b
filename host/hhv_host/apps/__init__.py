"""The firmware applications. Each is a module of this package that defines `APPLICATION`."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hhv_codegen.errors import InputError

if TYPE_CHECKING:
    from hhv_codegen.model.model import Model
    from hhv_host.client import Client, LineSettings
    from hhv_host.virtual import VirtualBoard

APPLICATIONS = ("serial", "handheld", "modbus")


@dataclass(frozen=True, kw_only=True)
class Application:
    name: str
    # Folders of hhv_firmware that are compiled beside core/ and the board's port.
    folders: tuple[str, ...]
    # What the image takes on AVR besides its models and their registry, with a little to spare.
    reserved_flash: int
    connect: Callable[[str, LineSettings], Client]
    # Further sources for these models, by file name. It refuses what cannot be run.
    generate: Callable[[Mapping[str, Model]], Mapping[str, str]] = lambda models: {}
    # What `hhv sim --app` runs when it is given no model.
    default_models: tuple[str, ...] = ("coal",)
    # A file of hhv_firmware/sim that implements parts.h, and the libraries that it needs.
    simulator_parts: str = "no_parts.c"
    simulator_libraries: tuple[str, ...] = ()
    # Shows those parts in the terminal until the user leaves.
    front_end: Callable[[VirtualBoard], None] | None = None


def find_application(name: str) -> Application:
    if name not in APPLICATIONS:
        raise InputError(f"There is no application {name!r}. The applications are {', '.join(APPLICATIONS)}.")
    application: Application = importlib.import_module(f"{__name__}.{name}").APPLICATION
    return application
