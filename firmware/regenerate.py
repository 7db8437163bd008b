"""Write platformio.ini's boards, and the C that they build: `python firmware/regenerate.py`."""

from pathlib import Path

import hhv_trainer
from hhv_host.boards import SUPPORT
from hhv_host.build import compile_for_firmware
from hhv_host.image_sources import model_sources
from hhv_host.toolchain.platformio_project import PlatformIO
from hhv_host.toolchain.run_and_cache import mirror

FOLDER = Path(__file__).parent / "generated"
INI = Path(__file__).parents[1] / "platformio.ini"


def generated_sources() -> dict[str, str]:
    # Compiled for the smallest board, so that it fits every environment.
    compiled = compile_for_firmware({"coal": hhv_trainer.load("coal")}, "nano", "serial")
    return model_sources(compiled, None, "serial")


def platformio_ini() -> str:
    """The file's common part as it stands, then an environment for each board that runs Arduino."""
    sections = [INI.read_text(encoding="utf-8").partition("\n[env:")[0]]
    for name, support in SUPPORT.items():
        if isinstance(support.toolchain, PlatformIO) and support.toolchain.framework == "arduino":
            sections.append(_environment(name, support.toolchain))
    return "\n".join(sections)


def _environment(name: str, toolchain: PlatformIO) -> str:
    naming = (f'-DHHV_BOARD=\\"{name}\\"', f"-DHHV_BOARD_{name.upper().replace('-', '_')}")
    lines = [f"[env:{name}]", f"platform = {toolchain.platform}", f"board = {toolchain.board_id}"]
    if toolchain.post_script:
        lines.append(f"extra_scripts = post:firmware/hhv_firmware/platform/{toolchain.post_script}")
    lines.append(" ".join(["build_flags = ${env.build_flags}", *naming, *toolchain.flags]))
    return "".join(f"{line}\n" for line in lines)


if __name__ == "__main__":
    INI.write_text(platformio_ini(), encoding="utf-8")
    mirror(generated_sources(), FOLDER)
