"""What a smooth term is lowered for."""

from dataclasses import dataclass

from hhv_codegen.fixed_point.inputs import FixedInputs


@dataclass(frozen=True)
class PartSpec:
    # Keeps the C names of several parts apart.
    label: str
    inputs: FixedInputs
    # The part's share is its value times 2**scale.
    scale: int
    # The error to stay within. A part that cannot returns the best that this width gives.
    allowance: float
    unrolled: bool
