"""The integer program that the C is written from. Run in NumPy, it is the device's twin."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Bools, Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.float_bits import as_int32, to_float
from hhv_codegen.fixed_point.inputs import FixedInputs
from hhv_codegen.fixed_point.numbers import Numbers, short_hash
from hhv_codegen.integer.finish.decision import Decision
from hhv_codegen.integer.finish.fixed_outputs import NO_VALUE, FixedOutputs, lower_fixed_outputs
from hhv_codegen.integer.finish.half_width import HalfWidth
from hhv_codegen.integer.finish.link import Exponential, IntegerLink
from hhv_codegen.integer.layouts import Layout
from hhv_codegen.integer.part import Part
from hhv_codegen.integer.smooth.products import ProductSum
from hhv_codegen.integer.trees.base import Walk
from hhv_codegen.model.input_checks import Guard
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status

_FEW_INPUTS = 24


class Answers(NamedTuple):
    """With several outputs, all but `status` have a column for each."""

    status: Ints
    value: Singles
    low: Singles
    high: Singles


class FixedAnswers(NamedTuple):
    status: Ints
    value: Ints


class Labels(NamedTuple):
    status: Ints
    # As in `Classes.codes`.
    label: Ints


@dataclass(frozen=True, eq=False)
class Program:
    model: Model
    layout: Layout
    guard: Guard
    inputs: FixedInputs
    # Each sum is (its start + the parts' shares) / 2**its scale.
    scales: tuple[int, ...]
    starts: tuple[int, ...]
    parts: tuple[Part, ...]
    # None where the sums are the outputs.
    link: IntegerLink | None
    decision: Decision | None
    half_width: HalfWidth | None
    # For each output.
    max_errors: tuple[float, ...]
    # Leaves are multiples of 2**-leaf_scale. None without trees, or with several sums.
    leaf_scale: int | None

    @property
    def max_error(self) -> float:
        return max(self.max_errors)

    def bounds(self, reference: Floats) -> Floats:
        """The proven limit on the error of each of these values. After exp it shrinks with the value."""
        limits = np.broadcast_to(np.array(self.max_errors), reference.shape)
        return np.fmin(limits, self.link.bounds(reference)) if isinstance(self.link, Exponential) else limits

    @cached_property
    def id(self) -> str:
        """A hash of the layout's name and of every number that an answer depends on. The C text has no part in it."""
        totals = *self.scales, *self.starts, *(self.half_width.numbers if self.half_width else (None,))
        parts = tuple(part.numbers for part in self.parts)
        numbers: Numbers = self.layout.name, self.guard.numbers, self.inputs.numbers, totals, parts
        if self.link or self.decision or any(part.sums != (0,) for part in self.parts):
            finish = (step.numbers if step else None for step in (self.link, self.decision))
            numbers += tuple(part.sums for part in self.parts), *finish
        return short_hash(numbers)

    @property
    def interval_parts(self) -> tuple[Part, ...]:
        return self.half_width.parts if self.half_width else ()

    @property
    def all_parts(self) -> tuple[Part, ...]:
        return self.parts + self.interval_parts

    @property
    def checks_in_code(self) -> bool:
        """Whether each input has its own quick check. Beside a short walk, a loop over them is too slow."""
        short = all(isinstance(part, Walk) and part.is_short for part in self.parts)
        return self.layout.unrolled or (short and bool(self.parts) and len(self.model.inputs) <= _FEW_INPUTS)

    @property
    def shares_words(self) -> bool:
        """Whether the inputs' words are kept in an array. A lone short linear sum converts each as it goes."""
        users = [part for part in self.parts if not isinstance(part, Walk)]
        lone = len(users) == 1 and isinstance(users[0], ProductSum) and users[0].reads_inputs_once
        return self.guard.sums is not None or bool(self.interval_parts) or (bool(users) and not lone)

    @property
    def ends_scale(self) -> int:
        """That of the interval's ends, which may need more room than the answer."""
        return self.scales[0] - (self.half_width.answer_shift if self.half_width else 0)

    @property
    def float_scale(self) -> int | None:
        """The scale of every integer that becomes a float, if they have the same."""
        if self.link:
            return self.link.float_scale
        scales = {*self.scales, self.ends_scale}
        return scales.pop() if len(scales) == 1 else None

    @np.errstate(all="ignore")  # NaN and subnormals are inputs like any other
    def run(self, x: ArrayLike) -> Answers:
        status, usable, rows, words, totals = self._evaluate(x)
        value, low, high = np.full((3, len(status), self.model.output_count), np.nan, np.float32)
        value[usable] = to_float(*self._outputs(totals))
        if self.half_width:
            low[usable], high[usable] = self.half_width.ends(rows, words, totals, self.ends_scale)
        return Answers(status, *(item if self.model.outputs else item[:, 0] for item in (value, low, high)))

    @cached_property
    def fixed(self) -> FixedOutputs:
        return lower_fixed_outputs(self.link, self.scales, self.max_errors)

    @np.errstate(all="ignore")
    def run_fixed(self, x: ArrayLike) -> FixedAnswers:
        """What `NAME_predict_fixed` gives, at `fixed.scales`."""
        status, usable, _, _, totals = self._evaluate(x)
        value = np.full((len(status), self.model.output_count), NO_VALUE)
        value[usable] = self.fixed.run(*self._outputs(totals))
        return FixedAnswers(status, value if self.model.outputs else value[:, 0])

    @np.errstate(all="ignore")
    def classify(self, x: ArrayLike) -> Labels:
        if self.decision is None:
            raise InputError("This model is not a classifier.")
        status, usable, _, _, totals = self._evaluate(x)
        classes = self.decision.classes
        label = np.full(len(status), classes.no_code)
        label[usable] = np.array(classes.codes)[classes.choose(totals)]
        status[usable] = np.where(self.decision.too_close(totals), Status.TOO_CLOSE, status[usable])
        return Labels(status, label)

    def _outputs(self, totals: Ints) -> tuple[Ints, Ints]:
        return self.link.run(totals) if self.link else (totals, np.array(self.scales))

    def _evaluate(self, x: ArrayLike) -> tuple[Ints, Bools, Singles, Ints, Ints]:
        """Each row's status and whether it is accepted; then the inputs, words and totals of those that are."""
        rows = self.model.rows(x)
        status = self.guard.status(rows)
        usable = status >= Status.OK
        rows = self.guard.gaps.filled(rows[usable])
        words = self.inputs.run(rows)
        totals = np.tile(np.array(self.starts, np.int64), (len(rows), 1))
        for part in self.parts:
            totals[:, part.sums] += part.run(rows, words)
        return status, usable, rows, words, as_int32(totals)
