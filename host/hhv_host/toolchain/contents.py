"""A list of a cached folder's files with their hashes, which shows whether any was lost or damaged since."""

import hashlib
import json
import os
from pathlib import Path

_LIST = "contents.json"


def record(folder: Path) -> None:
    files = [path for path in folder.rglob("*") if path.is_file() and path != folder / _LIST]
    listed = {path.relative_to(folder).as_posix(): _fingerprint(path) for path in files}
    (folder / _LIST).write_text(json.dumps(listed), encoding="utf-8")


def forget(folder: Path) -> None:
    """Before the files change: if that is cut short, the folder is not intact."""
    (folder / _LIST).unlink(missing_ok=True)


def intact(folder: Path) -> bool:
    try:
        listed = json.loads((folder / _LIST).read_bytes())
        return all(_fingerprint(folder / name) == known for name, known in listed.items())
    except (OSError, ValueError, AttributeError):
        return False


def _fingerprint(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() + (" runs" if os.access(path, os.X_OK) else "")
