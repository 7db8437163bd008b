"""Differential evolution over cross-validated settings.

SciPy breeds the candidates (DE/rand/1 with binomial crossover, no polishing). Each generation then races
through the folds: a candidate that can no longer win drops out, and its score is estimated.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer.text import progress

Settings = dict[str, Any]
# The sum of squared errors on one fold's held-out rows, at each of the sizes that one fit gives for free
# (10, 20, ... trees, say): always as many sizes, perhaps one, with inf for a size that is not allowed.
FoldErrors = Callable[[Settings, int], Floats]

# The shares of the folds after which candidates drop out. At most _SHARE_KEPT of them go on, and only those
# that would win if, on the folds left, they had _OPTIMISM times the error of the best of the _LEADERS.
_HEATS = (0.1, 0.2, 0.4, 0.7, 1.0)
_SHARE_KEPT = 0.6
_OPTIMISM = 0.95
_LEADERS = 8
_SMALLEST_POPULATION = 5


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    integer: bool = False
    log: bool = False

    def at(self, position: float) -> float:
        """The value at a position from 0 to 1."""
        low, high = (self.low - 0.499, self.high + 0.499) if self.integer else (self.low, self.high)
        value = float(low * (high / low) ** position if self.log else low + (high - low) * position)
        return round(value) if self.integer else float(f"{value:.4g}")


@dataclass(frozen=True)
class Trial:
    generation: int
    settings: Settings
    # Index of the best size on the error curve.
    size_index: int
    # Cross-validated; an estimate where the candidate was dropped before the last fold.
    rmse: float
    complete: bool


@dataclass(frozen=True)
class SearchResult:
    best: Trial
    trials: tuple[Trial, ...]


@dataclass
class _Race:
    fold_errors: FoldErrors
    fold_count: int
    rows: int
    trials: list[Trial] = field(default_factory=list)
    # Each fold's error, for every candidate that ran them all.
    finishers: list[Floats] = field(default_factory=list)

    def run(self, candidates: list[Settings], generation: int) -> Floats:
        order = self._telling_folds_first()
        curves: list[list[Floats]] = [[] for _ in candidates]
        running, done = list(range(len(candidates))), 0
        for reached in sorted({math.ceil(share * self.fold_count) for share in _HEATS}):
            if done:
                running = self._survivors({index: _least(curves[index]) for index in running}, order[done:])
            tasks = [(index, int(fold)) for index in running for fold in order[done:reached]]
            found = Parallel()(delayed(self.fold_errors)(candidates[index], fold) for index, fold in tasks)
            for (index, _), curve in zip(tasks, found, strict=True):
                curves[index].append(np.atleast_1d(curve))
            done = reached

        sizes = [int(np.argmin(np.sum(own, axis=0))) for own in curves]
        self.finishers += [np.array(curves[index])[np.argsort(order), sizes[index]] for index in running]
        leaders = self._leaders()
        for settings, own, size in zip(candidates, curves, sizes, strict=True):
            total = max(_least(own) + leaders[:, order[len(own) :]].sum(axis=1).mean(), leaders[0].sum())
            rmse = float(total / self.rows) ** 0.5
            self.trials.append(Trial(generation, settings, size, rmse, len(own) == self.fold_count))
        return np.array([trial.rmse for trial in self.trials[-len(candidates) :]])

    def _leaders(self) -> Floats:
        return np.array(sorted(self.finishers, key=np.sum)[:_LEADERS])

    def _telling_folds_first(self) -> Ints:
        """A few awkward rows often decide the race, so the folds that part the leaders most come first."""
        if not self.finishers:
            return np.arange(self.fold_count)
        return np.argsort(-np.nan_to_num(self._leaders(), posinf=0).std(axis=0), kind="stable")

    def _survivors(self, totals: dict[int, float], folds_left: Ints) -> list[int]:
        ranked = sorted(totals, key=totals.__getitem__)
        max_kept = max(2, math.ceil(_SHARE_KEPT * len(ranked)))
        if not self.finishers:
            return ranked[:max_kept]
        leaders = self._leaders()
        best_finish = _OPTIMISM * leaders[:, folds_left].sum(axis=1).min()
        return [index for index in ranked[:max_kept] if totals[index] + best_finish <= leaders[0].sum()]


def _least(curves: list[Floats]) -> float:
    return float(np.sum(curves, axis=0).min())


def population_and_generations(candidates: int) -> tuple[int, int]:
    population = max(_SMALLEST_POPULATION, round(1.22 * candidates**0.5))
    return population, max(1, round(candidates / population))


def evolve(
    fold_errors: FoldErrors,
    space: Mapping[str, Span],
    *,
    fold_count: int,
    rows: int,
    candidates: int,
    seed: int,
    stage: str = "Tuning",
) -> SearchResult:
    """Try about `candidates` settings. `rows` is the number of held-out rows over all folds.

    The fits run on the workers of the active `joblib.parallel_config`, which do not affect the result.
    """
    population, generations = population_and_generations(candidates)
    race = _Race(fold_errors, fold_count, rows)

    def score_generation(positions: Floats) -> Floats:
        generation = len(race.trials) // population
        progress.report(stage, generation, generations)
        settings = [
            {name: span.at(position) for (name, span), position in zip(space.items(), column, strict=True)}
            for column in positions.T
        ]
        # SciPy would take inf to mean "not scored yet".
        return np.nan_to_num(race.run(settings, generation), nan=1e30, posinf=1e30)

    rng = np.random.default_rng(seed)
    differential_evolution(
        score_generation,
        [(0.0, 1.0)] * len(space),
        strategy="rand1bin",
        init=qmc.LatinHypercube(len(space), rng=rng).random(population),
        maxiter=generations - 1,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=rng,
    )
    progress.report(stage, generations, generations)
    best = min((trial for trial in race.trials if trial.complete), key=lambda trial: trial.rmse)
    return SearchResult(best, tuple(race.trials))
