"""hhvkit's DE search against SciPy's DE over `cross_val_score`, on the coal paper's ranges.

SciPy gets 10 generations of 15, hhvkit its default effort, and both the same folds and one core. Each winner
is then scored by `cross_val_score`, so that neither search marks its own work. On a small table, luck moves
one run's RMSE by several per cent either way, so the last line is over all the seeds.

    python -m benchmarks.tuning TABLE.csv --basis daf
"""

import time
from typing import Any

import click
import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc
from sklearn.model_selection import cross_val_score
from xgboost import XGBRegressor

from hhv_trainer import TableOptions, read_dataset
from hhv_trainer.families.boosting import PAPER_SPACE, TunedBoosting
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tuning.folds import Split, folds
from hhv_trainer.tuning.workers import workers

POPULATION, GENERATIONS = 15, 10
BOUNDS = {**{name: (span.low, span.high) for name, span in PAPER_SPACE.items()}, "trees": (100, 1000)}
WHOLE = [name in ("max_depth", "trees") for name in BOUNDS]


def cross_validated_rmse(settings: dict[str, Any], data: Dataset, splits: list[Split], seed: int) -> float:
    rest = {name: value for name, value in settings.items() if name != "trees"}
    estimator = XGBRegressor(n_estimators=settings["trees"], n_jobs=1, random_state=seed, **rest)
    scores = cross_val_score(estimator, data.x, data.y, cv=splits, scoring="neg_mean_squared_error")
    return float(np.sqrt(np.average(-scores, weights=[len(held) for _, held in splits])))


def plain_search(data: Dataset, splits: list[Split], seed: int) -> dict[str, Any]:
    def settings(point: Any) -> dict[str, Any]:
        return {
            name: round(value) if whole else float(value)
            for name, value, whole in zip(BOUNDS, point, WHOLE, strict=True)
        }

    start = qmc.LatinHypercube(len(BOUNDS), rng=seed).random(POPULATION)
    found = differential_evolution(
        lambda point: cross_validated_rmse(settings(point), data, splits, seed),
        list(BOUNDS.values()),
        strategy="rand1bin",
        init=qmc.scale(start, *zip(*BOUNDS.values(), strict=True)),
        integrality=WHOLE,
        maxiter=GENERATIONS - 1,
        tol=0,
        polish=False,
        rng=seed,
    )
    return settings(found.x)


def hhvkit_search(data: Dataset, splits: list[Split], seed: int) -> dict[str, Any]:
    search = TunedBoosting(folds=len(splits), random_state=seed)
    search.tune(data.x, data.y, data.groups)
    return search.settings_


@click.command(help=__doc__)
@click.argument("table")
@click.option("--basis")
@click.option("--inputs", default="C,H,N,S", show_default=True)
@click.option("--seed", "seeds", multiple=True, default=(0, 1, 2, 3), show_default=True)
def main(table: str, basis: str | None, inputs: str, seeds: tuple[int, ...]) -> None:
    data = read_dataset(table, TableOptions(basis=basis), inputs=inputs.split(","))
    searches = {"SciPy": plain_search, "hhvkit": hhvkit_search}
    results: dict[str, list[tuple[float, float, float]]] = {name: [] for name in searches}
    for seed in seeds:
        splits, other_splits = folds(data.groups, 10, seed), folds(data.groups, 10, seed + 1)
        for name, search in searches.items():
            with workers(1):
                start = time.process_time()
                settings = search(data, splits, seed)
                seconds = time.process_time() - start
            rmse, fresh = (cross_validated_rmse(settings, data, cv, seed) for cv in (splits, other_splits))
            results[name].append((seconds, rmse, fresh))
            print(
                f"seed {seed}  {name:7}{seconds:7.1f} CPU-s  RMSE {rmse:.4f}, on other folds {fresh:.4f}",
                flush=True,
            )
    time_ratio, same, other = np.mean(results["hhvkit"], axis=0) / np.mean(results["SciPy"], axis=0)
    print(f"hhvkit takes {time_ratio:.2f} of the time; RMSE {same - 1:+.1%}, on other folds {other - 1:+.1%}")


if __name__ == "__main__":
    main()
