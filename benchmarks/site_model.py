"""Default `train` on a few of a county's coals, and on 254 coals, against the built-in that it starts from.

    python -m benchmarks.site_model FOLDER

FOLDER holds coalqual.csv and coal-daf-254.csv. The shipped built-ins and priors have seen every county, so both are
made again from half of the counties, tested on the other half, and then the other way about.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np
import polars as pl

from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_trainer import predict, train
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.text.phrases import aligned
from recipes.built_in import RECIPES
from recipes.site_priors import priors_of

PROXIMATE = ["moisture", "ash", "volatile_matter", "fixed_carbon", "hhv"]
COLUMNS = {
    "coal": [*PROXIMATE, "carbon", "hydrogen", "nitrogen", "oxygen", "sulfur"],
    "coal-proximate": PROXIMATE,
}
_SYMBOLS = {"volatile_matter": "VM", "fixed_carbon": "FC"} | {
    name: name[0].upper() for name in COLUMNS["coal"][5:]
}
_DRAWS, _FEWEST_TO_TEST = 2, 10


def made_without(name: str, counties: set[str], folder: Path) -> tuple[Model, dict[str, Any]]:
    """The built-in and its prior."""
    data = RECIPES[name].read(folder)
    data = data.take(~_in_counties(data, counties))
    training = train(data, RECIPES[name].family)
    with patch("recipes.recipe.train", lambda *_, **__: training):  # once is enough
        return RECIPES[name].fit(data), priors_of({name: training})


def _in_counties(data: Dataset, counties: set[str]) -> Any:
    return np.isin(data.group_names, list(counties))[data.groups]


def _trained(table: Any, start: Model, priors: dict[str, Any], basis: str) -> Model:
    with patch("hhv_trainer.families.site_prior.stored_priors", lambda: priors):
        return train(table, basis=basis, start=start, jobs=1).model


def county_trials(
    coals: pl.DataFrame,
    counties: set[str],
    start: Model,
    priors: dict[str, Any],
    columns: list[str],
    rows: int,
) -> Iterator[list[float]]:
    """For each draw: both mean squared errors, and the shares answered, ok, and held by the interval."""
    for county in sorted(counties):
        table = coals.filter(pl.col("site") == county).select(columns)
        for draw in range(_DRAWS if len(table) >= rows + _FEWEST_TO_TEST else 0):
            drawn = table.sample(fraction=1, shuffle=True, seed=draw)
            model, rest = _trained(drawn[:rows], start, priors, "ar"), drawn[rows:]
            x = rest.rename(_SYMBOLS, strict=False).select(model.input_names).to_numpy()
            lab, status = rest["hhv"].to_numpy(), model.status(x)
            ours, theirs = (item.reference(x) - lab for item in (model, start))
            ok, held = status == Status.OK, np.abs(ours) <= model.half_width(x)
            yield [
                np.mean(ours**2),
                np.mean(theirs**2),
                np.mean(status >= Status.OK),
                ok.mean(),
                held[ok].mean(),
            ]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rows", default=15, help="Of a county, to train on.")
def main(folder: Path, rows: int) -> None:
    coals = pl.read_csv(folder / "coalqual.csv", infer_schema_length=None)
    counties = sorted(set(coals["site"]))
    halves = [set(counties[0::2]), set(counties[1::2])]
    lines = [("start", "trials", "RMSE", "the start's", "ratio", "mean ratio", "answered", "ok", "held")]
    for name, columns in COLUMNS.items():
        trials = np.array(
            [
                trial
                for half in halves
                for trial in county_trials(coals, half, *made_without(name, half, folder), columns, rows)
            ]
        )
        ours, theirs = np.sqrt(trials[:, :2].mean(axis=0))
        figures = ours, theirs, ours / theirs, np.sqrt(trials[:, 0] / trials[:, 1]).mean()
        shares = (f"{share:.1%}" for share in np.nanmean(trials[:, 2:], axis=0))
        lines.append((name, str(len(trials)), *(f"{figure:.3f}" for figure in figures), *shares))
    print(f"{rows} coals of a county, tested on its others:", *aligned(lines), sep="\n")

    table = pl.read_csv(folder / "coal-daf-254.csv")
    everything, results = RECIPES["coal-daf"].read(folder), []
    for half in halves:
        unseen = half - set(table["site"])
        start, priors = made_without("coal-daf", unseen, folder)
        model, test = _trained(table, start, priors, "daf"), everything.take(_in_counties(everything, unseen))
        columns = {name: test.columns[name] for name in model.input_names}
        results.append(
            [predict(model, columns, basis="daf").value - test.y, start.reference(test.x) - test.y]
        )
    ours, theirs = np.concatenate(results, axis=1)
    print(
        f"254 coals, tested on {len(ours):,} of other counties: RMSE {np.sqrt(np.nanmean(ours**2)):.3f}, "
        f"the start's {np.sqrt(np.mean(theirs**2)):.3f}, refused {np.isnan(ours).sum()}"
    )


if __name__ == "__main__":
    main()
