"""Driving PlatformIO: on the system's toolchain where there is one, and never with telemetry."""

import itertools
import json
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from hhv_codegen.boards import Board
from hhv_codegen.errors import ToolError
from hhv_host.toolchain import contents
from hhv_host.toolchain.base import ELF, Toolchain
from hhv_host.toolchain.run_and_cache import Needs, NoRoomError, cache_folder, mirror, run_tool

_LOCAL_PLATFORM = "local-platform"
_QUIET = {
    "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    "PLATFORMIO_NO_ANSI": "true",
    "PYTHONIOENCODING": "utf-8",  # as `run_tool` reads it, whatever the code page of Windows
}
_SCONS_SCRIPT = """\
import sys

del sys.path[0]  # or this file would be imported as SCons where names ignore case
import SCons.Script

SCons.Script.main()
"""


def offline_environment(project: Path) -> dict[str, str]:
    """Variables under which PlatformIO has all that a local platform needs, and so fetches nothing."""
    from platformio.dependencies import get_core_dependencies

    # One folder for each release, because PlatformIO goes online when it finds that it was upgraded.
    core = cache_folder(f"platformio-{version('platformio')}")
    scons = core / "packages" / "tool-scons"
    package = {"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~^")}
    record = {**package, "type": "tool", "spec": {"owner": "platformio", "name": "tool-scons"}}
    with FileLock(core / "setup.lock"):
        files = {"package.json": json.dumps(package), ".piopm": json.dumps(record), "scons.py": _SCONS_SCRIPT}
        mirror(files, scons)
    # Projects that shared a folder of platforms would all be given the first one's platform.
    return {
        **_QUIET,
        "PLATFORMIO_CORE_DIR": str(core),
        "PLATFORMIO_PLATFORMS_DIR": str(project / "platforms"),
    }


@dataclass(frozen=True, kw_only=True)
class PlatformIO(Toolchain):
    """A stock platform, which PlatformIO downloads. A subclass brings a local one, on the system's tools."""

    image: str = "firmware.bin"
    # PlatformIO's names. The platform's ends in @ and its version.
    platform: str
    board_id: str
    framework: str = "arduino"
    # A script of the local platform's folder that finishes the image, also under the stock platform.
    post_script: str = ""

    def needs(self) -> Needs:
        return {}

    def downloads(self) -> bool:
        return True

    def environment(self, project: Path) -> dict[str, str]:
        return _QUIET

    def write_platform(self, board: Board, folder: Path) -> None:
        """Make `folder` a local platform that knows this board."""

    def build(self, board: Board, app: str, sources: Mapping[str, str], products: Path) -> None:
        with self._project(board, app, sources) as folder:
            self._run(folder, doing="Building the firmware")
            for name in (self.image, ELF):
                shutil.copy(folder / "build" / "board" / name, products)

    def upload(self, board: Board, app: str, sources: Mapping[str, str], port: str) -> None:
        """PlatformIO builds first, which costs little when the same project made the image."""
        with self._project(board, app, sources) as folder:
            self._run(folder, "--target", "upload", "--upload-port", port, doing="Uploading")

    @contextmanager
    def _project(self, board: Board, app: str, sources: Mapping[str, str]) -> Iterator[Path]:
        """A project that no other command is using. It persists, so a later build compiles only what changed."""
        for slot in itertools.count():
            folder = cache_folder("projects", f"{board.name}-{app}-{slot}")
            lock = FileLock(folder / "in-use.lock", timeout=0)
            try:
                lock.acquire()
            except Timeout:
                continue
            try:
                mirror(sources, folder / "src")
                self.write_platform(board, folder / _LOCAL_PLATFORM)
                (folder / "platformio.ini").write_text(self._configuration(), encoding="utf-8")
                yield folder
            finally:
                lock.release()
            return

    def _configuration(self) -> str:
        options = {
            "platform": self.platform if self.downloads() else f"symlink://{_LOCAL_PLATFORM}",
            "board": self.board_id,
            "framework": self.framework,
            "build_flags": " ".join(self.flags),
        }
        if self.post_script:
            options["extra_scripts"] = f"post:{_LOCAL_PLATFORM}/{self.post_script}"
        return "[env:board]\n" + "".join(f"{key} = {value}\n" for key, value in options.items() if value)

    def _run(self, folder: Path, *arguments: str, doing: str) -> None:
        # The user's own settings for PlatformIO must not move the products.
        environment = {**self.environment(folder), "PLATFORMIO_BUILD_DIR": str(folder / "build")}
        command = (sys.executable, "-m", "platformio", "run", "--disable-auto-clean", *arguments)
        # SCons takes whatever it once built for good, even a file that was damaged or cut short since.
        built = folder / "build"
        if not contents.intact(built):
            shutil.rmtree(built, ignore_errors=True)
        built.mkdir(exist_ok=True)
        contents.forget(built)
        try:
            run_tool(*command, doing=doing, folder=folder, environment=environment)
            contents.record(built)
        except ToolError as error:
            if not isinstance(error, NoRoomError):
                contents.record(built)
            if "HTTPClientError" in str(error) or "InternetConnectionError" in str(error):
                raise ToolError(self._offline_message()) from error
            raise

    def _offline_message(self) -> str:
        name = self.platform.partition("@")[0]
        message = f"PlatformIO has to download its {name} toolchain once, and could not reach the network."
        if missing := self.missing():
            message += f" To build offline on Debian or Ubuntu, install {' '.join(missing)}."
        return message
