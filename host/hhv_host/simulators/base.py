"""What a simulator must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hhv_codegen.boards import Board
from hhv_host.apps.application import Application
from hhv_host.client import VirtualBoard
from hhv_host.toolchain.run_and_cache import Needs


@dataclass(frozen=True, kw_only=True)
class Simulator(ABC):
    # Every simulator runs on Linux.
    runs_on_macos: bool = False
    # Whether it wires up an application's parts, and takes control commands for them.
    has_parts: bool = False
    # Whether the control command `bus` gives the port of a second UART.
    has_bus: bool = False

    @abstractmethod
    def needs(self) -> Needs:
        """Beyond what the board's toolchain needs."""

    @abstractmethod
    def start(
        self, board: Board, image: Path | None, application: Application, commands: Sequence[str]
    ) -> VirtualBoard: ...
