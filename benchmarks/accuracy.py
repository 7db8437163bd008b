"""The built-in recipes and default training against the usual alternatives, on sources that none has seen.

    python -m benchmarks.accuracy FOLDER [NAME ...]

FOLDER holds the measured data that the recipes read, and coal-daf-254.csv. A NAME is a built-in, `254` or
`hydrogen`. Each recipe is made again, interval and all, without a fifth of the counties or papers, and tested on
those. Errors are in MJ/kg. `within` is the share of the `ok` rows that are inside their own intervals.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LinearRegression

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_trainer import TableOptions, read_dataset, train
from hhv_trainer.built_in import BUILT_INS
from hhv_trainer.chemistry.correlations import CORRELATIONS, applicable
from hhv_trainer.chemistry.fuel_kinds import unlike
from hhv_trainer.chemistry.net_value import VOLATILE_SHARES
from hhv_trainer.evaluation.metrics import score
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tuning.folds import folds
from recipes import hydrogen
from recipes.built_in import RECIPES
from recipes.measured_fuels import GROUPS, RANKS, mixed_fuels, read_coals

# The coal paper's Table 4.
PAPER = {"learning_rate": 0.0702, "max_depth": 5, "subsample": 0.5077, "colsample_bytree": 0.9512}
Pairs = Iterable[tuple[Dataset, Dataset]]


def _answers(model: Model, seen: Dataset, unseen: Dataset, with_xgboost: bool) -> dict[str, Floats]:
    status, basis = model.status(unseen.x), unseen.target.basis
    inputs = dict(zip(unseen.inputs, unseen.x.T, strict=True))
    answers = {
        "measured": unseen.y,
        "group": unseen.columns["rank" if "rank" in unseen.columns else "group"],
        "answered": status >= Status.OK,
        "ok": (status == Status.OK) & ~unlike(model.fuel, unseen.columns, basis),
        "half-width": model.half_width(unseen.x),
        "hhvkit": model.reference(unseen.x),
        "line": LinearRegression().fit(seen.x, seen.y).predict(unseen.x),
        **{item.name: item.evaluate(inputs, basis) for item in applicable(inputs, basis)},
    }
    if with_xgboost:
        from xgboost import XGBRegressor

        answers["XGBoost"] = (
            XGBRegressor(n_estimators=864, n_jobs=1, **PAPER).fit(seen.x, seen.y).predict(unseen.x)
        )
    return answers


def _line(title: str, rows: dict[str, Floats]) -> str:
    errors = {
        name: score(rows["measured"], rows[name])
        for name in rows
        if name in ("hhvkit", "line", "XGBoost", *CORRELATIONS)
    }
    formulas = [name for name in errors if name in CORRELATIONS and np.isfinite(errors[name].mae)]
    best = sorted(formulas, key=lambda name: errors[name].mae)[:1]
    # The formula that a lab would otherwise use is shown even where another does better.
    usual = [name for name in ("channiwala-parikh", "parikh", "friedl") if name in formulas][:1]
    shown = dict.fromkeys([*(name for name in errors if name not in CORRELATIONS), *best, *usual])
    ok = rows["ok"]
    within = (np.abs(rows["hhvkit"] - rows["measured"]) <= rows["half-width"])[ok]
    held = f"{within.mean():6.1%} within ±{rows['half-width'][ok].mean():.3f}" if ok.any() else " " * 20
    figures = ", ".join(f"{name} {errors[name].rmse:.3f}/{errors[name].mae:.3f}" for name in shown)
    return f"  {title:27} {len(ok):5} {rows['answered'].mean():6.1%} answered {ok.mean():6.1%} ok {held}  {figures}"


def compare(
    title: str, make: Callable[[Dataset], Model], pairs: Pairs, groups: Sequence[str], with_xgboost: bool
) -> None:
    parts = [_answers(make(seen), seen, unseen, with_xgboost) for seen, unseen in pairs]
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    print(f"{title}, with each RMSE/MAE", _line("all", rows), sep="\n")
    for number in np.unique(rows["group"]):
        print(
            _line(
                groups[int(number)], {name: values[rows["group"] == number] for name, values in rows.items()}
            ),
            flush=True,
        )


def _by_source(data: Dataset, tested: Dataset) -> Iterator[tuple[Dataset, Dataset]]:
    """Not the folds of the model's card, nor those on which the recipes were compared."""
    for _, held in folds(tested.groups, 5, seed=100):
        sources = np.array(tested.group_names)[np.unique(tested.groups[held])]
        yield data.take(~np.isin(data.group_names, sources)[data.groups]), tested.take(held)


def built_in(name: str, folder: Path, with_xgboost: bool) -> None:
    recipe = RECIPES[name]
    data = recipe.read(folder)
    # A model of biomass meets every kind of fuel here, to show what it flags.
    tested, groups = (
        (data, RANKS) if recipe.fuel == "coal" else (mixed_fuels(data.inputs, "", folder), GROUPS)
    )
    compare(name, recipe.fit, _by_source(data, tested), groups, with_xgboost)


def from_254_coals(folder: Path, with_xgboost: bool) -> None:
    path, options = folder / "coal-daf-254.csv", TableOptions(basis="daf")
    seen, counties = read_dataset(path, options), read_dataset(path, options, group="site").group_names
    others = read_coals(seen.inputs, "daf", folder)
    unseen = others.take(~np.isin(others.group_names, counties)[others.groups])
    compare("hhv train on 254 coals", lambda seen: train(seen).model, [(seen, unseen)], RANKS, with_xgboost)


def estimated_hydrogen(folder: Path) -> None:
    data, errors, groups = hydrogen.read(folder), [], []
    # The Australian fuels are the one source that is not coal, so they can be held out only one by one.
    apart = np.where(np.isnan(data.columns["moisture"]), -1 - data.row_numbers, data.groups)
    for kept, held in folds(np.unique(apart, return_inverse=True)[1], 5, seed=100):
        seen, unseen = data.take(kept), data.take(held)
        measured, _, _, volatile, fixed = unseen.x.T
        in_combustible = np.interp(volatile / (volatile + fixed), VOLATILE_SHARES, hydrogen.fit(seen)[0])
        errors += list(in_combustible * (volatile + fixed) / 100 - measured)
        groups += list(unseen.columns["group"])
    print("hydrogen from a proximate analysis, RMSE in dry wt%")
    for number in np.unique(groups):
        print(f"  {GROUPS[int(number)]:27} {np.sqrt(np.mean(np.square(errors)[groups == number])):.2f}")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice([*BUILT_INS, "254", "hydrogen"]))
@click.option("--xgboost/--no-xgboost", default=True, help="Fit the coal paper's XGBoost too.")
def main(folder: Path, names: tuple[str, ...], xgboost: bool) -> None:
    for name in names or (*BUILT_INS, "254", "hydrogen"):
        if name == "254":
            from_254_coals(folder, xgboost)
        elif name == "hydrogen":
            estimated_hydrogen(folder)
        else:
            built_in(name, folder, xgboost)


if __name__ == "__main__":
    main()
