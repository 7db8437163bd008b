"""Errors of predictions against measurements."""

from dataclasses import asdict, dataclass

import numpy as np

from hhv_codegen.arrays import Floats


@dataclass(frozen=True)
class Metrics:
    """In the target's unit, except `mape` (%), `r` and `r2`. A figure that the rows cannot give is NaN."""

    rows: int
    rmse: float
    mse: float
    mae: float
    mape: float
    # Predicted less measured.
    bias: float
    r: float
    r2: float

    def as_dict(self) -> dict[str, float | None]:
        """With None for NaN, as JSON needs."""
        return {name: value if np.isfinite(value) else None for name, value in asdict(self).items()}


def score(measured: Floats, predicted: Floats) -> Metrics:
    errors = predicted - measured
    mse = float(np.mean(errors**2))
    nonzero = measured != 0
    varies = np.ptp(measured) > 0
    return Metrics(
        rows=len(measured),
        rmse=mse**0.5,
        mse=mse,
        mae=float(np.mean(np.abs(errors))),
        mape=100 * float(np.mean(np.abs(errors[nonzero] / measured[nonzero]))) if nonzero.any() else np.nan,
        bias=float(np.mean(errors)),
        r=float(np.corrcoef(measured, predicted)[0, 1]) if varies and np.ptp(predicted) > 0 else np.nan,
        r2=1 - mse / float(np.var(measured)) if varies else np.nan,
    )
