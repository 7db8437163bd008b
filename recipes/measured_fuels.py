"""The measured fuels that the built-in models are made from, on the dry basis and each with its source.

The compilations copy from each other, so a fuel that appears twice is kept once. They state no basis, and nothing
that is merely far off is dropped: other labs' tables hold such rows too, and an interval must allow for them.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from hhv_codegen.model.model import Target
from hhv_trainer import TableOptions, read_dataset
from hhv_trainer.chemistry.fuel_kinds import unlike
from hhv_trainer.tables.dataset import Dataset

COAL_CREDIT = "U.S. Geological Survey, COALQUAL 3.0 (Palmer et al. 2015, Data Series 975), public domain"
BIOMASS_CREDIT = (
    "Hla, Ilyushechkin, Ord and Roberts, CSIRO, doi:10.25919/3yhq-8a44 (CC BY 4.0); "
    "two compilations by Akara Kijkarncharoensin, 2021 (MIT licence)"
)
PARTS = ("C", "H", "N", "O", "S", "ash", "VM", "FC")
_COALQUAL = dict(
    zip(
        (
            "carbon",
            "hydrogen",
            "nitrogen",
            "oxygen",
            "sulfur",
            "ash",
            "volatile_matter",
            "fixed_carbon",
            "hhv",
        ),
        (*PARTS, "HHV"),
        strict=True,
    )
)
# Model-written words, by which the fuels' names are model-labelled. The first group that matches holds.
_GROUPS = {
    "char": r"char\b|charcoal|chars\b|coke\b|biochar|vegetal coal|^(esc|qrc|sac|phc)\d|carboni[sz]ed",
    "coal and peat": r"coal|lignit|anthracite|bitt?umin|german-anna|elkol|\bpeat\b",
    "waste and sludge": r"sludge|sewage|biosolid|manure|litter|dung|slurry|msw|rdf|refuse|municipal|plastic|paper"
    r"|liquor|tyre|\btire|kelp|algae|^s\d+$|feedlot|bone",
}
WOOD = "wood and crops"
US_COAL = "US coal"
GROUPS = (WOOD, *_GROUPS, US_COAL)
RANKS = (
    "Anthracite",
    "Semianthracite",
    "Low volatile bituminous",
    "Medium volatile bituminous",
    "High volatile A bituminous",
    "High volatile B bituminous",
    "High volatile C bituminous",
    "Subbituminous A",
    "Subbituminous B",
    "Subbituminous C",
    "Lignite A",
    "Lignite B",
    "not stated",
)


def _group(name: str) -> str:
    return next((group for group, words in _GROUPS.items() if re.search(words, name.lower())), WOOD)


def _labelled(table: pl.DataFrame, name: pl.Expr, source: pl.Expr) -> pl.DataFrame:
    numbers = [column for column in (*PARTS, "moisture", "HHV") if column in table.columns]
    group = name.map_elements(_group, return_dtype=pl.String)
    return table.select(pl.col(numbers).cast(pl.Float64), source=source, group=group)


def _coals(folder: Path) -> pl.DataFrame:
    table = pl.read_csv(folder / "coalqual.csv", infer_schema_length=None)
    dry = (pl.col(old).alias(new) / (1 - pl.col("moisture") / 100) for old, new in _COALQUAL.items())
    return table.select(*dry, "moisture", source="site", group=pl.lit(US_COAL))


def _australian(folder: Path) -> pl.DataFrame:
    names = {f"{part} db": part for part in PARTS if part != "ash"} | {"Ash db": "ash", "CV MJ/kg db": "HHV"}
    table = pl.read_csv(folder / "csiro-biomass.csv", infer_schema_length=None).rename(names)
    return _labelled(table.with_columns(pl.col("S").fill_null(0)), pl.col("Subclass"), pl.lit("CSIRO"))


def _compiled_ultimate(folder: Path) -> pl.DataFrame:
    table = pl.read_csv(folder / "biomass-ultimate.csv", infer_schema_length=None)
    # It gives no ash. Oxygen is nearly always taken by difference, so the ash is what the elements leave.
    table = table.with_columns(ash=(100 - pl.sum_horizontal(*PARTS[:5])).clip(0))
    # The heating values of one source were not measured: they are Sheng and Azevedo's formula, to the last digit.
    table = table.filter(pl.col("source") != "ref 16")
    # No solid fuel has twice as much oxygen as carbon, and no fruit is nearly pure carbon.
    table = table.filter(pl.col("O") < 2 * pl.col("C"), pl.col("C") < 95)
    table = table.unique(
        [pl.col("C").round(1), pl.col("HHV").round(1), pl.col("H").round(1)], maintain_order=True
    )
    return _labelled(table, pl.col("sample"), "ultimate " + pl.col("source"))


def _compiled_proximate(folder: Path) -> pl.DataFrame:
    table = pl.read_csv(folder / "biomass-proximate.csv", infer_schema_length=None)
    table = table.filter((pl.sum_horizontal("VM", "FC", "ash") - 100).abs() <= 2)
    table = table.unique([pl.col(name).round(1) for name in ("VM", "ash", "HHV")], maintain_order=True)
    return _labelled(table, pl.col("sample"), "proximate " + pl.col("source"))


@cache
def measured_fuels(folder: Path) -> pl.DataFrame:
    """Dry wt% and MJ/kg, with the `moisture` as received, the `source` and the model-labelled `group`."""
    tables = (read(folder) for read in (_australian, _compiled_ultimate, _compiled_proximate, _coals))
    return pl.concat(tables, how="diagonal").drop_nulls("HHV")


def as_dataset(fuels: pl.DataFrame, inputs: Sequence[str]) -> Dataset:
    """The rows that have these inputs, grouped by their source."""
    fuels = fuels.drop_nulls(inputs)
    sources, groups = np.unique(fuels["source"].to_numpy(), return_inverse=True)
    columns = {name: fuels[name].to_numpy() for name in (*PARTS, "moisture")}
    columns["group"] = np.array([GROUPS.index(group) for group in fuels["group"]], float)
    return Dataset(
        source="measured fuels",
        target=Target(name="HHV", unit="MJ/kg", basis="dry"),
        y=fuels["HHV"].to_numpy(),
        columns=columns,
        inputs=tuple(inputs),
        x=fuels.select(inputs).to_numpy(),
        groups=groups,
        row_numbers=np.arange(len(fuels)),
        grouped_by="source",
        group_names=tuple(sources),
    )


def mixed_fuels(inputs: Sequence[str], fuel: str, folder: Path) -> Dataset:
    """The fuels of one kind, or of all. One coal stands for each county, or the coals would outvote the rest."""
    fuels = measured_fuels(folder).filter((pl.col("group") != US_COAL) | pl.col("source").is_first_distinct())
    data = as_dataset(fuels, inputs)
    return data.take(~unlike(fuel, data.columns, "dry"))


def read_coals(inputs: Sequence[str], basis: str, folder: Path) -> Dataset:
    """The US coals by county. The column `rank` holds the survey's rank as a position in `RANKS`."""
    path, options = folder / "coalqual.csv", TableOptions(basis="ar")
    data = read_dataset(path, options, inputs=inputs, group="site", model_basis=basis)
    names = pl.read_csv(path, infer_schema_length=None)["rank"].fill_null(RANKS[-1])[data.row_numbers - 2]
    return replace(
        data, columns=data.columns | {"rank": np.array([RANKS.index(name) for name in names], float)}
    )
