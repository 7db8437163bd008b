"""The measured fuels that ship with the package."""

from collections.abc import Sequence
from pathlib import Path

from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.options import TableOptions
from hhv_trainer.tables.read_dataset import read_dataset

BIOMASS_CSV = Path(__file__).with_name("data") / "biomass.csv"
BIOMASS_CREDIT = (
    "536 fuels compiled by Ghugare, Tiwary, Elangovan and Tambe (BioEnergy Research, 2014), "
    "from the R package modeldata (MIT licence)"
)


def biomass_dataset(inputs: Sequence[str] | None = None) -> Dataset:
    """The source states no basis, and its values fit the dry one."""
    return read_dataset(BIOMASS_CSV, TableOptions(basis="dry", unit="MJ/kg"), inputs=inputs)
