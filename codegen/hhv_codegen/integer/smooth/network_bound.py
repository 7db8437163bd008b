"""A network's error from its slopes, which are bounded by intervals over pieces of the input range.

The integer code computes the real network with a small disturbance added to each input, sum and activation.
Turn all of them up together from nothing: the output moves by at most each one's size times the steepest that
the output gets along it. That sees paths of opposite sign cancel, and neurons that are flat or off in a piece.
What the rounded weights add is known with its sign, so that cancels too.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.fixed_point.weighted_sums import Dense
from hhv_codegen.fixed_point.words import Signals, affine_span
from hhv_codegen.model.terms import ACTIVATIONS, Activation

Span = tuple[Floats, Floats]

# At an effort of 1. The work is pieces times weights times outputs, and this much takes a few milliseconds.
_MAX_PIECES = 2048
_MAX_WORK = 400_000
# Far more than float64 loses in these intervals.
_MARGIN = 1 + 2.0**-20


class Stage(NamedTuple):
    """A hidden layer's sums, and limits on what else its code adds to each neuron before and after activation."""

    dense: Dense
    before: Floats
    after: Floats


def error_span(
    activation: Activation, inputs: Signals, stages: Sequence[Stage], output: Dense, effort: int
) -> Span:
    """For each row of `output`, limits on what it gives less what the real network does."""
    work = sum(stage.dense.weights.size for stage in stages) * len(output.weights)
    leverage = np.abs(stages[0].dense.real_weights).sum(axis=0)
    values = [_pieces(inputs, leverage, min(effort * _MAX_PIECES, effort * _MAX_WORK // work))]
    slopes = []
    for dense, before, after in stages:
        sums = _widened(
            affine_span(dense.real_weights.T, dense.real_biases, *values[-1]), dense.own_error + before
        )
        slopes.append(_slopes(activation, *sums))
        values.append(_widened((ACTIVATIONS[activation](sums[0]), ACTIVATIONS[activation](sums[1])), after))

    # The gradient of each output, in each piece, along each value of the layer that the walk back has reached.
    gradient = (np.eye(len(output.weights))[:, None, :],) * 2
    noise, drift_low, drift_high = np.zeros((3, len(output.weights), len(values[0][0])))
    for dense in [output, *(stage.dense for stage in reversed(stages))]:
        low, high = values.pop()
        drift = _times(
            affine_span(dense.drifts.T, 0.0, *gradient), (low - dense.centres, high - dense.centres)
        )
        drift_low += drift[0].sum(axis=2)
        drift_high += drift[1].sum(axis=2)
        noise += _size(gradient) @ dense.noise
        gradient = affine_span(dense.real_weights, 0.0, *gradient)
        if slopes:
            stage = stages[len(slopes) - 1]
            noise += _size(gradient) @ stage.after
            gradient = _times(gradient, slopes.pop())
            noise += _size(gradient) @ stage.before
    noise += _size(gradient) @ inputs.error + (_MARGIN - 1) * _size((drift_low, drift_high))
    low, high = _widened((drift_low, drift_high), noise)
    return low.min(axis=1), high.max(axis=1)


def _size(span: Span) -> Floats:
    return np.maximum(-span[0], span[1])


def _widened(span: Span, by: Floats) -> Span:
    return span[0] - _MARGIN * by, span[1] + _MARGIN * by


def _times(a: Span, b: Span) -> Span:
    corners = [one * other for one in a for other in b]
    return reduce(np.minimum, corners), reduce(np.maximum, corners)


def _pieces(inputs: Signals, leverage: Floats, most: int) -> Span:
    """Boxes that cover the inputs and their errors. Each cut halves the input that moves the first layer most."""
    middles, radius = inputs.middle[None, :], inputs.radius.copy()
    while 2 * len(middles) <= most:
        cut = np.arange(len(radius)) == np.argmax(radius * leverage)
        radius[cut] /= 2
        middles = np.vstack([middles - cut * radius, middles + cut * radius])
    reach = _MARGIN * (radius + inputs.error)
    return middles - reach, middles + reach


def _slopes(activation: Activation, low: Floats, high: Floats) -> Span:
    """The least and the greatest slope of ReLU or tanh between `low` and `high`."""
    if activation == "relu":
        return (low > 0).astype(float), (high >= 0).astype(float)
    return 1 - np.tanh(np.maximum(-low, high)) ** 2, 1 - np.tanh(np.clip(0, low, high)) ** 2
