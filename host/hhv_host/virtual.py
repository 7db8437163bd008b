"""Virtual boards, each behind a pseudo-terminal that any program can open like a USB port."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from hhv_codegen.boards import find_board
from hhv_codegen.errors import InputError, ToolError
from hhv_host.apps import DEFAULT_APP, find_application
from hhv_host.boards import SUPPORT, find_support
from hhv_host.build import Firmware
from hhv_host.client import VirtualBoard
from hhv_host.simulators.base import Simulator
from hhv_host.toolchain.run_and_cache import missing_packages

VIRTUAL_BOARDS = tuple(name for name, support in SUPPORT.items() if support.simulator)


def why_unavailable(board: str) -> str | None:
    """What this virtual board lacks here, or None. Nothing is run: `hhv doctor` tries it."""
    support = find_support(board)
    if (simulator := support.simulator) is None:
        return f"There is no virtual {board}. The virtual boards are {', '.join(VIRTUAL_BOARDS)}."
    if sys.platform == "win32" or (sys.platform != "linux" and not simulator.runs_on_macos):
        return f"The virtual {board} needs Linux{' or macOS' if simulator.runs_on_macos else ''}."
    missing = missing_packages({**support.toolchain.needs(), **simulator.needs()})
    if not missing:
        return None
    if sys.platform == "darwin":
        return f"The virtual {board} needs a C compiler: run `xcode-select --install`."
    return f"The virtual {board} needs these Debian or Ubuntu packages: {' '.join(missing)}."


def require_simulator(board: str) -> Simulator:
    simulator, reason = find_support(board).simulator, why_unavailable(board)
    if simulator is None:
        raise InputError(reason)
    if reason:
        raise ToolError(reason)
    return simulator


@contextmanager
def start_board(
    board: str, firmware: Firmware | None = None, commands: Sequence[str] = (), app: str | None = None
) -> Iterator[VirtualBoard]:
    """A running board that holds `firmware`, or is blank. It is wired for `app`, by default the firmware's.

    `commands` are control commands that run before the first cycle.
    """
    simulator = require_simulator(board)
    if commands and not simulator.has_parts:
        raise InputError(f"The virtual {board} has no parts to set up.")
    application = find_application(app or (firmware.app if firmware else DEFAULT_APP))
    image = firmware.image if firmware else None
    with closing(simulator.start(find_board(board), image, application, commands)) as running:
        yield running
