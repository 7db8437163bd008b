"""The built-in recipes and default training against the usual alternatives, on fuels that none has seen.

    python -m benchmarks.accuracy FOLDER

FOLDER holds coalqual.csv, coal-daf-254.csv and csiro-biomass.csv. Errors are in MJ/kg.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LinearRegression
from xgboost import XGBRegressor

from hhv_codegen.model.model import Model
from hhv_trainer import TableOptions, load, read_dataset, train
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tuning.folds import folds
from recipes.built_in import RECIPES

# The coal paper's Table 4.
PAPER = {"learning_rate": 0.0702, "max_depth": 5, "subsample": 0.5077, "colsample_bytree": 0.9512}


def compare(
    title: str, make: Callable[[Dataset], Model], pairs: Iterable[tuple[Dataset, Dataset]], correlation: str
) -> None:
    results = []
    for seen, unseen in pairs:
        model = make(seen)
        ours = model.reference(unseen.x)
        paper = XGBRegressor(n_estimators=864, n_jobs=1, **PAPER)
        results.append(
            [
                unseen.y,
                np.abs(ours - unseen.y) <= model.interval.half_width,
                model.status(unseen.x),
                ours,
                LinearRegression().fit(seen.x, seen.y).predict(unseen.x),
                paper.fit(seen.x, seen.y).predict(unseen.x),
                CORRELATIONS[correlation].evaluate(unseen.columns, unseen.target.basis),
            ]
        )
    measured, covered, status, *predictions = np.hstack(results)
    print(
        f"{title}: {len(measured):,} rows, {covered.mean():.1%} within the interval, "
        f"{np.mean(status > 0):.1%} flagged as unlike the training data, {np.sum(status < 0)} refused"
    )
    for name, predicted in zip(("hhvkit", "line", "paper's XGBoost", correlation), predictions, strict=True):
        errors = score(measured, predicted)
        print(f"  {name:18} RMSE {errors.rmse:.3f}  MAE {errors.mae:.3f}", flush=True)


def over_counties(name: str, folder: Path, correlation: str) -> None:
    recipe = RECIPES[name]
    data = recipe.read(folder)
    # Not the folds of the model's card, nor those on which the recipes were compared.
    pairs = ((data.take(kept), data.take(held)) for kept, held in folds(data.groups, 5, seed=100))
    compare(name, lambda seen: train(seen, recipe.family).model, pairs, correlation)


def from_254_coals(folder: Path) -> None:
    path, options = folder / "coal-daf-254.csv", TableOptions(basis="daf")
    seen, counties = read_dataset(path, options), read_dataset(path, options, group="site").group_names
    others = read_dataset(
        folder / "coalqual.csv", TableOptions(basis="ar"), inputs=seen.inputs, group="site", model_basis="daf"
    )
    unseen = others.take(~np.isin(others.group_names, counties)[others.groups])
    compare("hhv train on 254 coals", lambda seen: train(seen).model, [(seen, unseen)], "F1")


def other_biomass(folder: Path) -> None:
    seen = RECIPES["biomass"].read(folder)
    unseen = read_dataset(folder / "csiro-biomass.csv", inputs=seen.inputs, model_basis="dry")
    compare("biomass", lambda seen: load("biomass"), [(seen, unseen)], "friedl")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    other_biomass(folder)
    from_254_coals(folder)
    over_counties("coal", folder, "channiwala-parikh")
    over_counties("coal-proximate", folder, "majumder")
    over_counties("coal-daf", folder, "mason-gandhi")


if __name__ == "__main__":
    main()
