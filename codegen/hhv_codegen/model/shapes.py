"""Checking that a model's pieces fit together, which the types of a file's values do not show."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import LEAF, Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term

_MAX_POWER = 16


def first_fault(model: Model) -> str | None:
    """A phrase for the first thing that does not fit, or None."""
    return next(_faults(model), None)


def _faults(model: Model) -> Iterator[str]:
    count = len(model.inputs)
    if not count:
        yield "it has no inputs"
    for item in model.inputs:
        low, high = item.accepted
        if not low <= high or (item.trained and not item.trained[0] <= item.trained[1]):
            yield f"a range of the input {item.name!r} ends before it starts"
        if item.fill is not None and not np.float32(low) <= np.float32(item.fill) <= np.float32(high):
            yield f"the fill of the input {item.name!r} is outside its accepted range"
    for rule in model.constraints:
        if len(rule.weights) != count:
            yield f"the constraint {rule.name!r} has {len(rule.weights)} weights for {count} inputs"
    if not all(0 < own < math.inf for own in (model.tolerance, *(item.tolerance for item in model.outputs))):
        yield "a tolerance is not a positive number"
    for number, term in enumerate(model.terms, 1):
        if not 0 <= term.sum < max(len(model.outputs), 1):
            yield f"term {number} adds to sum {term.sum}, which the model does not have"
        yield from (f"term {number} {fault}" for fault in _term_faults(term, count))
    yield from _output_faults(model)
    if model.interval:
        if not (0 < model.interval.level < 1 and 0 <= model.interval.half_width < math.inf):
            yield "its interval needs a level between 0 and 1, and a half-width that is not negative"
        if not model.is_plain:
            yield "only a model of one output and no link can have an interval"
        for number, term in enumerate(model.interval.terms, 1):
            yield from (f"term {number} of the interval {fault}" for fault in _term_faults(term, count))
            if term.sum:
                yield f"term {number} of the interval names a sum"


def _output_faults(model: Model) -> Iterator[str]:
    link, classes, sums = model.link, model.classes, model.sum_count
    if len(model.outputs) == 1:
        yield "it lists one output, which belongs in its target"
    for name, values in (("gains", link.gains), ("offsets", link.offsets)):
        if values and (classes or link.function not in ("exp", "logistic")):
            yield f"only the exp or logistic link of a regressor takes {name}"
        if values and (len(values) != sums or not np.isfinite(values).all()):
            yield f"its link needs {sums} finite {name}"
    if 0 in link.gains:
        yield "its link has a gain of 0"
    if link.function in ("softmax", "normalised_logistic") and sums < 2:
        yield f"its {link.function} link needs several sums"
    if classes:
        count = len(classes.labels)
        if len(set(classes.names)) < max(count, 2):
            yield "it needs two or more classes, all different"
        if sums not in ((len(classes.pairs),) if classes.votes else (count, 1) if count == 2 else (count,)):
            yield f"it has {sums} sums for {count} classes"
        if link.function == "exp" or (classes.votes and link.function != "identity"):
            yield f"its classes cannot follow the {link.function} link"
        if model.has_complement and not model.outputs:
            yield "it needs an output for each of its two classes"


def _term_faults(term: Term, count: int) -> Iterator[str]:
    if not math.isfinite(term.intercept):
        yield "has an intercept that is not a finite number"
    for name, array, shape in _arrays(term, count):
        if array.shape != shape and not (array.shape == (0,) and 0 in shape):
            yield f"has {' by '.join(map(str, array.shape))} {name}, and needs {' by '.join(map(str, shape))}"
        if not np.isfinite(array).all():
            yield f"has {name} that are not finite numbers"
    match term:
        case Polynomial() if ((term.powers < 0) | (term.powers > _MAX_POWER)).any():
            yield f"has a power outside 0 to {_MAX_POWER}"
        case HingeSum() if (np.abs(term.signs) > 1).any():
            yield "has a sign that is not -1, 0 or 1"
        case KernelSum() if (term.gammas < 0).any():
            yield "has a negative gamma"
        case Network() if len(term.weights) != len(term.biases):
            yield f"has {len(term.weights)} layers of weights and {len(term.biases)} of biases"
        case Forest():
            yield from _forest_faults(term, count)


def _arrays(term: Term, count: int) -> Iterator[tuple[str, NDArray[Any], tuple[int, ...]]]:
    """Each array's name, the array, and the shape that it must have."""
    if isinstance(term, Network):
        for weights, biases in zip(term.weights, term.biases, strict=False):
            yield "biases", biases, (max(biases.size, 1),)
            yield "weights", weights, (count, biases.size)
            count = biases.size
        yield "output weights", term.output_weights, (count,)
    elif isinstance(term, Forest):
        yield "roots", term.roots, (term.roots.size,)
        for name in ("feature", "threshold", "left", "right", "missing_left", "value"):
            yield f"entries in {name}", getattr(term, name), (term.feature.size,)
        if term.slopes is not None:
            yield "slopes", term.slopes, (term.feature.size, count)
    else:
        size = count if isinstance(term, Linear) else term.weights.size
        yield "weights", term.weights, (size,)
        shapes: dict[type, dict[str, tuple[int, ...]]] = {
            Polynomial: {"powers": (size, count), "centres": (count,)},
            HingeSum: {"signs": (size, count), "knots": (size, count)},
            KernelSum: {"centres": (size, count), "gammas": (count,)},
        }
        yield from ((name, getattr(term, name), shape) for name, shape in shapes.get(type(term), {}).items())


def _forest_faults(forest: Forest, count: int) -> Iterator[str]:
    if ((forest.feature < LEAF) | (forest.feature >= count)).any():
        yield "tests an input that the model does not have"
    splits = np.flatnonzero(forest.feature != LEAF)
    reached = np.concatenate([forest.roots, forest.left[splits], forest.right[splits]])
    parents = np.concatenate([np.full(len(forest.roots), LEAF), splits, splits])
    links = np.concatenate([forest.left, forest.right])
    if (
        ((reached <= parents) | (reached >= len(forest.feature))).any()
        or len(np.unique(reached)) < len(reached)
        or ((links < LEAF) | (links >= len(forest.feature))).any()
    ):
        yield "has nodes that do not form trees"
    with np.errstate(all="ignore"):
        if (forest.threshold[splits].astype(np.float32) != forest.threshold[splits]).any():
            yield "has a threshold that is not a float32 value"
