"""Where a value came from. It travels with the value, so that nothing has to be recorded on the way."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

Value = TypeVar("Value", covariant=True)


@dataclass(frozen=True)
class Trace:
    # The columns whose numbers went in as quantities, each with the basis that it was read on.
    read: frozenset[tuple[int, str | None]] = frozenset()
    # The other columns that had a part: plain numbers, the rows' bases and units, and the terms of a sum.
    consulted: frozenset[int] = frozenset()
    # The moistures and the ash that conversions relied on, each with its basis.
    converters: frozenset[tuple[str, str]] = frozenset()
    # Sentences for the user on what was assumed or concluded.
    notes: tuple[str, ...] = ()

    def __or__(self, other: "Trace") -> "Trace":
        return Trace(
            self.read | other.read,
            self.consulted | other.consulted,
            self.converters | other.converters,
            tuple(dict.fromkeys((*self.notes, *other.notes))),
        )

    @property
    def columns(self) -> frozenset[int]:
        """Every column that had a part."""
        return self.consulted | {index for index, _ in self.read}

    def as_evidence(self) -> "Trace":
        """The trace of a judgement that was made from this value, and holds none of its numbers."""
        return Trace(consulted=self.columns, notes=self.notes)


NO_TRACE = Trace()


def noted(*sentences: str) -> Trace:
    return Trace(notes=sentences)


def consulting(*columns: int) -> Trace:
    return Trace(consulted=frozenset(columns))


def joined(traces: Iterable[Trace]) -> Trace:
    whole = NO_TRACE
    for trace in traces:
        whole |= trace
    return whole


@dataclass(frozen=True, eq=False)
class Traced(Generic[Value]):
    value: Value
    trace: Trace = NO_TRACE

    def __post_init__(self) -> None:
        if isinstance(self.value, np.ndarray):
            # Later stages share the array, so none may write to it.
            self.value.setflags(write=False)
