"""What a smooth term is lowered for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.fixed_point.inputs import FixedInputs

# The code counts the weights of a short row in one byte.
_MAX_SHORT_ROW = 255
# With this many weights, a short table saves the bytes of a second routine.
_WEIGHTS_FOR_OWN_ROUTINE = 200


@dataclass(frozen=True)
class PartSpec:
    # Keeps the C names of several parts apart.
    label: str
    inputs: FixedInputs
    # The totals that the part adds to. Its share of each is its value times 2**scale.
    sums: tuple[int, ...]
    scales: Ints
    # The errors to stay within. A part that cannot returns the best that this width gives.
    allowances: Floats
    unrolled: bool
    revision: int
    # Whether the program has no other table of weights, whose routine this part could share.
    alone: bool

    def short_choices(self, unrolled: bool, matrices: Sequence[Floats]) -> tuple[bool, ...]:
        """Whether the weights go in a short table: the choices to try in turn, for straight-line code or not."""
        pays = self.alone or sum(matrix.size for matrix in matrices) >= _WEIGHTS_FOR_OWN_ROUTINE
        if unrolled or self.revision < 2 or not pays or max(map(len, matrices)) > _MAX_SHORT_ROW:
            return (False,)
        return {16: (self.unrolled,), 24: (True, False), 32: (False,)}[self.inputs.width.bits]

    @property
    def units(self) -> Floats:
        """What 1 is in each total."""
        return np.asarray(np.ldexp(1.0, self.scales))
