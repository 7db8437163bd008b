"""Building with one call of a compiler, for the boards that are only ever virtual."""

import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hhv_codegen.boards import Board
from hhv_codegen.errors import ToolError
from hhv_host.toolchain.base import ELF, Toolchain
from hhv_host.toolchain.run_and_cache import Needs, mirror, run_tool

_PORTABLE_C = ("-std=c99", "-O2", "-Wall", "-Wextra", "-Wconversion")


@dataclass(frozen=True, kw_only=True)
class CompilerCall(Toolchain):
    compiler: str
    debian_package: str
    libraries: Needs = field(default_factory=dict)

    def needs(self) -> Needs:
        return {self.compiler: self.debian_package, **self.libraries}

    def build(self, board: Board, app: str, sources: Mapping[str, str], products: Path) -> None:
        if board.architecture == "host" and sys.platform == "win32":
            raise ToolError(
                f"The {board.name} board needs Linux or macOS. On Windows, build for a real board."
            )
        folder = products / "src"
        mirror(sources, folder)
        units = sorted(name for name in sources if name.endswith(".c"))
        command = (self.compiler, *_PORTABLE_C, *self.flags, *units, "-lm", "-o", str(products / ELF))
        run_tool(*command, doing="Building the firmware", folder=folder)
        shutil.rmtree(folder)
