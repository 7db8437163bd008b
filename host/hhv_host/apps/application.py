"""What the host must know of a firmware application."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from hhv_codegen.model.model import Model
from hhv_host.apps.protocols import WireProtocol
from hhv_host.client import VirtualBoard


@dataclass(frozen=True, kw_only=True)
class Application:
    # `hhv_codegen.boards.APP_BYTES` has the flash that it takes, under this name.
    name: str
    # Folders of hhv_firmware that are compiled beside core/ and the board's port.
    folders: tuple[str, ...]
    protocol: WireProtocol
    # Further sources for these models, by file name. It refuses what cannot be run.
    generate: Callable[[Mapping[str, Model]], Mapping[str, str]] = lambda models: {}
    # What `hhv sim --app` runs when it is given no model.
    default_models: tuple[str, ...] = ("coal",)
    # A file of hhv_firmware/sim that implements parts.h, and the libraries that it needs.
    simulator_parts: str = "no_parts.c"
    simulator_libraries: tuple[str, ...] = ()
    # Shows those parts in the terminal until the user leaves.
    front_end: Callable[[VirtualBoard], None] | None = None
