"""The native and QEMU boards: a program whose stdin and stdout are relayed to a pseudo-terminal."""

import contextlib
import os
import select
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from hhv_codegen.boards import Board
from hhv_codegen.errors import DeviceError, InputError
from hhv_host.apps.application import Application
from hhv_host.client import VirtualBoard
from hhv_host.simulators.base import Simulator
from hhv_host.toolchain.run_and_cache import Needs, cache_folder

_UNOPENED_POLL_SECONDS = 0.02
_OPEN_POLL_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class NativeProgram(Simulator):
    runs_on_macos: bool = True

    def needs(self) -> Needs:
        return {}

    def start(
        self, board: Board, image: Path | None, application: Application, commands: Sequence[str]
    ) -> VirtualBoard:
        return ProgramBoard(board.name, image, lambda flash, eeprom: [flash, eeprom])


@dataclass(frozen=True, kw_only=True)
class Qemu(Simulator):
    program: str
    debian_package: str
    machine: tuple[str, ...]

    def needs(self) -> Needs:
        return {self.program: self.debian_package}

    def start(
        self, board: Board, image: Path | None, application: Application, commands: Sequence[str]
    ) -> VirtualBoard:
        # QEMU ignores the end of its input, and would outlive a parent that is killed.
        guard = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
        console = ["-nodefaults", "-display", "none", "-monitor", "none", "-serial", "stdio"]
        command = [*guard, self.program, *self.machine, *console, "-kernel"]
        return ProgramBoard(board.name, image, lambda flash, eeprom: [*command, flash])


def _memory(port: str) -> Path:
    """The folder that stands for the flash and EEPROM of the board on this port."""
    return cache_folder("virtual", Path(port).resolve().name)


def load(image: Path, board: str, port: str) -> None:
    """Put an image into the virtual board on `port`, which restarts with it."""
    memory = _memory(port)
    with contextlib.suppress(Timeout), FileLock(memory / f"{board}.lock", timeout=0):
        raise DeviceError(f"{port} is not a virtual {board}. Start one with `hhv sim --board {board}`.")
    shutil.copy(image, memory / "incoming")
    (memory / "incoming").replace(memory / "uploaded")


class ProgramBoard:
    def __init__(self, board: str, image: Path | None, command: Callable[[str, str], list[str]]) -> None:
        """`command` gives the words that run the board, from the files of its flash and its EEPROM."""
        import tty  # Windows lacks it, and must still be able to read the table of boards.

        self._command = command
        self._master, slave = os.openpty()
        tty.setraw(slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(slave)
        # With the slave closed, reading the master fails until a host opens the port.
        os.close(slave)
        self._memory = _memory(self.port)
        self._erase()
        self._claim = FileLock(self._memory / f"{board}.lock", thread_local=False)
        self._claim.acquire()
        if image:
            shutil.copy(image, self._memory / "image")
        self._program: subprocess.Popen[bytes] | None = None
        self._reset, self._closing = threading.Event(), threading.Event()
        self._relay = threading.Thread(target=self._serve, daemon=True)
        self._relay.start()

    def ask(self, line: str) -> str:
        if line not in ("reset", "power"):
            raise InputError(f"This virtual board has no command {line!r}.")
        self._reset.set()
        return "ok"

    def wait(self) -> None:
        self._relay.join()

    def close(self) -> None:
        self._closing.set()
        self._relay.join()
        self._erase()
        self._claim.release()
        os.close(self._master)

    def _erase(self) -> None:
        for name in ("image", "uploaded", "eeprom"):
            (self._memory / name).unlink(missing_ok=True)

    def _serve(self) -> None:
        is_open = False
        try:
            while not self._closing.is_set():
                if is_open:
                    self._wait_and_relay_output()
                else:
                    self._closing.wait(_UNOPENED_POLL_SECONDS)
                received = self._read_port()
                was_open, is_open = is_open, received is not None
                if is_open and (not was_open or self._reset.is_set() or (self._memory / "uploaded").exists()):
                    self._restart()
                if received and self._program and self._program.stdin:
                    with contextlib.suppress(BrokenPipeError):
                        self._program.stdin.write(received)
        finally:
            self._stop()

    def _read_port(self) -> bytes | None:
        """None while no host has the port open."""
        try:
            return os.read(self._master, 4096) or None
        except BlockingIOError:
            return b""
        except OSError:
            return None

    def _wait_and_relay_output(self) -> None:
        output = [self._program.stdout.fileno()] if self._program and self._program.stdout else []
        ready, _, _ = select.select([self._master, *output], [], [], _OPEN_POLL_SECONDS)
        if output and output[0] in ready:
            if data := os.read(output[0], 4096):
                with contextlib.suppress(OSError):  # as on a wire, what nobody takes is lost
                    os.write(self._master, data)
            else:
                self._stop()

    def _restart(self) -> None:
        self._stop()
        self._reset.clear()
        image = self._memory / "image"
        with contextlib.suppress(FileNotFoundError):
            (self._memory / "uploaded").replace(image)
        if not image.exists():
            return
        command = self._command(str(image), str(self._memory / "eeprom"))
        self._program = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
        )

    def _stop(self) -> None:
        if self._program:
            with self._program:
                self._program.kill()
            self._program = None
