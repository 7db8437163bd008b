"""Prints the table by which `hhv predict --net` estimates the elements from a proximate analysis.

python -m recipes.hydrogen FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_trainer.chemistry.net_value import VOLATILE_SHARES
from hhv_trainer.tables.dataset import Dataset
from recipes.measured_fuels import as_dataset, measured_fuels


def read(folder: Path) -> Dataset:
    """The US coals and the Australian fuels, which have both analyses."""
    return as_dataset(measured_fuels(folder), ("H", "O", "N", "VM", "FC"))


def fit(data: Dataset) -> Floats:
    """Hydrogen, and oxygen plus nitrogen, in wt% of the combustible matter at each of `VOLATILE_SHARES`."""
    hydrogen, oxygen, nitrogen, volatile, fixed = data.x.T
    combustible = volatile + fixed
    tents = [np.interp(volatile / combustible, VOLATILE_SHARES, row) for row in np.eye(len(VOLATILE_SHARES))]
    design = np.column_stack(tents) * combustible[:, None] / 100
    return np.asarray(np.linalg.lstsq(design, np.column_stack([hydrogen, oxygen + nitrogen]))[0].T)


if __name__ == "__main__":
    print(fit(read(Path(sys.argv[1]))).round(2).tolist())
