"""The processors, and how each is built for and started."""

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent

# More than any AVR has, so that a peer's code can still be sized and timed where no chip would hold it.
_STRETCHED_FLASH = 4 << 20


@dataclass(frozen=True)
class Processor:
    name: str
    title: str
    prefix: str
    flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    port: str = ""
    emulator: tuple[str, ...] = ()
    unit: str = "instructions"
    # The factor between the port's clock and `unit`.
    ticks_per_unit: float = 1.0

    @property
    def is_avr(self) -> bool:
        return self.prefix == "avr-"

    @property
    def tools(self) -> tuple[str, ...]:
        return (f"{self.prefix}gcc", *self.emulator[:1])


def _avr(chip: str, title: str, *link_flags: str) -> Processor:
    return Processor(chip, title, "avr-", (f"-mmcu={chip}",), link_flags, "port_avr.h", unit="cycles")


def _bare_metal(flash: int, ram: int) -> tuple[str, ...]:
    layout = f"-Wl,--defsym=FLASH_START={flash:#x},--defsym=RAM_START={ram:#x}"
    return "-nostartfiles", layout, "-T", str(HERE / "bare_metal.ld")


def _qemu(system: str, shift: int, *machine: str) -> tuple[str, ...]:
    """With -icount, each instruction advances the clock by exactly 2**shift nanoseconds."""
    quiet = "-display", "none", "-monitor", "none", "-serial", "none"
    return f"qemu-system-{system}", *machine, *quiet, "-semihosting", "-icount", f"shift={shift}", "-kernel"


PROCESSORS = {
    target.name: target
    for target in (
        Processor("host", "host", "", port="port_host.h", unit=""),
        _avr("atmega328p", "ATmega328P"),
        _avr("atmega2560", "ATmega2560", f"-Wl,--defsym=__TEXT_REGION_LENGTH__={_STRETCHED_FLASH}"),
        Processor(
            "rv32imc",
            "RV32IMC",
            "riscv64-unknown-elf-",
            ("-march=rv32imc", "-mabi=ilp32", "--specs=picolibc.specs"),
            _bare_metal(0x8000_0000, 0x8100_0000),
            "port_qemu.h",
            _qemu("riscv32", 0, "-M", "virt", "-bios", "none", "-cpu", "lowrisc-ibex"),
        ),
        Processor(
            "cortex-m0",
            "Cortex-M0",
            "arm-none-eabi-",
            ("-mthumb", "-mcpu=cortex-m0", "--specs=nano.specs"),
            _bare_metal(0, 0x2000_0000),
            "port_qemu.h",
            _qemu(
                "arm",
                10,
                *("-M", "microbit", "-global", f"nrf51-soc.flash-size={_STRETCHED_FLASH}"),
                *("-global", "nrf51-soc.sram-size=65536"),
            ),
            ticks_per_unit=16.384,
        ),
        Processor(
            "cortex-m4f",
            "Cortex-M4F",
            "arm-none-eabi-",
            ("-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "--specs=nano.specs"),
            _bare_metal(0, 0x2000_0000),
            "port_qemu.h",
            _qemu("arm", 10, "-M", "mps2-an386"),
            ticks_per_unit=25.6,
        ),
        # The ESP8266's core, whose instructions an ESP32 also has. Debian's libgcc for it has no floats.
        Processor(
            "xtensa",
            "Xtensa",
            "xtensa-lx106-elf-",
            ("-mlongcalls", "-mtext-section-literals"),
            ("-nolibc", *_bare_metal(0x5000_0000, 0x3FFC_0000)),
            "port_xtensa.h",
            _qemu("xtensa", 10, "-M", "sim", "-cpu", "lx106"),
            ticks_per_unit=40.96,
        ),
    )
}
RUNNABLE = tuple(name for name, target in PROCESSORS.items() if target.port)
