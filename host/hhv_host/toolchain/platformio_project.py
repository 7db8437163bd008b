"""Driving PlatformIO: on the system's AVR toolchain where there is one, and never with telemetry."""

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

from hhv_codegen.errors import ToolError
from hhv_host.toolchain.board_builds import Target, find_target
from hhv_host.toolchain.run_and_cache import FIRMWARE, cache_folder, mirror, missing_packages, run_tool, stamp

ARDUINO_CORE = Path("/usr/share/arduino/hardware/arduino/avr")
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


def missing_for_system_avr() -> list[str]:
    files = {ARDUINO_CORE: "arduino-core-avr", Path("/usr/lib/avr/include"): "avr-libc"}
    return missing_packages(["avr-gcc", "avrdude"], files)


def uses_system_toolchain(target: Target) -> bool:
    return target.platform == "atmelavr" and not missing_for_system_avr()


def toolchain_stamp(target: Target) -> str:
    system = [shutil.which("avr-gcc"), ARDUINO_CORE] if uses_system_toolchain(target) else []
    return stamp(*system, *sorted(FIRMWARE.glob("platform/**/*.py")))


def system_environment() -> dict[str, str]:
    """Variables under which PlatformIO has all that the local platform needs, and so fetches nothing."""
    from platformio.dependencies import get_core_dependencies

    # One folder for each release, because PlatformIO goes online when it finds that it was upgraded.
    core = cache_folder(f"platformio-{version('platformio')}")
    scons = core / "packages" / "tool-scons"
    package = {"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~^")}
    record = {**package, "type": "tool", "spec": {"owner": "platformio", "name": "tool-scons"}}
    with FileLock(core / "setup.lock"):
        files = {"package.json": json.dumps(package), ".piopm": json.dumps(record), "scons.py": _SCONS_SCRIPT}
        mirror(files, scons)
    return {**_QUIET, "PLATFORMIO_CORE_DIR": str(core), "HHV_ARDUINO_CORE": str(ARDUINO_CORE)}


@dataclass(frozen=True)
class Project:
    """A PlatformIO project that persists, so that a later build compiles only what changed."""

    folder: Path
    target: Target

    def build(self) -> Path:
        """The folder of the products."""
        self._run(doing="Building the firmware")
        return self.folder / "build" / "board"

    def upload(self, port: str) -> None:
        """PlatformIO builds first, which costs little when this project made the image."""
        self._run("--target", "upload", "--upload-port", port, doing="Uploading")

    def _run(self, *arguments: str, doing: str) -> None:
        environment = system_environment() if uses_system_toolchain(self.target) else _QUIET
        # The user's own settings for PlatformIO must not move the products.
        environment = {**environment, "PLATFORMIO_BUILD_DIR": str(self.folder / "build")}
        command = (sys.executable, "-m", "platformio", "run", "--disable-auto-clean", *arguments)
        try:
            run_tool(*command, doing=doing, folder=self.folder, environment=environment)
        except ToolError as error:
            if "HTTPClientError" in str(error) or "InternetConnectionError" in str(error):
                raise ToolError(_offline_message(self.target)) from error
            raise


def _offline_message(target: Target) -> str:
    message = (
        f"PlatformIO has to download its {target.platform} toolchain once, and could not reach the network."
    )
    if target.platform == "atmelavr":
        message += f" To build offline on Debian or Ubuntu, install {' '.join(missing_for_system_avr())}."
    return message


@contextmanager
def project_for(board: str, app: str, sources: Mapping[str, str]) -> Iterator[Project]:
    """A project that holds these sources and that no other command is using."""
    target = find_target(board)
    for slot in itertools.count():
        folder = cache_folder("projects", f"{board}-{app}-{slot}")
        lock = FileLock(folder / "in-use.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            continue
        try:
            mirror(sources, folder / "src")
            (folder / "platformio.ini").write_text(_configuration(target, folder), encoding="utf-8")
            yield Project(folder, target)
        finally:
            lock.release()
        return


def _configuration(target: Target, folder: Path) -> str:
    options = {"platform": target.platform, "board": target.platformio_board, "framework": "arduino"}
    options["build_flags"] = " ".join(target.flags)
    if target.platform == "atmelavr":
        shutil.copytree(FIRMWARE / "platform", folder / "system-avr", dirs_exist_ok=True)
        options["extra_scripts"] = "post:system-avr/seal.py"
    if uses_system_toolchain(target):
        options["platform"] = "symlink://system-avr"
    return "[env:board]\n" + "".join(f"{key} = {value}\n" for key, value in options.items())
