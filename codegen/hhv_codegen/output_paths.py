"""The one guard of every path that a user names for a result."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from hhv_codegen.errors import InputError

# Looks at an existing file. It gives None for an earlier result of its kind, and otherwise what is wrong
# with the file, as in "is not an hhvkit model file".
Objection = Callable[[Path], str | None]


def require_output(path: str | Path, objection: Objection, *inputs: object, force: bool = False) -> None:
    """Refuse a file that could not be written, or whose content would be lost. Call it before the work.

    `force` allows a read-only file and one of another kind, but never one of the `inputs`. Of those, whatever
    is not a path, such as a data frame, is passed over.
    """
    path = Path(path)
    try:
        require_folder(path.resolve().parent, path)
        if not path.exists():
            return
        if not path.is_file():
            raise InputError(
                f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'not a regular file'}."
            )
        for source in inputs:
            if isinstance(source, str | Path) and os.access(source, os.F_OK) and path.samefile(source):
                raise InputError(f"{path} is an input of this command. Write the result to another file.")
        reason = None if force else _worth_keeping(path, objection)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    except RuntimeError as error:  # how `resolve` reports a loop of links before Python 3.13
        raise InputError(f"Cannot write {path}: it is a link that leads back to itself.") from error
    if reason:
        raise InputError(
            f"{path} {reason}, so it was kept. Write somewhere else, or replace it with --force."
        )


def require_folder(folder: str | Path, output: str | Path | None = None) -> None:
    """Refuse a folder that can be neither written in nor made."""
    absolute = Path(folder).absolute()
    nearest = next(place for place in (absolute, *absolute.parents) if os.access(place, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write {output or folder}: {nearest} is not a folder that you may write in.")


def _worth_keeping(path: Path, objection: Objection) -> str | None:
    status = path.stat()
    # The system lets root write anything, so the mode is read too.
    if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        return "is read-only"
    return objection(path) if status.st_size else None
