"""Makes the built-in models from measured data, which is not part of the repository.

    python -m recipes.built_in FOLDER [NAME ...]

FOLDER holds coalqual.csv: single samples from COALQUAL 3.0 whose analyses sum to 100 ± 0.5, in wt% and MJ/kg
as received, with H and O excluding moisture and the county in `site`. `biomass` uses the embedded table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
from msgspec.structs import replace

from hhv_codegen.model.model import Model
from hhv_codegen.model_file import save_model
from hhv_trainer import TableOptions, read_dataset, train
from hhv_trainer.built_in import built_in_path
from hhv_trainer.embedded import BIOMASS_CREDIT, biomass_dataset
from hhv_trainer.families import Family
from hhv_trainer.families.base import Task
from hhv_trainer.families.blend import Blend
from hhv_trainer.families.correlation import Published
from hhv_trainer.families.linear import RobustLinear, RobustQuadratic
from hhv_trainer.families.network import line_plus_network
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text.model_card import ModelCard


@dataclass(frozen=True)
class Recipe:
    description: str
    read: Callable[[Path], Dataset]
    family: Family
    credit: str
    limits: tuple[str, ...]

    def make(self, folder: Path) -> Model:
        model = train(self.read(folder), self.family).model
        return replace(
            model,
            description=f"{self.description} {model.description}",
            provenance={**model.provenance, "credit": self.credit, "limits": self.limits},
        )


def _coalqual(inputs: str, basis: str, folder: Path) -> Dataset:
    path, options = folder / "coalqual.csv", TableOptions(basis="ar")
    return read_dataset(path, options, inputs=inputs.split(), group="site", model_basis=basis)


# Trees would take under 1% off the coal models' errors, for twice the flash and steps in a feeder's set point.
def _quadratic_and_network(task: Task) -> Blend:
    return Blend((RobustQuadratic(), line_plus_network(task)))


# Flexible families learn the habits of the labs in one compilation, and do no better on the next.
# Friedl's correlation was fitted to other samples, so taking the mean with it pools more labs.
def _line_and_friedl(task: Task) -> Blend:
    return Blend((RobustLinear(), Published(task.inputs, task.target.basis, "friedl")))


CURVES = Family("curves", "mean of a robust quadratic and a network", _quadratic_and_network, quick=True)
# A proximate analysis leaves skewed errors, whose mean a robust fit would miss.
NETWORK = Family(
    "linear-ann", "a line plus a network", line_plus_network, quick=True, settings={"robust": False}
)
COAL_CREDIT = "U.S. Geological Survey, COALQUAL 3.0 (Palmer et al. 2015, Data Series 975), public domain"
US_COALS = "It has seen only US coals, from lignite to anthracite: no coke, char or peat."

RECIPES = {
    "coal": Recipe(
        "Coal as received, from its ultimate analysis, ash and moisture.",
        partial(_coalqual, "C H N O S ash moisture", "ar"),
        CURVES,
        COAL_CREDIT,
        (US_COALS, "H and O exclude the moisture."),
    ),
    "coal-daf": Recipe(
        "Dry ash-free coal, from carbon, hydrogen, nitrogen and sulfur.",
        partial(_coalqual, "C H N S", "daf"),
        CURVES,
        COAL_CREDIT,
        (US_COALS,),
    ),
    "coal-proximate": Recipe(
        "Coal as received, from its proximate analysis.",
        partial(_coalqual, "ash moisture VM FC", "ar"),
        NETWORK,
        COAL_CREDIT,
        (US_COALS, "It reads rank partly from the moisture, so a dried or wetted coal misleads it."),
    ),
    "biomass": Recipe(
        "Dry biomass, from carbon, hydrogen and nitrogen.",
        lambda folder: biomass_dataset(["C", "H", "N"]),
        Family("linear-friedl", "mean of a robust line and Friedl's formula", _line_and_friedl, quick=True),
        BIOMASS_CREDIT,
        (
            "Its data is a compilation from many labs that states no basis; the values fit dry.",
            "Errors are larger for fuels far from wood and crop residues, such as chars and sludges.",
        ),
    ),
}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(RECIPES)))
def main(folder: Path, names: tuple[str, ...]) -> None:
    for name in names or RECIPES:
        model = RECIPES[name].make(folder)
        save_model(model, built_in_path(name))
        print(f"{name}\n{ModelCard(model)}\n")


if __name__ == "__main__":
    main()
