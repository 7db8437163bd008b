"""The phrases and layouts that cards, reports and commands share."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, Context

from hhv_codegen.model.model import Range, Target
from hhv_trainer.chemistry.bases import BASES


def unit_and_basis(target: Target) -> str:
    """Such as "MJ/kg, dry"."""
    return ", ".join(filter(None, [target.unit or target.name, BASES.get(target.basis, target.basis)]))


def count_of(count: int, noun: str) -> str:
    """Such as "1 tree" or "1,200 trees"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def aligned(rows: Sequence[Sequence[str]], indent: str = "  ") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def span_text(limits: Range | None) -> str:
    return "-" if limits is None else f"{limits[0]:.4g} to {limits[1]:.4g}"


def weighted_sum(weights: Iterable[float], names: Iterable[str]) -> str:
    parts = (
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 and name else f'{abs(weight):.5g} '}{name}"
        for weight, name in zip(weights, names, strict=True)
        if weight
    )
    return " ".join(parts).removeprefix("+ ").strip() or "0"


def target_label(target: Target) -> str:
    return f"{target.name} ({unit_and_basis(target)})" if target.unit else target.name


def bound_text(bound: float) -> str:
    """A bound stays true only if it is rounded up."""
    return str(Context(prec=2, rounding=ROUND_CEILING).create_decimal(repr(float(bound))))
