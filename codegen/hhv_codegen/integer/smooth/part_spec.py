"""What a smooth term is lowered for."""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.fixed_point.inputs import FixedInputs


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

    @property
    def units(self) -> Floats:
        """What 1 is in each total."""
        return np.asarray(np.ldexp(1.0, self.scales))
