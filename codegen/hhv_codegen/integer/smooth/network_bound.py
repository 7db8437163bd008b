"""A network's error from its slopes, which are bounded by intervals over pieces of the input range.

The integer code computes the real network with a small disturbance added to each input, sum and activation.
Turn all of them up together from nothing: the output moves by at most each one's size times the steepest that
the output gets along it. That sees paths of opposite sign cancel, and neurons that are flat or off in a piece.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.fixed_point.words import Signals, affine_span
from hhv_codegen.model.terms import ACTIVATIONS, Network

_MAX_PIECES = 2048
# Pieces times weights times outputs. It keeps one proof to a few milliseconds.
_MAX_WORK = 400_000
# Far more than float64 loses in these intervals.
_MARGIN = 1 + 2.0**-20


class Disturbance(NamedTuple):
    """Limits on what a layer's own arithmetic adds to each neuron, before and after its activation."""

    before: Floats
    after: Floats


def carried_errors(
    network: Network, output_weights: Floats, inputs: Signals, layers: Sequence[Disturbance]
) -> Floats:
    """For each column of `output_weights`, a limit on the error that the inputs and hidden layers bring to it."""
    work = sum(weights.size for weights in network.weights) * output_weights.shape[1]
    leverage = np.abs(network.weights[0]).sum(axis=1)
    low, high = _pieces(inputs, leverage, min(_MAX_PIECES, _MAX_WORK // work))
    slopes = []
    for weights, biases, layer in zip(network.weights, network.biases, layers, strict=True):
        low, high = affine_span(weights, biases, low, high)
        low, high = low - _MARGIN * layer.before, high + _MARGIN * layer.before
        slopes.append(_slopes(network.activation, low, high))
        low, high = map(ACTIVATIONS[network.activation], (low, high))
        low, high = low - _MARGIN * layer.after, high + _MARGIN * layer.after

    # From here on the intervals hold the gradient: of each output, in each piece, along each neuron.
    low = high = output_weights.T[:, None, :]
    errors = np.zeros(1)
    for weights, layer, (least, most) in reversed(list(zip(network.weights, layers, slopes, strict=True))):
        errors = errors + np.maximum(-low, high) @ layer.after
        low, high = np.minimum(low * least, low * most), np.maximum(high * least, high * most)
        errors = errors + np.maximum(-low, high) @ layer.before
        low, high = affine_span(weights.T, 0.0, low, high)
    return np.asarray((errors + np.maximum(-low, high) @ inputs.error).max(axis=1) * _MARGIN)


def _pieces(inputs: Signals, leverage: Floats, most: int) -> tuple[Floats, Floats]:
    """Boxes that cover the inputs and their errors. Each cut halves the input that moves the first layer most."""
    middles, radius = inputs.middle[None, :], inputs.radius.copy()
    while 2 * len(middles) <= most:
        cut = np.arange(len(radius)) == np.argmax(radius * leverage)
        radius[cut] /= 2
        middles = np.vstack([middles - cut * radius, middles + cut * radius])
    reach = _MARGIN * (radius + inputs.error)
    return middles - reach, middles + reach


def _slopes(activation: str, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest slope of ReLU or tanh between `low` and `high`."""
    if activation == "relu":
        return (low > 0).astype(float), (high >= 0).astype(float)
    return 1 - np.tanh(np.maximum(-low, high)) ** 2, 1 - np.tanh(np.clip(0, low, high)) ** 2
