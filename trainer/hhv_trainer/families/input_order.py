"""The same term over another list of inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hhv_codegen.model.terms import LEAF, Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term


def reordered(values: NDArray[Any], old: Sequence[str], new: Sequence[str]) -> NDArray[Any]:
    """The last axis follows `new`, with zeros for the names that `old` lacks."""
    padded = np.concatenate([values, np.zeros_like(values[..., :1])], axis=-1)
    return padded[..., [old.index(name) if name in old else len(old) for name in new]]


def on_inputs(term: Term, old: Sequence[str], new: Sequence[str]) -> Term:
    """`new` must hold every input that the term uses."""

    def moved(*fields: str) -> Term:
        return replace(term, **{name: reordered(getattr(term, name), old, new) for name in fields})

    match term:
        case Linear():
            return moved("weights")
        case Polynomial():
            return moved("powers", "centres")
        case HingeSum():
            return moved("signs", "knots")
        case KernelSum():
            return moved("centres", "gammas")
        case Network():
            return replace(term, weights=(reordered(term.weights[0].T, old, new).T, *term.weights[1:]))
        case Forest():
            position = np.array([new.index(name) if name in new else LEAF for name in old])
            return replace(
                term,
                feature=np.where(term.feature == LEAF, LEAF, position[term.feature]),
                slopes=None if term.slopes is None else reordered(term.slopes, old, new),
            )
