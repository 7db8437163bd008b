"""Running compilers and uploaders, and the folder that keeps what they made."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import platformdirs
from filelock import FileLock

import hhv_firmware
from hhv_codegen.errors import ToolError
from hhv_host.toolchain import contents

FIRMWARE = Path(hhv_firmware.__file__).parent
KEPT_PRODUCTS = 200
_REPORTED_LINES = 12
_NO_ROOM = re.compile("No space left on device|Disk quota exceeded|File too large|File size limit exceeded")
# How PlatformIO and the linkers say that a program outgrew its flash. An AVR's region `data' is its RAM.
_OVERFLOW = re.compile(
    r"program size \(\d+ bytes\) is greater than maximum|relocation truncated to fit"
    r"|(will not fit in|is not within) region .(?!data|dram)"
)

# Programs on the PATH and files, each with the Debian package that brings it.
Needs = Mapping[str | Path, str]


class NoRoomError(ToolError):
    """A tool could not write all of its files."""


class ImageTooLargeError(ToolError):
    """The image does not fit the board's flash."""


def cache_folder(*parts: str) -> Path:
    """A folder that may be deleted at any time when no command is running. HHV_CACHE moves it."""
    folder = Path(os.environ.get("HHV_CACHE") or platformdirs.user_cache_dir("hhvkit", False), *parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ToolError(
            f"Cannot make {folder}: {error.strerror}. Set HHV_CACHE to a writable folder."
        ) from error
    return folder.resolve()


def missing_packages(needs: Needs) -> list[str]:
    return [
        package
        for need, package in needs.items()
        if not (need.exists() if isinstance(need, Path) else shutil.which(need))
    ]


@contextlib.contextmanager
def _ending_with_us() -> Iterator[int | None]:
    """A process group that is killed when the block ends, or when this process does, however that comes."""
    if os.name != "posix":
        yield None
        return
    # The shell waits for its input to close, and then kills its own group.
    watcher = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    with subprocess.Popen(watcher, stdin=subprocess.PIPE, process_group=0) as group:
        yield group.pid


def run_tool(
    *command: str | Path, doing: str, folder: Path | None = None, environment: Mapping[str, str] | None = None
) -> str:
    """The tool's output. `doing` begins the message if it fails, as in "Building the firmware"."""
    try:
        with _ending_with_us() as group:
            result = subprocess.run(
                command,
                cwd=folder,
                env={**os.environ, **(environment or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                process_group=group,
            )
    except OSError as error:
        raise ToolError(
            f"{doing} needs {command[0]}: {error.strerror}. `hhv doctor` lists the tools."
        ) from error
    if result.returncode != 0:
        if no_room := _NO_ROOM.search(result.stdout):
            raise NoRoomError(f"{doing} failed: {no_room[0]}. Make room, or set HHV_CACHE to another disk.")
        lines = [line for line in result.stdout.splitlines() if line.strip()]
        kind = ImageTooLargeError if _OVERFLOW.search(result.stdout) else ToolError
        raise kind("\n".join([f"{doing} failed:", *lines[-_REPORTED_LINES:]]))
    return result.stdout


def stamp(*files: str | Path | None) -> str:
    """Text that changes when one of these installed files is replaced."""
    return " ".join(f"{file}@{Path(file).stat().st_mtime_ns}" for file in files if file)


def cached(kind: str, recipe: Iterable[str], make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills for this recipe. It appears whole, and is made again only if damaged."""
    shelf = cache_folder(kind)
    folder = shelf / hashlib.sha256("\0".join(recipe).encode()).hexdigest()[:24]
    if contents.intact(folder):
        folder.touch()
        return folder
    try:
        with tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as scratch:
            product = Path(scratch, "product")
            product.mkdir()
            make(product)
            contents.record(product)
            with FileLock(shelf.with_suffix(".lock")):
                if not contents.intact(folder):  # otherwise another command has just made the same thing
                    with contextlib.suppress(FileNotFoundError):
                        folder.rename(Path(scratch, "damaged"))
                    product.rename(folder)
    except OSError as error:
        raise ToolError(
            f"Cannot build in {shelf.parent}: {error.strerror or error}. Make room, or set HHV_CACHE to "
            "another folder."
        ) from error
    _forget_oldest(shelf)
    return folder


def _forget_oldest(shelf: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # another command is doing the same
        for old in sorted(shelf.iterdir(), key=lambda path: path.stat().st_mtime)[:-KEPT_PRODUCTS]:
            shutil.rmtree(old, ignore_errors=True)


def mirror(files: Mapping[str, str], folder: Path) -> None:
    """Make `folder` hold exactly these files, touching only the ones that differ."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir():
        if path.name not in files:
            path.unlink()
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != text.encode():
            path.write_bytes(text.encode())
