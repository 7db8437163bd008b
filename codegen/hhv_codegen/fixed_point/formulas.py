"""Real values as text, for the comments that stand beside the integers. Input j is written `x[j]`."""

from collections.abc import Iterable

import numpy as np

from hhv_codegen.arrays import FLOAT32_MAX


def real(value: float) -> str:
    return f"{value + 0.0:.7g}"


def exact(value: float) -> str:
    """The shortest text that reads back as this float32."""
    return str(np.float32(value))


def span(low: float, high: float) -> str:
    if low <= -FLOAT32_MAX:
        return "any finite value" if high >= FLOAT32_MAX else f"up to {real(high)}"
    return f"from {real(low)}" if high >= FLOAT32_MAX else f"{real(low)} to {real(high)}"


def indexed(array: str, count: int) -> list[str]:
    return [f"{array}[{j}]" for j in range(count)]


def minus(name: str, value: float) -> str:
    return f"({name} {'-' if value > 0 else '+'} {real(abs(value))})" if value else name


def summands(weights: Iterable[float], names: Iterable[str]) -> list[str]:
    return [f"{real(weight)} * {name}" for weight, name in zip(weights, names, strict=True)]


def sum_of(weights: Iterable[float], names: Iterable[str], constant: float = 0.0) -> str:
    """Such as `C - 0.5 * H + 2`."""
    text = ""
    for weight, name in [*zip(weights, names, strict=True), (constant, "")]:
        size = real(abs(weight))
        term = size if not name else name if abs(weight) == 1 else f"{size} * {name}"
        if weight and text:
            text += f" {'-' if weight < 0 else '+'} {term}"
        elif weight:
            text = f"-{term}" if weight < 0 else term
    return text or "0"
