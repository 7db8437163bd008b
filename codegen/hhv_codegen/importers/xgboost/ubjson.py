"""The part of UBJSON that XGBoost writes. XGBoost's own reader crashes the process on a file cut short."""

import io
from typing import Any

import numpy as np

_NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def is_ubjson(content: bytes) -> bool:
    """An object opens with a brace and the type of its first key's length."""
    return content[:1] == b"{" and content[1:2] in _NUMBERS


def loads(content: bytes) -> Any:
    """Raises ValueError for anything malformed."""
    reader = _Reader(content)
    return reader.value(reader.take(1))


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._stream = io.BytesIO(content)
        self._size = len(content)

    def take(self, count: int) -> bytes:
        if count > self._size - self._stream.tell():
            raise ValueError("it ends too soon")
        return self._stream.read(count)

    def value(self, marker: bytes) -> Any:
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == b"S":
            return self._text(self.take(1))
        if marker == b"[":
            return self._array()
        if marker == b"{":
            return {self._text(first): self.value(self.take(1)) for first in iter(lambda: self.take(1), b"}")}
        return self._numbers(marker, 1)[0]

    def _numbers(self, marker: bytes, count: int) -> Any:
        if marker not in _NUMBERS:
            raise ValueError(f"an unknown marker at byte {self._stream.tell()}")
        kind = np.dtype(_NUMBERS[marker])
        return np.frombuffer(self.take(count * kind.itemsize), kind).tolist()

    def _length(self, marker: bytes) -> int:
        (length,) = self._numbers(marker, 1)
        if not isinstance(length, int) or length < 0:
            raise ValueError(f"a bad length at byte {self._stream.tell()}")
        return length

    def _text(self, length_marker: bytes) -> str:
        return self.take(self._length(length_marker)).decode()

    def _array(self) -> Any:
        kind, marker = b"", self.take(1)
        if marker == b"$":
            kind, marker = self.take(1), self.take(1)
        if marker != b"#":
            raise ValueError(f"an array without a length at byte {self._stream.tell()}")
        count = self._length(self.take(1))
        return self._numbers(kind, count) if kind else [self.value(self.take(1)) for _ in range(count)]
