"""Starting the virtual ESP32-C3."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hhv_codegen.boards import Board
from hhv_host.apps.application import Application
from hhv_host.client import VirtualBoard
from hhv_host.simulators.base import Simulator
from hhv_host.simulators.control_channel import ControlledBoard
from hhv_host.toolchain.run_and_cache import Needs


@dataclass(frozen=True, kw_only=True)
class VirtualEsp32C3(Simulator):
    has_parts: bool = True
    has_bus: bool = True

    def needs(self) -> Needs:
        return {}

    def start(
        self, board: Board, image: Path | None, application: Application, commands: Sequence[str]
    ) -> VirtualBoard:
        program = [sys.executable, "-P", "-m", "hhv_host.simulators.esp32c3", application.name]
        return ControlledBoard(program, image.read_bytes() if image else b"", commands)
