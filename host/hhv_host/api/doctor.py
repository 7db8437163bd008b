"""The call behind `hhv doctor`."""

import platform
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hhv_codegen.errors import HhvError
from hhv_host.boards import SUPPORT
from hhv_host.build import Firmware, build_firmware
from hhv_host.model_argument import open_models
from hhv_host.toolchain.run_and_cache import cache_folder
from hhv_host.upload import verify_firmware
from hhv_host.virtual import VIRTUAL_BOARDS, start_board, why_unavailable
from hhv_host.wire.serial_ports import usb_ports
from hhv_trainer.text.progress import tell
from hhv_trainer.xgboost_library import xgboost_problem, xgboost_version

MODEL = "coal"
_VECTORS = 5
_DOWNLOADS = "`hhv build` has PlatformIO download a toolchain once, which this check never does."


@dataclass(frozen=True)
class Trial:
    """What came of trying one board. None stands for a step that was not tried."""

    built: bool | None = None
    # Whether its virtual board ran that image and gave the right answers.
    answered: bool | None = None
    # Why a step failed or was not tried.
    why: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    versions: dict[str, str]
    cache: Path
    # Each tool's path, or None.
    tools: dict[str, str | None]
    # For each board: "system", or "platformio" for one that PlatformIO downloads.
    toolchains: dict[str, str]
    boards: dict[str, Trial]
    # The description of each USB serial port.
    ports: dict[str, str]
    # Why XGBoost does not load, with the cure.
    xgboost_problem: str | None

    def summary(self) -> dict[str, Any]:
        virtual = {
            name: {"ready": bool(self.boards[name].answered), "missing": self.boards[name].why}
            for name in VIRTUAL_BOARDS
        }
        return {**asdict(self), "cache": str(self.cache), "virtual_boards": virtual}


def doctor() -> Diagnosis:
    """Build an image for each board and have its virtual board answer, with no network and no real port."""
    cache = cache_folder()
    tell("Building for each board, and asking each virtual one...")
    # One build at a time, because compilers would starve the boards, which run in real time.
    builds = {board: _build(board) for board in SUPPORT}
    with ThreadPoolExecutor(len(builds)) as pool:
        trials = dict(zip(builds, pool.map(_run, builds.values()), strict=True))
    parts = [part for row in SUPPORT.values() for part in (row.toolchain, row.simulator) if part]
    return Diagnosis(
        versions={
            "hhvkit": version("hhvkit"),
            "python": platform.python_version(),
            "platformio": version("platformio"),
            "xgboost": xgboost_version(),
        },
        cache=cache,
        tools={need: shutil.which(need) for part in parts for need in part.needs() if isinstance(need, str)},
        toolchains={
            board: "platformio" if row.toolchain.downloads() else "system" for board, row in SUPPORT.items()
        },
        boards=trials,
        ports={port.device: port.description for port in usb_ports()},
        xgboost_problem=xgboost_problem(),
    )


def _build(board: str) -> Firmware | Trial:
    """The image, or the trial that ended without one."""
    toolchain = SUPPORT[board].toolchain
    if missing := toolchain.missing():
        packages = f"Building offline needs these Debian or Ubuntu packages: {' '.join(missing)}."
        lack = why_unavailable(board) if board in VIRTUAL_BOARDS else packages
        return Trial(why=f"{lack} {_DOWNLOADS}" if toolchain.downloads() else lack)
    if toolchain.downloads():
        return Trial(why=_DOWNLOADS)
    try:
        return build_firmware(open_models([MODEL]), board)
    except (HhvError, OSError) as error:
        return Trial(built=False, why=str(error))


def _run(built: Firmware | Trial) -> Trial:
    if isinstance(built, Trial):
        return built
    if why := why_unavailable(built.board.name):
        return Trial(built=True, why=why)
    try:
        with start_board(built.board.name, built) as running:
            [result] = verify_firmware(built, running.port, _VECTORS)
    except (HhvError, OSError) as error:
        return Trial(built=True, answered=False, why=str(error))
    return Trial(built=True, answered=result.passed, why=" ".join(result.failures) or None)
