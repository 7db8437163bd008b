"""The outputs as int32 values at a scale, for `NAME_predict_fixed`."""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Ints
from hhv_codegen.integer.finish.link import IntegerLink

# What a refused row gives. No output comes near it.
NO_VALUE = -(1 << 31)


@dataclass(frozen=True)
class FixedOutputs:
    """Output k stands for its integer over 2**scales[k]."""

    scales: tuple[int, ...]
    max_errors: tuple[float, ...]

    @property
    def scale(self) -> int | None:
        """None for outputs so different in size that each needs its own."""
        return self.scales[0] if len(set(self.scales)) == 1 else None

    def run(self, values: Ints, scales: Ints) -> Ints:
        return np.asarray(values >> np.minimum(scales - np.array(self.scales), 31))


def lower_fixed_outputs(
    link: IntegerLink | None, total_scales: tuple[int, ...], max_errors: tuple[float, ...]
) -> FixedOutputs:
    own = np.array(link.fixed_scales if link else total_scales)
    # One scale serves all outputs, unless its step would be more than an output's whole bound.
    shared = ((own == own.min()) | (2.0 ** -int(own.min()) <= np.array(max_errors))).all()
    scales = np.minimum(own, own.min()) if shared else own
    is_cut = (scales < own) | (link is not None and link.template == "exp")
    errors = np.where(is_cut, 1.001 * (max_errors + np.ldexp(1.0, -scales)), max_errors)
    return FixedOutputs(tuple(scales.tolist()), tuple(float(f"{error:.4g}") for error in errors))
