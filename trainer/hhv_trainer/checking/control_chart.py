"""A control chart of a model's errors, in the order of time."""

from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints

# Nelson's second rule.
RUN = 9
# The weight of the newest row in the moving average.
_SMOOTHING = 0.2


@dataclass(frozen=True, eq=False)
class ControlChart:
    """Shewhart's chart of single values, centred on no error. Each array is in the order of time."""

    # Positions among the rows compared.
    order: Ints
    errors: Floats
    # The standard deviation that each row's error should have.
    sigma: Floats

    @property
    def beyond_limits(self) -> Bools:
        return np.abs(self.errors) > 3 * self.sigma

    @property
    def in_run(self) -> Bools:
        """The rows in a run on one side that is too long for chance."""
        side = np.sign(self.errors)
        run = np.cumsum(np.append(0, side[1:] != side[:-1]))
        # The longest run that chance gives grows by one each time that the rows double.
        longest = max(RUN, int(np.log2(len(side))) + 5)
        return np.asarray((np.bincount(run)[run] >= longest) & (side != 0))

    @property
    def moving_average(self) -> Floats:
        weights = _SMOOTHING * (1 - _SMOOTHING) ** np.arange(60)
        return np.convolve(self.errors, weights)[: len(self.errors)]
