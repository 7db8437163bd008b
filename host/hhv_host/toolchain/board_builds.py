"""How each board of `hhv_codegen.boards` is built, loaded and simulated. Adding one is adding a row."""

from dataclasses import dataclass

from hhv_codegen.boards import find_board


@dataclass(frozen=True, kw_only=True)
class Target:
    # Folders of hhv_firmware that implement hhv_hal.h.
    port: tuple[str, ...]
    image: str
    # PlatformIO's names for a real board.
    platform: str = ""
    platformio_board: str = ""
    # A board that is only ever virtual is built by one call of its compiler.
    compiler: str = ""
    flags: tuple[str, ...] = ()
    # What runs that image, where the host cannot.
    emulator: tuple[str, ...] = ()
    # The simulator's bootloader, a file of the Arduino core, and its address.
    bootloader: tuple[str, int] | None = None


def _avr(platformio_board: str, bootloader: tuple[str, int]) -> Target:
    return Target(
        port=("ports/arduino",),
        image="firmware.hex",
        platform="atmelavr",
        platformio_board=platformio_board,
        flags=("-Wl,--relax",),
        bootloader=bootloader,
    )


def _esp32(platformio_board: str, *flags: str) -> Target:
    return Target(
        port=("ports/arduino",),
        image="firmware.bin",
        platform="espressif32",
        platformio_board=platformio_board,
        flags=flags,
    )


# Debian's ready-made Optiboot overruns its 512 bytes, so this one is built from source.
_OPTIBOOT = ("optiboot/optiboot.c", 0x7E00)
_PORTABLE_C = ("-std=c99", "-O2", "-Wall", "-Wextra", "-Wconversion")

TARGETS = {
    "uno": _avr("uno", _OPTIBOOT),
    "nano": _avr("nanoatmega328new", _OPTIBOOT),
    "nano-old": _avr("nanoatmega328", ("atmega/ATmegaBOOT_168_atmega328.hex", 0x7800)),
    "mega": _avr("megaatmega2560", ("stk500v2/stk500boot_v2_mega2560.hex", 0x3E000)),
    "esp32": _esp32("esp32dev"),
    "esp32-c3": _esp32("esp32-c3-devkitm-1", "-DARDUINO_USB_MODE=1", "-DARDUINO_USB_CDC_ON_BOOT=1"),
    "qemu-rv32": Target(
        port=("ports/virtual", "ports/qemu_rv32"),
        image="firmware.elf",
        compiler="riscv64-unknown-elf-gcc",
        flags=(
            *_PORTABLE_C,
            *("-march=rv32imc", "-mabi=ilp32", "--specs=picolibc.specs"),
            "-Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=0x400000",
            "-Wl,--defsym=__ram=0x80400000,--defsym=__ram_size=0x50000,--defsym=__stack_size=0x8000",
        ),
        emulator=(
            *("qemu-system-riscv32", "-M", "virt", "-cpu", "rv32,a=false,f=false,d=false,h=false"),
            *("-bios", "none", "-nodefaults", "-display", "none", "-monitor", "none", "-serial", "stdio"),
            "-kernel",
        ),
    ),
    "native": Target(
        port=("ports/virtual", "ports/native"), image="firmware.elf", compiler="cc", flags=_PORTABLE_C
    ),
}


def find_target(board: str) -> Target:
    return TARGETS[find_board(board).name]
