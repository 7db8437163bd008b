"""Virtual boards, each behind a pseudo-terminal that any program can open like a USB port."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from hhv_codegen.errors import InputError, ToolError
from hhv_host.toolchain.board_builds import TARGETS, find_target
from hhv_host.toolchain.platformio_project import missing_for_system_avr
from hhv_host.toolchain.run_and_cache import missing_packages

if TYPE_CHECKING:
    from hhv_host.build import Firmware

SIMAVR_HEADERS = Path("/usr/include/simavr")
_PICOLIBC = Path("/usr/lib/picolibc/riscv64-unknown-elf")
VIRTUAL_BOARDS = tuple(name for name, target in TARGETS.items() if target.bootloader or target.compiler)


class VirtualBoard(Protocol):
    port: str

    def ask(self, line: str) -> str:
        """Run one control command, such as "reset", and return its answer."""

    def wait(self) -> None:
        """Return only if the simulator dies."""

    def close(self) -> None: ...


def why_unavailable(board: str) -> str | None:
    """What keeps this virtual board from running here, or None."""
    target = find_target(board)
    if board not in VIRTUAL_BOARDS:
        return f"There is no virtual {board}. The virtual boards are {', '.join(VIRTUAL_BOARDS)}."
    if sys.platform == "win32" or (board != "native" and sys.platform != "linux"):
        return f"The virtual {board} needs Linux{' or macOS' if board == 'native' else ''}."
    if target.bootloader:
        missing = missing_for_system_avr() + missing_packages(["cc"], {SIMAVR_HEADERS: "libsimavr-dev"})
    elif target.emulator:
        tools = [target.compiler, target.emulator[0]]
        missing = missing_packages(tools, {_PICOLIBC: "picolibc-riscv64-unknown-elf"})
    else:
        missing = missing_packages([target.compiler])
    if not missing:
        return None
    if sys.platform == "darwin":
        return f"The virtual {board} needs a C compiler: run `xcode-select --install`."
    return f"The virtual {board} needs these Debian or Ubuntu packages: {' '.join(missing)}."


def require_board(board: str) -> None:
    if reason := why_unavailable(board):
        raise (ToolError if board in VIRTUAL_BOARDS else InputError)(reason)


@contextmanager
def start_board(
    board: str, firmware: Firmware | None = None, commands: Sequence[str] = (), app: str | None = None
) -> Iterator[VirtualBoard]:
    """A running board that holds `firmware`, or is blank. It is wired for `app`, by default the firmware's.

    `commands` are control commands that run before the first cycle.
    """
    require_board(board)
    image = firmware.image if firmware else None
    running: VirtualBoard
    if find_target(board).bootloader:
        from hhv_host.virtual.avr import AvrBoard

        running = AvrBoard(board, image, app or (firmware.app if firmware else "serial"), commands)
    elif commands:
        raise InputError(f"The virtual {board} has no parts to set up.")
    else:
        from hhv_host.virtual.native_and_qemu import ProgramBoard

        running = ProgramBoard(board, image)
    with closing(running):
        yield running
