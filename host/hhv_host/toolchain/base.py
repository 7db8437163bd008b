"""What a toolchain must provide."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from hhv_codegen.boards import Board
from hhv_host.toolchain.run_and_cache import Needs, missing_packages, stamp

ELF = "firmware.elf"


@dataclass(frozen=True, kw_only=True)
class Toolchain(ABC):
    # The file that is loaded into a board. The ELF file lies beside it.
    image: str = ELF
    flags: tuple[str, ...] = ()

    @abstractmethod
    def needs(self) -> Needs:
        """What the system must have, to build with no network."""

    @abstractmethod
    def build(self, board: Board, app: str, sources: Mapping[str, str], products: Path) -> None:
        """Leave the image and the ELF file in `products`."""

    def downloads(self) -> bool:
        """Whether a build here would use a toolchain from the network."""
        return False

    def missing(self) -> list[str]:
        return missing_packages(self.needs())

    def stamp(self) -> str:
        """Text that changes when the same sources might give another image."""
        if self.missing():
            return ""
        return stamp(*(need if isinstance(need, Path) else shutil.which(need) for need in self.needs()))

    def sizes(self, image: Path) -> tuple[int, int]:
        """Bytes of flash and of static RAM."""
        with image.with_name(ELF).open("rb") as file:
            try:
                sections = [
                    item for item in ELFFile(file).iter_sections() if item["sh_flags"] & SH_FLAGS.SHF_ALLOC
                ]
            except ELFError:  # the native board on macOS, which has no budget to keep
                return image.stat().st_size, 0
        ram = sum(item["sh_size"] for item in sections if item.name.endswith((".data", ".bss", ".noinit")))
        if image.suffix == ".bin":
            return image.stat().st_size, ram
        return sum(item["sh_size"] for item in sections if item["sh_type"] != "SHT_NOBITS"), ram

    def stack_bytes(self, image: Path) -> int | None:
        """An upper limit, where this toolchain can work one out."""
        return None
