"""Folding an affine map of the inputs, or of the output, into a term's parameters."""

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.model.terms import Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term


def fold_output(term: Term, gain: float, offset: float = 0.0) -> Term:
    """The term that gives gain · term(x) + offset."""
    term = replace(term, intercept=float(gain * term.intercept + offset))
    match term:
        case Forest():
            slopes = None if term.slopes is None else gain * term.slopes
            return replace(term, value=gain * term.value, slopes=slopes)
        case Network():
            return replace(term, output_weights=gain * term.output_weights)
        case _:
            return replace(term, weights=gain * term.weights)


def fold_inputs(term: Term, gains: Floats, offsets: Floats) -> Term:
    """The term that gives term(gains · x + offsets), for positive gains.

    A forest's thresholds stay as they are: `trees.pull_back` moves them exactly.
    """
    match term:
        case Linear():
            return replace(
                term, intercept=float(term.intercept + offsets @ term.weights), weights=gains * term.weights
            )
        case Polynomial():
            weights = term.weights * np.prod(gains**term.powers, axis=1)
            return replace(term, weights=weights, centres=(term.centres - offsets) / gains)
        case HingeSum():
            weights = term.weights * np.prod(gains ** np.abs(term.signs), axis=1)
            return replace(term, weights=weights, knots=(term.knots - offsets) / gains)
        case KernelSum():
            return replace(term, centres=(term.centres - offsets) / gains, gammas=term.gammas * gains**2)
        case Network():
            return replace(
                term,
                weights=(gains[:, None] * term.weights[0], *term.weights[1:]),
                biases=(term.biases[0] + offsets @ term.weights[0], *term.biases[1:]),
            )
        case Forest():
            if term.slopes is None:
                return term
            return replace(term, value=term.value + term.slopes @ offsets, slopes=term.slopes * gains)
