"""The integer program that the C is written from. Run in NumPy, it is the device's twin."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray
from hhv_codegen.fixed_point.float_bits import as_int32, to_float
from hhv_codegen.fixed_point.inputs import FixedInputs
from hhv_codegen.fixed_point.numbers import Numbers, short_hash
from hhv_codegen.integer.layouts import Layout
from hhv_codegen.integer.smooth.products import ProductSum
from hhv_codegen.integer.trees.base import Walk
from hhv_codegen.model.input_checks import Guard
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status


class Part(Protocol):
    """Code that adds its share to the program's 32-bit total."""

    @property
    def template(self) -> str:
        """Names the template whose macros `definitions` and `statements` write this part."""

    @property
    def error(self) -> float:
        """A proven limit on |share − the terms that it stands for|, in the output's unit."""

    @property
    def tables(self) -> list[ConstantArray]: ...

    @property
    def code_bytes(self) -> float:
        """An estimate, for AVR."""

    @property
    def stack_bytes(self) -> int:
        """Of its working values, on AVR."""

    @property
    def summary(self) -> str:
        """What it adds, as a phrase for the steps at the top of the C."""

    @property
    def numbers(self) -> Numbers:
        """Every number that `run` depends on."""

    def run(self, x: Singles, words: Ints) -> Ints:
        """The share, modulo 2³², for accepted inputs and their fixed-point words."""


class Answers(NamedTuple):
    status: Ints
    value: Singles
    low: Singles
    high: Singles


@dataclass(frozen=True, eq=False)
class Program:
    model: Model
    layout: Layout
    guard: Guard
    inputs: FixedInputs
    # The answer is (start + the parts' shares) / 2**scale.
    scale: int
    start: int
    parts: tuple[Part, ...]
    half_width: int | None
    max_error: float
    # Leaves are multiples of 2**-leaf_scale; None without trees.
    leaf_scale: int | None

    @cached_property
    def id(self) -> str:
        """A hash of the layout's name and of every number that an answer depends on. The C text has no part in it."""
        total = self.scale, self.start, self.half_width
        parts = tuple(part.numbers for part in self.parts)
        return short_hash((self.layout.name, self.guard.numbers, self.inputs.numbers, total, parts))

    @property
    def shares_words(self) -> bool:
        """Whether the inputs' words are kept in an array. A lone short linear sum converts each as it goes."""
        users = [part for part in self.parts if not isinstance(part, Walk)]
        lone = len(users) == 1 and isinstance(users[0], ProductSum) and users[0].reads_inputs_once
        return self.guard.sums is not None or (bool(users) and not lone)

    @np.errstate(all="ignore")  # NaN and subnormals are inputs like any other
    def run(self, x: ArrayLike) -> Answers:
        rows = self.model.rows(x)
        status = self.guard.status(rows)
        usable = status >= Status.OK
        rows = rows[usable]
        words = self.inputs.run(rows)
        total = sum((part.run(rows, words) for part in self.parts), np.full(len(rows), self.start))

        def answer(offset: int | None) -> Singles:
            values = np.full(len(usable), np.nan, np.float32)
            if offset is not None:
                values[usable] = to_float(as_int32(total + offset), self.scale)
            return values

        return Answers(
            status, answer(0), answer(self.half_width and -self.half_width), answer(self.half_width)
        )
