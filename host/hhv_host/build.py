"""From models to a firmware image."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hhv_codegen.boards import Board, find_board
from hhv_codegen.compiler.choose_layout import Compiled, Options, compile_models
from hhv_codegen.errors import BudgetError
from hhv_codegen.model.model import Model
from hhv_host.apps import DEFAULT_APP, find_application
from hhv_host.boards import find_support
from hhv_host.image_sources import c_names, device_name, firmware_sources, folder_sources, registry_bytes
from hhv_host.toolchain.base import ELF
from hhv_host.toolchain.run_and_cache import ImageTooLargeError, cached
from hhv_trainer.text.progress import tell


@dataclass(frozen=True)
class Firmware:
    board: Board
    app: str
    compiled: list[Compiled]
    sources: Mapping[str, str] = dataclasses.field(repr=False)
    image: Path
    elf: Path
    flash_bytes: int
    # Static RAM: the stack comes on top.
    ram_bytes: int
    # An upper limit. It is worked out for AVR, where RAM is short.
    stack_bytes: int | None

    def summary(self) -> dict[str, Any]:
        return {
            "board": self.board.name,
            "app": self.app,
            "image": str(self.image),
            "flash_bytes": self.flash_bytes,
            "ram_bytes": self.ram_bytes,
            "stack_bytes": self.stack_bytes,
            "models": {
                device_name(item): {
                    "model_id": item.model.id,
                    "program_id": item.program_id,
                    "max_error": item.max_error,
                    "flash_bytes": item.flash_bytes,
                }
                for item in self.compiled
            },
        }


def compile_for_firmware(
    models: Mapping[str, Model],
    board: str,
    app: str,
    options: Options | None = None,
    overflowed: Sequence[Compiled] = (),
) -> list[Compiled]:
    """The models, compiled to fit the board together beside the application."""
    application, named = find_application(app), c_names(models)
    application.generate(models)  # refuses what it cannot run, before the slow part
    options = dataclasses.replace(options or Options(), board=board, self_test=True)
    reserved = find_board(board).firmware_bytes(app, registry_bytes(named))
    try:
        return compile_models(named, options, reserved, overflowed)
    except BudgetError as error:
        users_names = dict(zip(named, models, strict=True))
        raise BudgetError(
            re.sub(r"\w+", lambda word: users_names.get(word[0], word[0]), str(error))
        ) from error


def build_firmware(
    models: Mapping[str, Model], board: str = "uno", app: str = DEFAULT_APP, options: Options | None = None
) -> Firmware:
    """Build the image, or find it built. Only the toolchain knows its size, so one that overflows steps down."""
    compiled: list[Compiled] = []
    while True:
        compiled = compile_for_firmware(models, board, app, options, overflowed=compiled)
        with suppress(ImageTooLargeError):
            return _link(compiled, board, app)
        tell("That overflows the flash. Trying a smaller layout...")


def _link(compiled: list[Compiled], board: str, app: str) -> Firmware:
    hardware, support, application = find_board(board), find_support(board), find_application(app)
    sources = firmware_sources(compiled, hardware, application) | folder_sources(support.hal_folders)
    image = image_of(sources, board, app)
    flash_bytes, ram_bytes = support.toolchain.sizes(image)
    if flash_bytes > hardware.flash_bytes:
        raise ImageTooLargeError
    stack_bytes = support.toolchain.stack_bytes(image)
    if (needed := ram_bytes + (stack_bytes or 0)) > hardware.ram_bytes:
        raise BudgetError(
            f"The firmware needs {needed:,} bytes of RAM with its stack, and the {board} has "
            f"{hardware.ram_bytes:,}. Use fewer or smaller models, --optimize size, or a larger board."
        )
    return Firmware(
        hardware, app, compiled, sources, image, image.with_name(ELF), flash_bytes, ram_bytes, stack_bytes
    )


def image_of(sources: Mapping[str, str], board: str, app: str) -> Path:
    """The image of these sources, in the cache."""
    hardware, toolchain = find_board(board), find_support(board).toolchain
    files = (part for file in sorted(sources.items()) for part in file)
    recipe = [repr(hardware), repr(toolchain), toolchain.stamp(), *files]
    folder = cached("images", recipe, lambda products: toolchain.build(hardware, app, sources, products))
    return folder / toolchain.image
