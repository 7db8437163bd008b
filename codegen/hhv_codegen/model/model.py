"""A model: its terms, and everything that a user of its answers must know."""

import hashlib
import json
from functools import cached_property
from typing import Any, get_args

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.input_types import FLOAT, InputType
from hhv_codegen.model.gaps import gaps_of
from hhv_codegen.model.input_checks import Guard, lower_guard
from hhv_codegen.model.links import NO_LINK, Classes, Link
from hhv_codegen.model.records import Constraint, Input, Interval, Output, Range, Record, Target
from hhv_codegen.model.rows import as_rows
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Term, sharing

__all__ = [
    "TABLE_INPUTS",
    "Classes",
    "Constraint",
    "Input",
    "Interval",
    "Link",
    "Model",
    "Output",
    "Range",
    "Target",
    "widened",
]

# In `provenance`: the inputs of the training table, where the model takes only some of them.
TABLE_INPUTS = "table_inputs"

_encode = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist()).encode


class Model(Record, frozen=True, kw_only=True, eq=False, dict=True):
    target: Target
    inputs: tuple[Input, ...]
    constraints: tuple[Constraint, ...] = ()
    # Empty for one output, which `target` describes.
    outputs: tuple[Output, ...] = ()
    link: Link = NO_LINK
    classes: Classes | None = None
    # For several outputs, that of the one whose own is the largest.
    tolerance: float
    interval: Interval | None = None
    # True for an imported forest, where NaN takes each split's learned direction.
    accepts_missing: bool = False
    # The one kind of fuel that it knows, such as "coal". A table's other columns can show that a row is not of it.
    fuel: str = ""
    description: str = ""
    metrics: dict[str, Any] = msgspec.field(default_factory=dict)
    provenance: dict[str, Any] = msgspec.field(default_factory=dict)
    terms: tuple[Term, ...]

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @property
    def input_type(self) -> InputType:
        return FLOAT

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.outputs or (self.target,))

    @property
    def output_count(self) -> int:
        return len(self.outputs) or 1

    def output_tolerances(self, tolerance: float) -> tuple[float, ...]:
        """Each output's, when the largest is `tolerance`."""
        own = [item.tolerance for item in self.outputs] or [1.0]
        return tuple(tolerance * (item / max(own)) for item in own)

    @property
    def has_complement(self) -> bool:
        """Whether one sum gives the probabilities of two classes, 1 − p and p."""
        two_classes = self.classes is not None and len(self.classes.labels) == 2
        return two_classes and self.link.function == "logistic" and not any(term.sum for term in self.terms)

    @property
    def sum_count(self) -> int:
        return 1 if self.has_complement else self.output_count

    @property
    def is_plain(self) -> bool:
        """Whether the answer is one number, the sum of all the terms."""
        return not self.outputs and self.link.function == "identity" and self.classes is None

    @cached_property
    def id(self) -> str:
        """Sixteen hex digits of the SHA-256 of the model's content."""
        content = self.to_builtins()
        for item in content["inputs"]:
            item.pop("complete", None)
        canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(canonical.encode()).hexdigest()[:16]

    @cached_property
    def guard(self) -> Guard:
        return lower_guard(self.inputs, self.constraints, self.accepts_missing, self.input_type)

    def to_builtins(self) -> dict[str, Any]:
        """The content as it reads back from a file, so that 1 and 1.0, or a NumPy scalar, give one id."""
        content: dict[str, Any] = json.loads(_encode(Model.from_builtins(json.loads(_encode(self)))))
        if self.link == NO_LINK:
            content.pop("link", None)
        for first, *others in sharing(self.terms):
            for number in others:
                for name in self.terms[first].shareable:
                    del content["terms"][number][name]
                content["terms"][number]["like"] = first
        return content

    @staticmethod
    def from_builtins(content: dict[str, Any]) -> "Model":
        if isinstance(terms := content.get("terms"), list):
            content = {**content, "terms": [_with_shared_fields(term, terms) for term in terms]}
        return msgspec.convert(content, Model, dec_hook=_as_array)

    def rows(self, x: ArrayLike) -> Singles:
        """`x` as a device receives it: float32 rows in the order of `inputs`. A data frame is matched by name."""
        return as_rows(x, self.input_names, self.provenance.get(TABLE_INPUTS, ()))

    def filled_rows(self, x: ArrayLike) -> Singles:
        """`rows`, with each input's `fill`, or else NaN, in place of a missing value."""
        return gaps_of(self.inputs, self.accepts_missing).filled(self.rows(x))

    def sums(self, x: ArrayLike) -> Floats:
        """What the terms add up to before the link, with a column for each sum."""
        return self._summed(self.terms, x, self.sum_count)

    @np.errstate(all="ignore")
    def reference(self, x: ArrayLike) -> Floats:
        """The answer, whether or not the model accepts these inputs. Several outputs are columns."""
        sums = self.sums(x)
        outputs = self.link.evaluate(np.hstack([-sums, sums]) if self.has_complement else sums)
        return outputs if self.outputs else outputs[:, 0]

    def half_width(self, x: ArrayLike) -> Floats:
        """Of each row's prediction interval. NaN if the model has none."""
        if self.interval is None:
            return np.full(len(self.rows(x)), np.nan)
        return np.maximum(self._summed(self.interval.terms, x, 1)[:, 0], self.interval.half_width)

    def classify(self, x: ArrayLike) -> Ints:
        """The position in `classes.labels` of each row's class, or −1 for a row that the model does not accept."""
        if self.classes is None:
            raise InputError("This model is not a classifier.")
        return np.where(self.status(x) < Status.OK, -1, self.classes.choose(self.sums(x)))

    def status(self, x: ArrayLike) -> Ints:
        """Each row's `Status`, decided exactly as a device decides it."""
        return self.guard.status(self.rows(x))

    def predict(self, x: ArrayLike) -> Floats:
        """The reference, with NaN for each row that the model does not accept."""
        return np.where(self.status(x) < Status.OK, np.nan, self.reference(x).T).T

    @np.errstate(all="ignore")
    def _summed(self, terms: tuple[Term, ...], x: ArrayLike, count: int) -> Floats:
        rows = self.filled_rows(x).astype(np.float64)
        sums = np.zeros((count, len(rows)))
        for term in terms:
            sums[term.sum] += term.evaluate(rows)
        return sums.T


def _with_shared_fields(term: Any, terms: list[Any]) -> Any:
    """In a file, a term that is `like` another leaves out the fields that they share."""
    if not isinstance(term, dict) or "like" not in term:
        return term
    like = term["like"]
    if not (isinstance(like, int) and 0 <= like < len(terms) and isinstance(terms[like], dict)):
        raise msgspec.ValidationError(f"a term is like term {like!r}, which the model does not have")
    shareable = {name for kind in get_args(Term) for name in kind.shareable}
    shared = {name: value for name, value in terms[like].items() if name in shareable}
    return shared | {name: value for name, value in term.items() if name != "like"}


def _as_array(annotation: Any, values: list[Any]) -> NDArray[Any]:
    dtype = get_args(annotation)[-1]
    return np.array(values, get_args(dtype)[0])


def widened(trained: Range, possible: Range = (-np.inf, np.inf)) -> Range:
    """The accepted range for a training range: a quarter more on each side, within what is possible."""
    low, high = trained
    margin = (high - low or abs(high) or 1.0) / 4
    return max(low - margin, possible[0]), min(high + margin, possible[1])
