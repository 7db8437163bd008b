"""A virtual Uno, Nano or Mega: simavr running the real image behind the real bootloader."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from intelhex import IntelHex

from hhv_codegen.boards import Board
from hhv_host.apps.application import Application
from hhv_host.client import VirtualBoard
from hhv_host.image_sources import folder_sources
from hhv_host.simulators.base import Simulator
from hhv_host.simulators.control_channel import ControlledBoard
from hhv_host.toolchain.avr import ARDUINO_CORE
from hhv_host.toolchain.run_and_cache import FIRMWARE, Needs, cached, run_tool, stamp

SIMAVR_HEADERS = Path("/usr/include/simavr")
_UNITS = ("avr_board.c", "eeprom.c", "serial_port.c", "uart_wire.c")
_OPTIBOOT_FLAGS = (
    *("-mmcu=atmega328p", "-Os", "-fno-inline-small-functions", "-fno-split-wide-types", "-mrelax"),
    *("-ffunction-sections", "-nostartfiles", "-nostdlib"),
    *("-DF_CPU=16000000L", "-DLED_START_FLASHES=0", "-DBAUD_RATE=115200"),
    "-Wl,--section-start=.text=0x7e00,--section-start=.version=0x7ffe",
)


@dataclass(frozen=True, kw_only=True)
class Simavr(Simulator):
    has_parts: bool = True
    # A file of the Arduino core.
    bootloader: str
    bootloader_address: int

    def needs(self) -> Needs:
        return {"cc": "gcc", SIMAVR_HEADERS: "libsimavr-dev"}

    def start(
        self, board: Board, image: Path | None, application: Application, commands: Sequence[str]
    ) -> VirtualBoard:
        program = [_simulator(application), board.chip, self.bootloader_address, _bootloader(self.bootloader)]
        flash = IntelHex(str(image)).tobinstr() if image else b""
        return ControlledBoard([str(word) for word in program], flash, commands)


# Debian's ready-made Optiboot overruns its 512 bytes, so this one is built from source.
OPTIBOOT = Simavr(bootloader="optiboot/optiboot.c", bootloader_address=0x7E00)


def _simulator(application: Application) -> Path:
    units = [FIRMWARE / "sim" / name for name in (*_UNITS, application.simulator_parts)]
    flags = ["-std=gnu11", "-O2", "-Wall", f"-isystem{SIMAVR_HEADERS}", f"-isystem{SIMAVR_HEADERS}/parts"]
    libraries = [f"-l{name}" for name in (*application.simulator_libraries, "simavr")]

    def make(folder: Path) -> None:
        run_tool("cc", *flags, *units, *libraries, "-o", folder / "avr_board", doing="Building the simulator")

    recipe = [application.simulator_parts, stamp(SIMAVR_HEADERS), *folder_sources(["sim"]).values()]
    return cached("simulators", recipe, make) / "avr_board"


def _bootloader(name: str) -> Path:
    source = ARDUINO_CORE / "bootloaders" / name

    def make(folder: Path) -> None:
        image = source
        if source.suffix == ".c":
            program, image = folder / "bootloader.elf", folder / "bootloader.hex"
            doing = "Building the bootloader"
            run_tool("avr-gcc", *_OPTIBOOT_FLAGS, source, "-o", program, doing=doing)
            run_tool(
                "avr-objcopy", "-j", ".text", "-j", ".version", "-O", "ihex", program, image, doing=doing
            )
        IntelHex(str(image)).tobinfile(str(folder / "bootloader.bin"))

    return cached("bootloaders", [stamp(source, shutil.which("avr-gcc"))], make) / "bootloader.bin"
