"""A network with one hidden layer of tanh neurons."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import Linear, Network
from hhv_trainer.families import network_training
from hhv_trainer.families.base import Task, TermRegressor, Terms, standardise
from hhv_trainer.tuning.folds import hold_out

Algorithm = Literal["lm", "br", "scg"]

MAX_NEURONS = 200


@dataclass(frozen=True)
class _Problem:
    """The weights are one vector: the hidden layer's, the output's, then the direct part's."""

    # Standardised inputs after a column of ones.
    design: Floats
    y: Floats
    hidden: int
    # How many columns of `design` reach the output directly: the ones alone, or all.
    direct: int

    def split(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        end = self.design.shape[1] * self.hidden
        return weights[:end].reshape(-1, self.hidden), weights[end : -self.direct], weights[-self.direct :]

    def errors(self, weights: Floats) -> Floats:
        inner, outer, direct = self.split(weights)
        predicted: Floats = np.tanh(self.design @ inner) @ outer + self.design[:, : self.direct] @ direct
        return predicted - self.y

    def jacobian(self, weights: Floats) -> Floats:
        inner, outer, _ = self.split(weights)
        activations = np.tanh(self.design @ inner)
        slopes = self.design[:, :, None] * ((1 - activations**2) * outer)[:, None, :]
        return np.hstack([slopes.reshape(len(self.y), -1), activations, self.design[:, : self.direct]])

    def mse(self, weights: Floats) -> float:
        return float(np.mean(self.errors(weights) ** 2))


@dataclass(frozen=True)
class _Run:
    weights: Floats
    cost: float
    best_epoch: int
    history: Floats


class TanhNetwork(TermRegressor):
    """`algorithm` is Levenberg-Marquardt, Bayesian regularisation or scaled conjugate gradient.

    Training stops when the error on `validation_share` of the rows has not fallen for `patience` epochs;
    with a share of 0 it runs until it converges. The best of `restarts` starts is kept. `shortcut` adds a
    line from the inputs to the output.
    Under Bayesian regularisation `robust` uses Huber's loss and `widest_prior` limits the weights' spread.

    After fitting, `history_` holds each epoch's training and validation MSE, `best_epoch_` counts from 1, and
    `validation_rows_` lists the rows that were held back.
    """

    def __init__(
        self,
        hidden: int = 9,
        algorithm: Algorithm = "lm",
        validation_share: float = 0.15,
        patience: int = 6,
        epochs: int = 200,
        restarts: int = 5,
        shortcut: bool = False,
        robust: bool = False,
        widest_prior: float = 1.0,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.algorithm = algorithm
        self.validation_share = validation_share
        self.patience = patience
        self.epochs = epochs
        self.restarts = restarts
        self.shortcut = shortcut
        self.robust = robust
        self.widest_prior = widest_prior
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        if self.algorithm not in ("lm", "br", "scg"):
            raise InputError(f"The algorithm is lm, br or scg, not {self.algorithm!r}.")
        if min(self.hidden, self.epochs, self.restarts) < 1 or not 0 <= self.validation_share < 1:
            raise InputError("hidden, epochs and restarts must be at least 1, and validation_share below 1.")
        if self.hidden > MAX_NEURONS or not self.widest_prior > 0:
            raise InputError(f"hidden must be at most {MAX_NEURONS}, and widest_prior above 0.")
        z, mean, scale = standardise(x)
        target, y_mean, y_scale = standardise(y)
        design = np.column_stack([np.ones(len(z)), z])
        direct_count = design.shape[1] if self.shortcut else 1
        kept, held = np.arange(len(y)), np.arange(0)
        if self.validation_share:
            kept, held = hold_out(groups, self.validation_share, self.random_state)
        training = _Problem(design[kept], target[kept], self.hidden, direct_count)
        validation = _Problem(design[held], target[held], self.hidden, direct_count) if len(held) else None

        rng = np.random.default_rng(self.random_state)
        best = min((self._run(training, validation, rng) for _ in range(self.restarts)), key=lambda r: r.cost)
        self.history_, self.best_epoch_ = best.history * y_scale**2, best.best_epoch
        self.validation_rows_ = held
        self.settings_ = {"layers": f"{x.shape[1]}-{self.hidden}-1", "epochs": best.best_epoch}

        inner, outer, direct = training.split(best.weights)
        weights = inner[1:] / scale[:, None]
        network = Network(
            intercept=float(y_mean + y_scale * direct[0]),
            weights=(weights,),
            biases=(inner[0] - mean @ weights,),
            activation="tanh",
            output_weights=outer * y_scale,
        )
        if not self.shortcut:
            return (network,)
        slopes = direct[1:] * y_scale / scale
        return Linear(intercept=float(-slopes @ mean), weights=slopes), network

    def _epochs(self, problem: _Problem, rng: np.random.Generator) -> Iterator[Floats]:
        width = problem.design.shape[1]
        inner = rng.normal(0, 0.7 / np.sqrt(width), width * self.hidden)
        start = np.concatenate([inner, rng.normal(0, 0.1, self.hidden), np.zeros(problem.direct)])
        yield start
        if self.algorithm == "lm":
            yield from network_training.levenberg_marquardt(problem, start)
        elif self.algorithm == "scg":
            yield from network_training.scaled_conjugate_gradient(problem, start)
        else:
            decayed: Bools = np.arange(len(start)) < len(start) - problem.direct
            yield from network_training.bayesian_regularisation(
                problem, start, decayed, self.robust, self.widest_prior
            )

    def _run(self, training: _Problem, validation: _Problem | None, rng: np.random.Generator) -> _Run:
        history = []
        best_epoch, best_cost, best_weights = 0, np.inf, np.empty(0)
        for epoch, weights in enumerate(islice(self._epochs(training, rng), self.epochs + 1)):
            history.append((training.mse(weights), validation.mse(weights) if validation else np.nan))
            cost = history[-1][1 if validation else 0]
            if validation is None or cost < best_cost:
                best_epoch, best_cost, best_weights = epoch, cost, weights
            elif epoch - best_epoch >= self.patience:
                break
        return _Run(best_weights, best_cost, best_epoch, np.array(history[1:]).reshape(-1, 2))


def levenberg_marquardt(task: Task) -> TermRegressor:
    return TanhNetwork(random_state=task.seed)


def conjugate_gradient(task: Task) -> TermRegressor:
    # Its epochs are far shorter strides than Levenberg-Marquardt's.
    return TanhNetwork(algorithm="scg", patience=30, epochs=1000, random_state=task.seed)


def bayesian(task: Task) -> TermRegressor:
    return TanhNetwork(algorithm="br", validation_share=0.0, epochs=100, restarts=1, random_state=task.seed)


def line_plus_network(task: Task) -> TermRegressor:
    # A narrow prior lets the network bend the line gently, and no more, which suits fuels.
    estimator: TermRegressor = bayesian(task).set_params(
        hidden=6, shortcut=True, robust=True, widest_prior=0.2
    )
    return estimator
