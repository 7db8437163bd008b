"""Makes the built-in models from measured data, which is not part of the repository.

    python -m recipes.built_in FOLDER [NAME ...]

FOLDER holds coalqual.csv: single samples from COALQUAL 3.0 whose analyses sum to 100 ± 0.5, in wt% and MJ/kg
as received, with H and O excluding moisture and the county in `site`. Models that are not for coal alone also need
csiro-biomass.csv, biomass-ultimate.csv and biomass-proximate.csv, which recipes/measured_fuels.py reads.
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

from hhv_codegen.model.model import Constraint
from hhv_codegen.model_file import save_model
from hhv_trainer.built_in import built_in_path
from hhv_trainer.families import Family
from hhv_trainer.families.base import Task
from hhv_trainer.families.blend import Blend
from hhv_trainer.families.linear import RobustQuadratic
from hhv_trainer.families.network import line_plus_network
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text.model_card import ModelCard
from recipes.blends import ELEMENTS_AND_ASH, PROXIMATE, BentLineAndParikh, BestWhereItIs, LineAndFriedl
from recipes.intervals import in_every_rank
from recipes.measured_fuels import BIOMASS_CREDIT, COAL_CREDIT, mixed_fuels, read_coals
from recipes.published import PUBLISHED
from recipes.recipe import ANY_FUEL, Recipe


# Trees would take under 1% off the coal models' errors, for twice the flash and steps in a feeder's set point.
def _quadratic_and_network(task: Task) -> Blend:
    return Blend((RobustQuadratic(), line_plus_network(task)))


CURVES = Family("curves", "mean of a robust quadratic and a network", _quadratic_and_network, quick=True)
# A proximate analysis leaves skewed errors, whose mean a robust fit would miss.
NETWORK = Family(
    "linear-ann", "a line plus a network", line_plus_network, quick=True, settings={"robust": False}
)
US_COALS = "It has seen only US coals, from lignite to anthracite: no coke, char or peat."
FROM_MOISTURE = "It reads rank from the moisture, so a dried or wetted coal misleads it."
COMPILED = (
    "Most of its data is compiled from many labs and states no basis. Its interval allows for such labs."
)
# Wood chips and bagasse are as wet as lignite, with far less ash.
_TOO_CLEAN = Constraint(name="ash/moisture at least 0.08", weights=(-1.0, 0.08), trained=(-100.0, 0.0))


def _coal(
    description: str,
    inputs: str,
    basis: str,
    family: Family,
    *limits: str,
    widest: float = np.inf,
    constraints: tuple[Constraint, ...] = (),
) -> Recipe:
    """`widest` keeps the mean half-width a little below the one width that 0.1.0 gave every coal."""
    return Recipe(
        description,
        partial(read_coals, inputs.split(), basis),
        family,
        COAL_CREDIT,
        (US_COALS, *limits),
        fuel="coal",
        constraints=constraints,
        interval=partial(in_every_rank, widest=widest),
    )


RECIPES = {
    "coal": _coal(
        "Coal as received, from its ultimate analysis, ash and moisture.",
        "C H N O S ash moisture",
        "ar",
        CURVES,
        "H and O exclude the moisture.",
        widest=0.447,
    ),
    "coal-daf": _coal(
        "Dry ash-free coal, from carbon, hydrogen, nitrogen and sulfur.",
        "C H N S",
        "daf",
        CURVES,
        widest=0.68,
    ),
    "coal-proximate": _coal(
        "Coal as received, from its proximate analysis.",
        "ash moisture VM FC",
        "ar",
        NETWORK,
        FROM_MOISTURE,
        widest=1.5,
    ),
    "coal-proximate-dry": _coal(
        "Dry coal, from a proximate analysis with no total moisture.",
        "ash VM FC",
        "dry",
        NETWORK,
        "It cannot tell a lignite from a high-volatile bituminous coal, so its RMSE is near 2 MJ/kg. "
        "With the total moisture, coal-proximate does far better.",
    ),
    "coal-moisture-ash": _coal(
        "Coal as received, from the ash and the moisture that a belt's gauges give.",
        "ash moisture",
        "ar",
        NETWORK,
        FROM_MOISTURE,
        "Two figures can hardly show that a fuel is not coal.",
        constraints=(_TOO_CLEAN,),
    ),
    "solid-fuel": Recipe(
        "Any dry solid fuel, from its ultimate analysis and ash.",
        partial(mixed_fuels, ELEMENTS_AND_ASH, ""),
        Family(
            "blend-by-fuel",
            "a smooth blend of a line and three correlations",
            lambda _: BestWhereItIs(),
            quick=True,
        ),
        f"{COAL_CREDIT}; {BIOMASS_CREDIT}",
        (
            COMPILED,
            "It has seen few wastes, sludges, chars and peats. For them it is Channiwala and Parikh's formula.",
        ),
        accepted=ANY_FUEL,
    ),
    "biomass": Recipe(
        "Dry wood and crops, from carbon, hydrogen and nitrogen.",
        partial(mixed_fuels, ("C", "H", "N"), "biomass"),
        Family(
            "linear-friedl",
            "mean of a robust line and Friedl's formula",
            lambda _: LineAndFriedl(),
            quick=True,
        ),
        BIOMASS_CREDIT,
        (COMPILED, "It sees neither oxygen nor ash. For waste, sludge or char, use solid-fuel."),
        fuel="biomass",
        accepted=ANY_FUEL,
    ),
    "biomass-proximate": Recipe(
        "Dry wood and crops, from their proximate analysis.",
        lambda folder: _without_us_coals(mixed_fuels(PROXIMATE, "", folder)),
        Family(
            "bent-parikh",
            "mean of a bent line and Parikh's formula",
            lambda _: BentLineAndParikh(),
            quick=True,
        ),
        BIOMASS_CREDIT,
        (
            COMPILED,
            "It cannot see oil, fat or plastic, which count as volatile matter and hold far more heat.",
        ),
        fuel="biomass",
        accepted=ANY_FUEL,
    ),
    **PUBLISHED,
}


def _without_us_coals(data: Dataset) -> Dataset:
    return data.take(np.isnan(data.columns["moisture"]))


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
