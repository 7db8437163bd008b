"""How much sites differ from a model made for all of them, and what one site's rows add to that.

A site's error is taken to be a line in the inputs and in the start's own answer, plus noise. `site_priors.json`
has the spread of those lines among US counties, and `recipes/site_priors.py` makes it.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.model import Model

PRIORS_FILE = Path(__file__).with_name("site_priors.json")
# Of Student's t for the noise: a mistyped row gets little say.
NOISE_FREEDOM = 8
# A table may be a fair draw of all fuels, or far more unlike them than any county is.
# Each alternative has a factor on the
# covariance, a variance added to the offset and to each slope (in those of the noise), and its probability.
_ALTERNATIVES = (
    (0.03, 0, 0, 0.2),
    (1, 0, 0, 0.7),
    (1, 30, 0, 0.06),
    (8, 30, 1, 0.025),
    (1, 1e3, 30, 0.01),
    (1, 1e5, 1e4, 0.005),
)
# The site's noise over the usual one, as the logarithm of their variances' ratio.
_NOISE_STEPS = np.arange(-16, 7, 0.25)
_NOISE_SPREAD = 0.6
# In standard deviations of the site's rows.
_FAR = 3.0


@dataclass(frozen=True, eq=False)
class Prior:
    """The line's variables are a one, then the inputs and the start's answer, less `centres` and over `scales`."""

    centres: Floats
    scales: Floats
    covariance: Floats
    noise: float

    def design(self, variables: Floats) -> Floats:
        return np.column_stack([np.ones(len(variables)), (variables - self.centres) / self.scales])


@cache
def stored_priors() -> dict[str, Any]:
    priors: dict[str, Any] = json.loads(PRIORS_FILE.read_text(encoding="utf-8"))
    return priors


def prior_key(model: Model) -> str:
    return f"{model.target.name} {model.target.basis} from {' '.join(model.input_names)}"


def typical_scales(model: Model, variables: Floats) -> Floats:
    """About each variable's standard deviation among all fuels, of which one site's is a third at the most."""
    spreads = np.maximum(3 * variables.std(axis=0), 1e-6 * np.maximum(np.abs(variables).max(axis=0), 1))
    ranges = [np.ptp(item.trained or item.accepted) / 6 for item in model.inputs]
    own = len(ranges)
    spreads[:own] = np.maximum(spreads[:own], np.minimum(ranges, 1e3 * spreads[:own]))
    # The answer is nearly a line in the inputs, so its own slope is kept small.
    spreads[own:] *= 3
    return np.asarray(spreads)


def prior_for(start: Model, variables: Floats, usual_error: float) -> Prior:
    """`variables` are the start's inputs, any others, and its answer. `usual_error` is its own for such fuels."""
    priors, count = stored_priors(), variables.shape[1]
    shares, centres, scales = priors["any"], variables.mean(axis=0), typical_scales(start, variables)
    covariance = np.diag([shares["offset"]] + [shares["slope"]] * count) * usual_error**2
    if start.fuel != "coal" or (stored := priors.get(prior_key(start))) is None:
        return Prior(centres, scales, covariance, shares["noise"] * usual_error**2)
    known = np.array([*range(len(start.inputs)), count - 1])
    centres[known], scales[known] = stored["centres"], stored["scales"]
    covariance[np.ix_([0, *known + 1], [0, *known + 1])] = stored["covariance"]
    return Prior(centres, scales, covariance, stored["noise"])


def likeliest_line(prior: Prior, design: Floats, errors: Floats, groups: Ints, widths: Floats) -> Floats:
    """The posterior mean of the line's coefficients. A row's noise is in proportion to its interval's width."""
    # Mallows's weights: one odd fuel, far from the rest, must not set a slope.
    spread = np.maximum(design.std(axis=0), 1e-12)
    farthest = np.abs((design - design.mean(axis=0)) / spread).max(axis=1)
    precision = (np.median(widths) / widths) ** 2
    say = precision * (_FAR / np.maximum(farthest, _FAR)) ** 4
    weights = say
    for _ in range(6):
        line, noise = _posterior(prior, design, errors, weights)
        left = errors - design @ line
        robust = (NOISE_FREEDOM + 1) / (NOISE_FREEDOM + precision * left**2 / noise)
        weights = say * robust * _independent_share(left, groups)
    return _posterior(prior, design, errors, weights)[0]


def _posterior(prior: Prior, design: Floats, errors: Floats, weights: Floats) -> tuple[Floats, float]:
    """The line and the noise, averaged over the alternatives and the sizes of noise by their evidence."""
    noises = prior.noise * np.exp(_NOISE_STEPS)
    noise_odds = -2 * np.log1p((_NOISE_STEPS / _NOISE_SPREAD) ** 2 / 3)
    gram, moments = (design.T * weights) @ design, (design.T * weights) @ errors
    total, rows = weights @ errors**2, min(weights.sum(), len(errors))
    lines, odds = [], []
    for factor, offset, slope, probability in _ALTERNATIVES:
        added = prior.noise * np.array([offset] + [slope] * (len(gram) - 1)) + 1e-9 * prior.noise
        root = np.linalg.cholesky(factor * prior.covariance + np.diag(added))
        strengths, directions = np.linalg.eigh(root.T @ gram @ root)
        strengths, along = np.maximum(strengths, 0), directions.T @ root.T @ moments
        shrunk = along / (strengths + noises[:, None])
        unexplained = np.maximum(total - shrunk @ along, 0) / noises
        complexity = rows * np.log(noises) + np.log1p(strengths / noises[:, None]).sum(axis=1)
        lines.append(shrunk @ (root @ directions).T)
        odds.append(np.log(probability) + noise_odds - (unexplained + complexity) / 2)
    shares = np.exp(np.array(odds) - np.max(odds))
    shares /= shares.sum()
    return np.einsum("an,anc->c", shares, np.array(lines)), float(shares.sum(axis=0) @ noises)


def _independent_share(left: Floats, groups: Ints) -> Floats:
    """How much of a row each is worth, given how alike the errors of one group are: Kish's design effect."""
    group = np.unique(groups, return_inverse=True)[1]
    sizes, sums = np.bincount(group), np.bincount(group, left)
    pairs, squares = np.sum(sizes * (sizes - 1)), left @ left
    if not pairs or not squares:
        return np.ones(len(left))
    alike = np.clip((sums @ sums - squares) / pairs / (squares / len(left)), 0, 1)
    return np.asarray(1 / (1 + (sizes[group] - 1) * alike))
