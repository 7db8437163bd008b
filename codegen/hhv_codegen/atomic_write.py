"""Writing files so that a crash leaves the old content whole."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hhv_codegen.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes `path`'s place only if the block ends without an error."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    destination = path.resolve()
    scratch = destination.with_name(f".{os.getpid()}.{destination.name}")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if destination.exists():
            scratch.chmod(destination.stat().st_mode)
        scratch.replace(destination)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: str | Path, text: str) -> None:
    write_texts({Path(path): text})


def write_texts(files: Mapping[Path, str]) -> None:
    """Files that belong together: none is replaced until all are written, so a full disk leaves no mixture."""
    with ExitStack() as stack:
        for path, text in files.items():
            stack.enter_context(replacing(path)).write_text(text, encoding="utf-8", newline="\n")
