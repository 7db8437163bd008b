"""Turning names, text and numbers into C that means only what it should."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

# A generated header of one of these names would hide the real one.
_SYSTEM_HEADERS = frozenset(
    {"arduino", "assert", "ctype", "errno", "features", "float", "inttypes", "limits", "math", "signal"}
    | {"stdarg", "stdbool", "stddef", "stdint", "stdio", "stdlib", "string", "strings", "time", "unistd"}
)


def _word_characters(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_")


def identifier(text: str) -> str:
    """A lower-case name that is safe as a prefix of C identifiers and as a file name."""
    name = _word_characters(text).lower() or "model"
    return f"model_{name}" if name[0].isdigit() or name in _SYSTEM_HEADERS else name


def macro_suffixes(texts: Iterable[str]) -> list[str]:
    """A different upper-case suffix for each text."""
    suffixes: dict[str, None] = {}
    for position, text in enumerate(texts):
        suffix = _word_characters(re.sub(r"^-(?=\d)", "minus_", text)).upper() or str(position)
        while suffix in suffixes:
            suffix += f"_{position}"
        suffixes[suffix] = None
    return list(suffixes)


def string_literal(text: str) -> str:
    # Octal escapes end after three digits, and escaping "?" rules out trigraphs.
    escaped = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode())
    return f'"{"".join(escaped)}"'


def comment(text: str) -> str:
    """One line of text that can neither end the comment that it stands in nor open another."""
    line = " ".join("".join(c if c.isprintable() and c != "\\" else " " for c in text).split())
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line)


def float_literal(value: float) -> str:
    """The shortest literal that reads back as this finite float32."""
    return f"{np.float32(value)!s}f"


def unsigned_type(largest: int) -> str:
    return next(f"uint{bits}_t" for bits in (8, 16, 32) if largest < 1 << bits)


def int32_literal(value: int) -> str:
    return f"{'-' if value < 0 else ''}INT32_C(0x{abs(value):08X})"


def power_of_two_literal(exponent: int) -> str:
    """An integer where an int32 holds it, and otherwise an exact floating-point constant."""
    return f"INT32_C({1 << exponent})" if 0 <= exponent < 31 else repr(2.0**exponent)


def uint32_literal(value: int) -> str:
    """The value modulo 2³²."""
    return f"UINT32_C({int(value) % (1 << 32)})"
