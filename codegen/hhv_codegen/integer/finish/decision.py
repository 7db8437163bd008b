"""Choosing a class from the totals, and knowing when the library might choose another."""

import math
from dataclasses import dataclass

import numpy as np

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.integer.trees.rearrange import first_leaves, in_preorder
from hhv_codegen.model.links import Classes
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import LEAF, Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term

_FLOAT32_UNIT = 2.0**-24
# Sums this close can round to one float32 probability, of which a library then takes the first.
_SAME_PROBABILITY = 2.0**-20
# The steepest slope of exp(−r²) is √(2 / e).
_KERNEL_SLOPE = 0.858


@dataclass(frozen=True, eq=False)
class Decision:
    classes: Classes
    # A lead of no more than this proves nothing. A lone total, or one that votes, leads by its distance from 0.
    margin: int

    @property
    def numbers(self) -> Numbers:
        return self.classes.codes, self.classes.votes, self.margin

    def too_close(self, totals: Ints) -> Bools:
        if self.classes.votes:
            winner = self.classes.choose(totals)[:, None]
            sure = self.classes.tally(totals > self.margin, totals < -self.margin)
            possible = self.classes.tally(totals >= -self.margin, totals <= self.margin)
            places = np.arange(sure.shape[1])
            # Of classes with as many votes, the first wins.
            could_win = possible + (places < winner) > np.take_along_axis(sure, winner, axis=1)
            return np.asarray((could_win & (places != winner)).any(axis=1))
        if totals.shape[1] == 1:
            return np.asarray(np.abs(totals[:, 0]) <= self.margin)
        second, best = np.sort(totals, axis=1)[:, -2:].T
        return np.asarray(best - second <= self.margin)


def lower_decision(model: Model, errors: Floats, scale: int, per_unit: float) -> Decision | None:
    """`errors` are those of the totals, which stand for `per_unit` times the model's sums."""
    if model.classes is None:
        return None
    low, high = model.guard.limits[:, :2].T.astype(np.float64)
    in_library = np.full(len(errors), _SAME_PROBABILITY * (model.link.function != "identity"))
    for term in model.terms:
        in_library[term.sum] += _FLOAT32_UNIT * _float32_roundings(term, low, high)
    doubts = np.sort(errors + per_unit * in_library)
    doubt = float(doubts[-1] if model.classes.votes else doubts[-2:].sum())
    return Decision(model.classes, math.ceil(min(math.ldexp(doubt, scale), 2**31 - 2)))


def _float32_roundings(term: Term, low: Floats, high: Floats) -> float:
    """A first-order limit on what a library loses by computing the term in float32, in units of one rounding.

    A sum of n values loses at most n roundings of the sum of their sizes. Three more allow for a scaler.
    """
    largest = np.maximum(-low, high)
    steps, constant = len(largest) + 3, abs(term.intercept)
    match term:
        case Linear():
            return float(steps * (constant + largest @ np.abs(term.weights)))
        case Polynomial() | HingeSum():
            powers, centres = (
                (term.powers, term.centres)
                if isinstance(term, Polynomial)
                else (np.abs(term.signs), term.knots)
            )
            if not len(powers):
                return constant
            factors = np.maximum(np.abs(low - centres), np.abs(high - centres)).clip(1e-200)
            sizes = np.abs(term.weights) * np.prod(factors**powers, axis=1)
            # A factor is a difference, which keeps the roundings of the input's own size.
            lost = (powers * (1 + 3 * (largest + np.abs(centres)) / factors)).sum(axis=1, where=powers > 0)
            return float(sizes @ lost + (len(sizes) + 3) * (constant + sizes.sum()))
        case KernelSum():
            # libsvm sums in float64, so only the scaling of its inputs counts.
            moved = 3 * np.linalg.norm(largest * np.sqrt(term.gammas))
            return float(constant + _KERNEL_SLOPE * moved * np.abs(term.weights).sum())
        case Network():
            sizes, lost = largest, np.zeros(len(largest))
            for weights, biases in zip(term.weights, term.biases, strict=True):
                sizes = sizes @ np.abs(weights) + np.abs(biases)
                lost = lost @ np.abs(weights) + (len(weights) + 3) * sizes + 4
                sizes = sizes if term.activation == "relu" else np.ones(len(sizes))
            weights = np.abs(term.output_weights)
            return float(lost @ weights + (len(weights) + 3) * (constant + sizes @ weights))
        case Forest():
            if not len(term.roots):
                return constant
            forest = in_preorder(term)
            sizes = np.abs(forest.value) + (0 if forest.slopes is None else np.abs(forest.slopes) @ largest)
            by_tree = np.maximum.reduceat(sizes[forest.feature == LEAF], first_leaves(forest))
            return float(
                (len(by_tree) + (3 if forest.slopes is None else steps)) * (constant + by_tree.sum())
            )
