"""The integers that define a piece of arithmetic, and their hash."""

import hashlib
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from hhv_codegen.arrays import Bools, Ints

# Never a float: a bound's last digits may differ between machines, and a program's id must not.
Numbers: TypeAlias = "tuple[int | str | Ints | Bools | Numbers | None, ...]"


def short_hash(numbers: Numbers) -> str:
    """Eight hex digits."""
    return hashlib.sha256(b"".join(_encoded(numbers))).hexdigest()[:8]


def _encoded(numbers: Numbers) -> Iterator[bytes]:
    yield b"("
    for item in numbers:
        if isinstance(item, tuple):
            yield from _encoded(item)
        elif isinstance(item, np.ndarray):
            yield f"{item.shape}".encode() + item.astype("<i8", casting="safe").tobytes()
        elif item is None or isinstance(item, str):
            yield f"{item!r},".encode()
        else:
            yield f"{int(item)},".encode()
    yield b")"
