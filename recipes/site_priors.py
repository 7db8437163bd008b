"""Measures how much US counties differ from the built-in coal models, which is the prior of a site model.

    python -m recipes.site_priors FOLDER

FOLDER holds coalqual.csv. Each county's errors come from a model that was fitted without it.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_trainer import train
from hhv_trainer.evaluation.training import Training
from hhv_trainer.families.site_prior import NOISE_FREEDOM, PRIORS_FILE, Prior, prior_key, typical_scales
from recipes.built_in import RECIPES

STARTS = ("coal", "coal-daf", "coal-proximate", "coal-proximate-dry", "coal-moisture-ash")
# A county with hundreds of samples must not outvote the rest.
_FEWEST_ROWS, _MOST_ROWS = 5, 60
_ROUNDS = 25
# A county's own noise is shrunk towards the usual one as if by this many rows.
_NOISE_ROWS = 8


def _spread(designs: list[Floats], errors: list[Floats], diagonal: bool) -> tuple[Floats, float]:
    """The covariance of the counties' lines and the usual noise, by expectation-maximisation."""
    noise, size = float(np.concatenate(errors).var() / 2), designs[0].shape[1]
    covariance = np.eye(size) * noise / 2
    states = [(np.ones(len(own)), noise) for own in errors]
    for _ in range(_ROUNDS):
        precision, moments = np.linalg.inv(covariance), []
        for at, (design, own) in enumerate(zip(designs, errors, strict=True)):
            weights, variance = states[at]
            doubt = np.linalg.inv(precision + (design.T * weights) @ design / variance)
            line = doubt @ (design.T * weights) @ own / variance
            squares = (own - design @ line) ** 2 + np.einsum("ij,jk,ik->i", design, doubt, design)
            weights = (NOISE_FREEDOM + 1) / (NOISE_FREEDOM + squares / variance)
            states[at] = weights, (_NOISE_ROWS * noise + weights @ squares) / (_NOISE_ROWS + len(own))
            moments.append(np.outer(line, line) + doubt)
        covariance = np.mean(moments, axis=0)
        if diagonal:
            covariance = np.diag([covariance[0, 0]] + [np.diag(covariance)[1:].mean()] * (size - 1))
        noise = float(1 / np.mean([1 / variance for _, variance in states]))
    return covariance, noise


def _counties(groups: Ints) -> list[Ints]:
    rng = np.random.default_rng(0)
    rows = (rng.permutation(np.flatnonzero(groups == group))[:_MOST_ROWS] for group in np.unique(groups))
    return [part for part in rows if len(part) >= _FEWEST_ROWS]


def priors_of(trainings: Mapping[str, Training]) -> dict[str, Any]:
    """One for each model's inputs, and under "any" the mean shares of its squared error, for other starts."""
    priors: dict[str, Any] = {}
    shares = []
    for training in trainings.values():
        data = training.dataset.take(training.test_rows)
        variables, errors = (
            np.column_stack([data.x, training.test_predictions]),
            data.y - training.test_predictions,
        )
        counties = _counties(data.groups)
        own = [errors[rows] for rows in counties]
        whole = Prior(variables.mean(axis=0), variables.std(axis=0), np.zeros(0), 0)
        covariance, noise = _spread([whole.design(variables[rows]) for rows in counties], own, diagonal=False)
        priors[prior_key(training.model)] = {
            "centres": whole.centres.tolist(),
            "scales": whole.scales.tolist(),
            "covariance": covariance.tolist(),
            "noise": noise,
        }
        parts = (variables[rows] for rows in counties)
        centred = [
            Prior(part.mean(axis=0), typical_scales(training.model, part), np.zeros(0), 0).design(part)
            for part in parts
        ]
        covariance, noise = _spread(centred, own, diagonal=True)
        shares.append(np.array([covariance[0, 0], covariance[1, 1], noise]) / np.mean(errors**2))
    return {
        "any": dict(zip(("offset", "slope", "noise"), np.mean(shares, axis=0).tolist(), strict=True))
    } | priors


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    priors = priors_of({name: train(RECIPES[name].read(folder), RECIPES[name].family) for name in STARTS})
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in priors.items())
    PRIORS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(priors["any"])


if __name__ == "__main__":
    main()
