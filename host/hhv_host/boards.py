"""How each board of `hhv_codegen.boards` is built, loaded and simulated. Adding one is adding a row.

A board without a row here takes exported C, but not the firmware.
"""

from dataclasses import dataclass
from pathlib import Path

from hhv_codegen.boards import find_board
from hhv_codegen.errors import InputError
from hhv_host.simulators.avr import OPTIBOOT, Simavr
from hhv_host.simulators.base import Simulator
from hhv_host.simulators.native_and_qemu import NativeProgram, Qemu
from hhv_host.simulators.start_esp32c3 import VirtualEsp32C3
from hhv_host.toolchain.avr import ArduinoAvr
from hhv_host.toolchain.base import Toolchain
from hhv_host.toolchain.compiler_call import CompilerCall
from hhv_host.toolchain.esp32c3 import BareEsp32C3
from hhv_host.toolchain.platformio_project import PlatformIO


@dataclass(frozen=True, kw_only=True)
class BoardSupport:
    # Folders of hhv_firmware that implement hhv_hal.h.
    hal_folders: tuple[str, ...] = ("ports/arduino",)
    toolchain: Toolchain
    simulator: Simulator | None = None
    # The longest from the opening of its port to the firmware's first answer, with the largest models.
    start_seconds: float = 3.0
    # What to try when no bootloader answers.
    upload_hint: str = "Disconnect whatever is wired to pins 0 and 1."


_ESPRESSIF32 = "espressif32@6.13.0"
_C3_UPLOAD_HINT = "Hold its BOOT button while you plug it in, and press RESET once the upload is done."

SUPPORT = {
    "uno": BoardSupport(toolchain=ArduinoAvr(board_id="uno", variant="standard"), simulator=OPTIBOOT),
    "nano": BoardSupport(
        toolchain=ArduinoAvr(board_id="nanoatmega328new", variant="eightanaloginputs"),
        simulator=OPTIBOOT,
        upload_hint="Many Nanos have the old bootloader: try --board nano-old.",
    ),
    "nano-old": BoardSupport(
        toolchain=ArduinoAvr(board_id="nanoatmega328", variant="eightanaloginputs", upload_baud=57_600),
        simulator=Simavr(bootloader="atmega/ATmegaBOOT_168_atmega328.hex", bootloader_address=0x7800),
        upload_hint="Newer Nanos need --board nano.",
    ),
    "mega": BoardSupport(
        toolchain=ArduinoAvr(board_id="megaatmega2560", variant="mega", upload_protocol="wiring"),
        start_seconds=5.0,
        simulator=Simavr(
            bootloader="stk500v2/stk500boot_v2_mega2560.hex", bootloader_address=0x3E000, has_bus=True
        ),
    ),
    "esp32": BoardSupport(
        toolchain=PlatformIO(platform=_ESPRESSIF32, board_id="esp32dev"),
        upload_hint="Hold its BOOT button as the upload starts.",
    ),
    "esp32-c3": BoardSupport(
        toolchain=PlatformIO(
            platform=_ESPRESSIF32,
            board_id="esp32-c3-devkitm-1",
            flags=("-DARDUINO_USB_MODE=1", "-DARDUINO_USB_CDC_ON_BOOT=1"),
        ),
        upload_hint=_C3_UPLOAD_HINT,
    ),
    "esp32-c3-bare": BoardSupport(
        hal_folders=("ports/esp32c3",),
        toolchain=BareEsp32C3(),
        simulator=VirtualEsp32C3(),
        upload_hint=_C3_UPLOAD_HINT,
    ),
    "qemu-rv32": BoardSupport(
        hal_folders=("ports/virtual", "ports/qemu_rv32"),
        toolchain=CompilerCall(
            compiler="riscv64-unknown-elf-gcc",
            debian_package="gcc-riscv64-unknown-elf",
            libraries={Path("/usr/lib/picolibc/riscv64-unknown-elf"): "picolibc-riscv64-unknown-elf"},
            flags=(
                *("-march=rv32imc", "-mabi=ilp32", "--specs=picolibc.specs"),
                "-Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=0x400000",
                "-Wl,--defsym=__ram=0x80400000,--defsym=__ram_size=0x50000,--defsym=__stack_size=0x8000",
            ),
        ),
        simulator=Qemu(
            program="qemu-system-riscv32",
            debian_package="qemu-system-misc",
            machine=("-M", "virt", "-cpu", "lowrisc-ibex", "-bios", "none"),
        ),
    ),
    "native": BoardSupport(
        hal_folders=("ports/virtual", "ports/native"),
        toolchain=CompilerCall(compiler="cc", debian_package="gcc"),
        simulator=NativeProgram(),
        start_seconds=1.5,
    ),
}


def find_support(board: str) -> BoardSupport:
    if find_board(board).name not in SUPPORT:
        raise InputError(
            f"There is no firmware for the {board}. `hhv export --board {board}` writes C for it."
        )
    return SUPPORT[board]
