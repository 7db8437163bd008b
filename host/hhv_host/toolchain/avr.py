"""PlatformIO for the Arduino AVR boards: on the system's toolchain where there is one."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from hhv_codegen.boards import Board
from hhv_host.toolchain.avr_stack import max_stack
from hhv_host.toolchain.base import ELF
from hhv_host.toolchain.platformio_project import PlatformIO, offline_environment
from hhv_host.toolchain.run_and_cache import FIRMWARE, Needs, mirror, stamp

ARDUINO_CORE = Path("/usr/share/arduino/hardware/arduino/avr")
# The CRC that ends an image.
SEAL_BYTES = 2


@dataclass(frozen=True, kw_only=True)
class ArduinoAvr(PlatformIO):
    platform: str = "atmelavr@5.2.0"
    image: str = "firmware.hex"
    # The relocations tell avr_stack.py whose address is taken. They are no part of the image.
    flags: tuple[str, ...] = ("-Wl,--relax,--emit-relocs",)
    post_script: str = "seal.py"
    # The Arduino core's map of pins.
    variant: str
    # How avrdude talks to the bootloader.
    upload_protocol: str = "arduino"
    upload_baud: int = 115_200

    def needs(self) -> Needs:
        return {
            "avr-gcc": "gcc-avr",
            "avr-objcopy": "binutils-avr",
            "avrdude": "avrdude",
            ARDUINO_CORE: "arduino-core-avr",
            Path("/usr/lib/avr/include"): "avr-libc",
        }

    def downloads(self) -> bool:
        return bool(self.missing())

    def stamp(self) -> str:
        return super().stamp() + stamp(*sorted(FIRMWARE.glob("platform/**/*.py")))

    def environment(self, project: Path) -> dict[str, str]:
        if self.downloads():
            return super().environment(project)
        return {**offline_environment(project), "HHV_ARDUINO_CORE": str(ARDUINO_CORE)}

    def write_platform(self, board: Board, folder: Path) -> None:
        shutil.copytree(FIRMWARE / "platform", folder, dirs_exist_ok=True)
        board_file = {
            "name": board.name,
            "vendor": "Arduino",
            "url": "https://www.arduino.cc",
            "frameworks": ["arduino"],
            "build": {"mcu": board.chip, "f_cpu": "16000000L", "variant": self.variant},
            "upload": {
                "protocol": self.upload_protocol,
                "speed": self.upload_baud,
                "maximum_size": board.flash_bytes,
                "maximum_ram_size": board.ram_bytes,
            },
        }
        mirror({f"{self.board_id}.json": json.dumps(board_file)}, folder / "boards")

    def sizes(self, image: Path) -> tuple[int, int]:
        flash, ram = super().sizes(image)
        return flash + SEAL_BYTES, ram

    def stack_bytes(self, image: Path) -> int:
        return max_stack(image.with_name(ELF))
