"""What follows a model's sums: the link that makes them its outputs, and the rule that makes them a class."""

from itertools import combinations
from typing import Literal

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.model.records import Record

LinkFunction = Literal["identity", "exp", "logistic", "softmax", "normalised_logistic"]
Label = bool | int | float | str

# What a C `int` holds on every processor, with one to spare for "no class".
_MAX_CODE = 32_766


class Link(Record, frozen=True, kw_only=True):
    """output[k] = offsets[k] + gains[k] · function(sums)[k]. Only exp and logistic take gains and offsets."""

    function: LinkFunction = "identity"
    gains: tuple[float, ...] = ()
    offsets: tuple[float, ...] = ()

    def gain(self, output: int) -> float:
        return self.gains[output] if self.gains else 1.0

    def offset(self, output: int) -> float:
        return self.offsets[output] if self.offsets else 0.0

    def evaluate(self, sums: Floats) -> Floats:
        if self.function == "identity":
            return sums
        logarithms = -np.logaddexp(0, -sums) if "logistic" in self.function else sums
        if self.function in ("exp", "logistic"):
            return np.asarray(
                np.array(self.offsets or 0.0) + np.array(self.gains or 1.0) * np.exp(logarithms)
            )
        shares = np.exp(logarithms - logarithms.max(axis=1, keepdims=True))
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


NO_LINK = Link()


class Classes(Record, frozen=True, kw_only=True):
    """The class with the largest sum wins, and the first of equals. A lone sum is for the second of two if above 0.

    With `votes` there is a sum for each of `pairs`. It votes for the pair's first if above 0, else its second.
    """

    labels: tuple[Label, ...]
    votes: bool = False

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.labels)), 2))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(int(label) if _is_code(label) else label) for label in self.labels)

    @property
    def codes(self) -> tuple[int, ...]:
        """What C calls each class: its label where all are small whole numbers, and otherwise its position."""
        if all(map(_is_code, self.labels)):
            return tuple(map(int, self.labels))
        return tuple(range(len(self.labels)))

    @property
    def codes_are_positions(self) -> bool:
        return self.codes == tuple(range(len(self.labels)))

    @property
    def no_code(self) -> int:
        """What C gives for a refused row."""
        return min(0, *self.codes) - 1

    def choose(self, sums: Floats | Ints) -> Ints:
        """The position in `labels` of each row's class."""
        if self.votes:
            return np.asarray(self.tally(sums > 0, sums <= 0).argmax(axis=1))
        return (sums[:, 0] > 0).astype(np.int64) if sums.shape[1] == 1 else np.asarray(sums.argmax(axis=1))

    def tally(self, for_first: Bools, for_second: Bools) -> Ints:
        """Each class's votes, given which pairs count for which side."""
        first, second = np.eye(len(self.labels), dtype=np.int64)[np.array(self.pairs).T]
        return np.asarray(for_first @ first + for_second @ second)


def _is_code(label: Label) -> bool:
    return not isinstance(label, str | bool) and abs(label) <= _MAX_CODE and label == int(label)
