"""PlatformIO for a bare ESP32-C3: no framework, the system's RISC-V compiler, and esptool."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from hhv_codegen.boards import Board
from hhv_codegen.errors import ToolError
from hhv_host.toolchain.platformio_project import PlatformIO, offline_environment
from hhv_host.toolchain.run_and_cache import FIRMWARE, Needs, mirror, stamp

_PLATFORM = FIRMWARE / "platform_esp32c3"


@dataclass(frozen=True, kw_only=True)
class BareEsp32C3(PlatformIO):
    # It has no stock platform to fall back on.
    platform: str = ""
    framework: str = ""
    board_id: str = "esp32c3"
    upload_baud: int = 460_800

    def needs(self) -> Needs:
        return {
            "riscv64-unknown-elf-gcc": "gcc-riscv64-unknown-elf",
            Path("/usr/lib/picolibc/riscv64-unknown-elf"): "picolibc-riscv64-unknown-elf",
        }

    def downloads(self) -> bool:
        return False

    def stamp(self) -> str:
        return super().stamp() + stamp(*sorted(_PLATFORM.glob("builder/*.*"))) + version("esptool")

    def environment(self, project: Path) -> dict[str, str]:
        return offline_environment(project)

    def build(self, board: Board, app: str, sources: Mapping[str, str], products: Path) -> None:
        if missing := self.missing():
            raise ToolError(
                f"The {board.name} needs these Debian or Ubuntu packages: {' '.join(missing)}. "
                "On another system, use --board esp32-c3."
            )
        super().build(board, app, sources, products)

    def write_platform(self, board: Board, folder: Path) -> None:
        shutil.copytree(_PLATFORM, folder, dirs_exist_ok=True)
        board_file = {
            "name": board.name,
            "vendor": "Espressif",
            "url": "https://www.espressif.com",
            "build": {"mcu": board.chip, "f_cpu": "40000000L"},
            "upload": {
                "speed": self.upload_baud,
                "maximum_size": board.flash_bytes,
                "maximum_ram_size": board.ram_bytes,
            },
        }
        mirror({f"{self.board_id}.json": json.dumps(board_file)}, folder / "boards")
