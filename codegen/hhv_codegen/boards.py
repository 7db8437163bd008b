"""The boards that a model can be compiled for. Adding one is adding a row."""

from dataclasses import dataclass
from typing import Literal

from hhv_codegen.errors import InputError

Architecture = Literal["avr", "arm", "rv32", "xtensa", "host"]

# What each firmware application takes on AVR besides its models and their registry, with a little to spare.
APP_BYTES = {"serial": 6_700, "handheld": 18_850, "modbus": 14_500}
# Enough for the registry of one fuel model.
_USUAL_REGISTRY_BYTES = 300


@dataclass(frozen=True)
class Board:
    name: str
    architecture: Architecture
    chip: str
    # What a program may use: the chip's flash less its bootloader, or an ESP32's default app partition.
    flash_bytes: int
    ram_bytes: int
    # What the board's framework takes of that flash, beyond any application.
    framework_bytes: int = 0
    # Whether it stands for all boards of its size, where hhvkit picks or lists boards by size.
    typical: bool = False
    # A kind of processor, with the memory of a large chip of that kind: --max-flash sets the real budget.
    is_core: bool = False

    def firmware_bytes(self, app: str | None = None, registry_bytes: int = _USUAL_REGISTRY_BYTES) -> int:
        """The flash that is not free for models, beside this application or else the largest."""
        return self.framework_bytes + (APP_BYTES[app] if app else max(APP_BYTES.values())) + registry_bytes


BOARDS = {
    board.name: board
    for board in (
        Board("uno", "avr", "atmega328p", 32_256, 2_048, typical=True),
        Board("nano", "avr", "atmega328p", 30_720, 2_048),
        Board("nano-old", "avr", "atmega328p", 30_720, 2_048),
        Board("mega", "avr", "atmega2560", 253_952, 8_192, typical=True),
        Board("esp32", "xtensa", "esp32", 1_310_720, 327_680, 400_000, typical=True),
        Board("esp32-c3", "rv32", "esp32c3", 1_310_720, 327_680, 400_000),
        # Its program runs from RAM: what the ROM leaves of that, less 16 KB of stack and 32 KB for variables.
        Board("esp32-c3-bare", "rv32", "esp32c3", 337_664, 32_768, 24_000),
        Board("qemu-rv32", "rv32", "rv32imc", 4_194_304, 327_680),
        Board("cortex-m0", "arm", "cortex-m0", 524_288, 32_768, is_core=True),
        Board("cortex-m4", "arm", "cortex-m4", 2_097_152, 131_072, is_core=True),
        Board("rv32", "rv32", "rv32imc", 4_194_304, 327_680, is_core=True),
        Board("native", "host", "host", 1 << 30, 1 << 30, typical=True),
    )
}
SMALLEST_FIRST = sorted(
    (board for board in BOARDS.values() if board.typical), key=lambda board: board.flash_bytes
)


def find_board(name: str) -> Board:
    if name not in BOARDS:
        raise InputError(f"There is no board {name!r}. The boards are {', '.join(BOARDS)}.")
    return BOARDS[name]
