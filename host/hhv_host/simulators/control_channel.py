"""A simulator that runs as a program of its own, and answers each line of its input with one line."""

import contextlib
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from hhv_codegen.errors import InputError, ToolError


class ControlledBoard:
    """`program` is given a file of the flash's first bytes, then `commands`. Its first line is its port."""

    def __init__(self, program: Sequence[str], flash: bytes, commands: Sequence[str]) -> None:
        self._lock = threading.Lock()
        with tempfile.TemporaryDirectory() as scratch:
            image = Path(scratch, "flash.bin")
            image.write_bytes(flash)
            self.process = subprocess.Popen(
                [*program, image, *commands],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                # Ctrl-C goes to this process alone, and the simulator ends when its input does.
                start_new_session=True,
            )
            try:
                self.port = self._answer("starting")
                for line in commands:
                    self._answer(line)
            except BaseException:
                self.close()
                raise

    def ask(self, line: str) -> str:
        assert self.process.stdin is not None
        with self._lock:
            with contextlib.suppress(BrokenPipeError):
                print(line, file=self.process.stdin, flush=True)
            return self._answer(line)

    def wait(self) -> None:
        self.process.wait()

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self.process:
            pass

    def _answer(self, request: str) -> str:
        assert self.process.stdout is not None
        answer: str = self.process.stdout.readline()
        if not answer:
            raise ToolError(f"The simulator stopped at {request!r}.")
        if answer.startswith("error: "):
            raise InputError(f"The simulator refused {request!r}: {answer[7:].strip()}.")
        return answer.removesuffix("\n")
