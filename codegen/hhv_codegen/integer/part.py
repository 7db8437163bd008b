"""What the lowering of any term gives."""

from typing import Protocol

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray
from hhv_codegen.fixed_point.numbers import Numbers


class Part(Protocol):
    """Code that adds its shares to some of the program's 32-bit totals."""

    @property
    def template(self) -> str:
        """Names the template whose macros `definitions` and `statements` write this part."""

    @property
    def sums(self) -> tuple[int, ...]:
        """The totals that it adds to."""

    @property
    def errors(self) -> Floats:
        """For each of them, a proven limit on |share − the terms that it stands for|, in the sum's unit."""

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
        """A column for each share, modulo 2³², for accepted inputs and their fixed-point words."""
