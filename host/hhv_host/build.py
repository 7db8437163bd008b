"""From models to a firmware image."""

import dataclasses
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from hhv_codegen.boards import Board, find_board
from hhv_codegen.compiler.choose_layout import Compiled, Options, compile_models
from hhv_codegen.errors import BudgetError, ToolError
from hhv_codegen.model.model import Model
from hhv_host.apps import find_application
from hhv_host.image_sources import c_names, firmware_sources, folder_sources, registry_bytes
from hhv_host.toolchain import platformio_project as pio
from hhv_host.toolchain.avr_stack import max_stack
from hhv_host.toolchain.board_builds import Target, find_target
from hhv_host.toolchain.run_and_cache import cached, mirror, run_tool, stamp

ELF = "firmware.elf"
# The CRC that ends an AVR image.
SEAL_BYTES = 2


@dataclass(frozen=True)
class Firmware:
    board: Board
    app: str
    compiled: list[Compiled]
    sources: Mapping[str, str] = dataclasses.field(repr=False)
    image: Path
    flash_bytes: int
    # Static RAM: the stack comes on top.
    ram_bytes: int
    # An upper limit. It is worked out for AVR, where RAM is short.
    stack_bytes: int | None

    @property
    def elf(self) -> Path:
        return self.image.with_name(ELF)


def compile_for_firmware(
    models: Mapping[str, Model], board: str, app: str, options: Options | None = None
) -> list[Compiled]:
    """The models, compiled to fit the board together beside the application."""
    application, named = find_application(app), c_names(models)
    application.generate(models)  # refuses what it cannot run, before the slow part
    options = dataclasses.replace(options or Options(), board=board, self_test=True)
    reserved = application.reserved_flash + find_board(board).framework_bytes + registry_bytes(named)
    try:
        return compile_models(named, options, reserved)
    except BudgetError as error:
        users_names = dict(zip(named, models, strict=True))
        raise BudgetError(
            re.sub(r"\w+", lambda word: users_names.get(word[0], word[0]), str(error))
        ) from error


def build_firmware(
    models: Mapping[str, Model], board: str = "uno", app: str = "serial", options: Options | None = None
) -> Firmware:
    """Build the image, or find it built."""
    hardware, target, application = find_board(board), find_target(board), find_application(app)
    compiled = compile_for_firmware(models, board, app, options)
    sources = firmware_sources(compiled, hardware, application) | folder_sources(target.port)
    image = build_image(sources, board, app)
    flash_bytes, ram_bytes = _sizes(image)
    stack_bytes = max_stack(image.with_name(ELF)) if hardware.architecture == "avr" else None
    for memory, needed, available in (
        ("flash", flash_bytes, hardware.flash_bytes),
        ("RAM with its stack", ram_bytes + (stack_bytes or 0), hardware.ram_bytes),
    ):
        if needed > available:
            raise BudgetError(
                f"The firmware needs {needed:,} bytes of {memory}, and the {board} has {available:,}. "
                "Use fewer or smaller models, --optimize size, or a larger board."
            )
    return Firmware(hardware, app, compiled, sources, image, flash_bytes, ram_bytes, stack_bytes)


def build_image(sources: Mapping[str, str], board: str, app: str) -> Path:
    """The image of these sources, in the cache."""
    target = find_target(board)

    def with_platformio(products: Path) -> None:
        with pio.project_for(board, app, sources) as project:
            built = project.build()
            for name in (target.image, ELF):
                shutil.copy(built / name, products)

    def with_compiler(products: Path) -> None:
        _compile(sources, target, products)

    if board == "native" and sys.platform == "win32":
        raise ToolError("The native board needs Linux or macOS. On Windows, build for a real board.")
    tools = stamp(shutil.which(target.compiler)) if target.compiler else pio.toolchain_stamp(target)
    recipe = [repr(target), tools, *(part for file in sorted(sources.items()) for part in file)]
    return cached("images", recipe, with_compiler if target.compiler else with_platformio) / target.image


def _compile(sources: Mapping[str, str], target: Target, products: Path) -> None:
    folder = products / "src"
    mirror(sources, folder)
    units = sorted(name for name in sources if name.endswith(".c"))
    command = (target.compiler, *target.flags, *units, "-lm", "-o", str(products / ELF))
    run_tool(*command, doing="Building the firmware", folder=folder)
    shutil.rmtree(folder)


def _sizes(image: Path) -> tuple[int, int]:
    """Bytes of flash and of static RAM."""
    with image.with_name(ELF).open("rb") as file:
        try:
            sections = [
                item for item in ELFFile(file).iter_sections() if item["sh_flags"] & SH_FLAGS.SHF_ALLOC
            ]
        except ELFError:  # the native board on macOS, which has no budget to keep
            return image.stat().st_size, 0
    flash = sum(item["sh_size"] for item in sections if item["sh_type"] != "SHT_NOBITS")
    ram = sum(item["sh_size"] for item in sections if item.name.endswith((".data", ".bss", ".noinit")))
    if image.suffix == ".bin":
        return image.stat().st_size, ram
    return flash + SEAL_BYTES * (image.suffix == ".hex"), ram
