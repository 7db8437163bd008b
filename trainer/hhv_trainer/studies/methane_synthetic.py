"""Synthetic methane isotherms, with the ranges and means of the paper's Table 1. No value is measured.

How capacity depends on the coal is our own rough reading of the paper: it falls with ash and equilibrium
moisture, and rises with fixed carbon.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from hhv_codegen.arrays import Floats

# The least, the mean and the greatest.
TABLE_1 = {
    "ash": (4.85, 18.70, 49.59),
    "moisture": (0.34, 1.10, 2.20),
    "FC": (78.15, 87.74, 93.08),
    "vitrinite": (47.50, 80.77, 97.80),
    "reflectance": (1.67, 2.39, 3.18),
    "equilibrium_moisture": (6.00, 14.22, 33.90),
    "temperature": (24.0, 33.71, 45.0),
    "langmuir_volume": (12.53, 24.25, 37.26),
    "langmuir_pressure": (1.52, 2.03, 2.90),
}
# Each property's correlation with an earlier one, before it is bent to its range.
_TIES = {
    "FC": {"ash": -0.5},
    "reflectance": {"FC": 0.75},
    "langmuir_volume": {"ash": -0.53, "FC": 0.53, "equilibrium_moisture": -0.25, "temperature": -0.08},
    "langmuir_pressure": {"FC": -0.2, "temperature": 0.2},
}
_POINTS = 8
_MEASUREMENT_ERROR = 0.01


def synthetic_isotherms(samples: int = 165, seed: int = 0) -> dict[str, NDArray[Any]]:
    """The columns of a table with eight rows, from about 0.5 to 8.5 MPa, for each sample."""
    rng = np.random.default_rng(seed)
    normal: dict[str, Floats] = {}
    columns: dict[str, NDArray[Any]] = {
        "sample": np.repeat([f"synthetic {number + 1}" for number in range(samples)], _POINTS)
    }
    for name, (low, mean, high) in TABLE_1.items():
        tied = sum(
            (weight * normal[other] for other, weight in _TIES.get(name, {}).items()), np.zeros(samples)
        )
        normal[name] = tied + rng.normal(0, np.sqrt(max(1 - tied.var(), 0.03)), samples)
        share = (mean - low) / (high - low)
        values = stats.beta.ppf(stats.norm.cdf(normal[name]), 7 * share, 7 * (1 - share), low, high - low)
        columns[name] = np.repeat(values.round(2), _POINTS)
    rows = samples * _POINTS
    pressure = (np.tile(np.linspace(0.5, 8.5, _POINTS), samples) + rng.uniform(-0.15, 0.15, rows)).round(2)
    amount = columns.pop("langmuir_volume") * pressure / (columns.pop("langmuir_pressure") + pressure)
    return columns | {
        "pressure": pressure,
        "adsorption": (amount * rng.normal(1, _MEASUREMENT_ERROR, rows)).round(2),
    }
