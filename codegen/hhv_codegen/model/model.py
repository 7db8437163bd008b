"""A regression model: its terms, and everything that a user of its answers must know."""

import hashlib
import json
from functools import cached_property
from typing import Any, get_args

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.model.input_checks import Guard, lower_guard
from hhv_codegen.model.records import Constraint, Input, Interval, Range, Record, Target
from hhv_codegen.model.rows import as_rows
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Term

__all__ = ["Constraint", "Input", "Interval", "Model", "Range", "Target", "widened"]

_encode = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist()).encode


class Model(Record, frozen=True, kw_only=True, eq=False, dict=True):
    target: Target
    inputs: tuple[Input, ...]
    constraints: tuple[Constraint, ...] = ()
    tolerance: float
    interval: Interval | None = None
    # True for an imported forest, where NaN takes each split's learned direction.
    accepts_missing: bool = False
    description: str = ""
    metrics: dict[str, Any] = msgspec.field(default_factory=dict)
    provenance: dict[str, Any] = msgspec.field(default_factory=dict)
    terms: tuple[Term, ...]

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @cached_property
    def id(self) -> str:
        """Sixteen hex digits of the SHA-256 of the model's content."""
        canonical = json.dumps(self.to_builtins(), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(canonical.encode()).hexdigest()[:16]

    @cached_property
    def guard(self) -> Guard:
        return lower_guard(self.inputs, self.constraints, self.accepts_missing)

    def to_builtins(self) -> dict[str, Any]:
        """The content as it reads back from a file, so that 1 and 1.0, or a NumPy scalar, give one id."""
        content: dict[str, Any] = json.loads(_encode(Model.from_builtins(json.loads(_encode(self)))))
        return content

    @staticmethod
    def from_builtins(content: dict[str, Any]) -> "Model":
        return msgspec.convert(content, Model, dec_hook=_as_array)

    def rows(self, x: ArrayLike) -> Singles:
        """`x` as a device receives it: float32 rows in the order of `inputs`. A data frame is matched by name."""
        return as_rows(x, self.input_names)

    def reference(self, x: ArrayLike) -> Floats:
        """The sum of the terms, whether or not the model accepts these inputs."""
        with np.errstate(all="ignore"):
            rows = self.rows(x).astype(np.float64)
            return sum((term.evaluate(rows) for term in self.terms), np.zeros(len(rows)))

    def status(self, x: ArrayLike) -> Ints:
        """Each row's `Status`, decided exactly as a device decides it."""
        return self.guard.status(self.rows(x))

    def predict(self, x: ArrayLike) -> Floats:
        """The reference, with NaN for each row that the model does not accept."""
        return np.where(self.status(x) < Status.OK, np.nan, self.reference(x))


def _as_array(annotation: Any, values: list[Any]) -> NDArray[Any]:
    dtype = get_args(annotation)[-1]
    return np.array(values, get_args(dtype)[0])


def widened(trained: Range, possible: Range = (-np.inf, np.inf)) -> Range:
    """The accepted range for a training range: a quarter more on each side, within what is possible."""
    low, high = trained
    margin = (high - low or abs(high) or 1.0) / 4
    return max(low - margin, possible[0]), min(high + margin, possible[1])
