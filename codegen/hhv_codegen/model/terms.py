"""The terms that a model is a sum of.

Terms take inputs in the user's own units: whoever makes one folds any scaling into its parameters.
`evaluate` is the reference arithmetic, on a float64 matrix with one row per sample.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from msgspec import Struct

from hhv_codegen.arrays import Bools, Floats, Ints

LEAF = -1

Activation = Literal["tanh", "relu", "logistic"]

ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0.0),
    "logistic": lambda z: 0.5 + 0.5 * np.tanh(z / 2),
}

# Rows times trees (or kernels) evaluated at once: small enough to stay in the processor's cache.
_BLOCK = 1 << 15


def _row_blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


class _Term(Struct, frozen=True, eq=False, kw_only=True, omit_defaults=True, tag_field="kind"):
    intercept: float
    # Which of the model's sums the term adds to.
    sum: int = 0
    # The fields that terms of several sums may have in common. They are then stored, and computed, once.
    shareable: ClassVar[tuple[str, ...]] = ()


class Linear(_Term, frozen=True, kw_only=True, tag="linear"):
    """intercept + Σ weights[j] · x[j]"""

    weights: Floats

    def evaluate(self, x: Floats) -> Floats:
        return np.asarray(self.intercept + x @ self.weights)


class Polynomial(_Term, frozen=True, kw_only=True, tag="polynomial"):
    """intercept + Σ weights[k] · Π (x[j] − centres[j]) ** powers[k, j]"""

    weights: Floats
    powers: Ints
    centres: Floats

    def evaluate(self, x: Floats) -> Floats:
        centred = np.ascontiguousarray((x - self.centres).T)
        total = np.full(len(x), self.intercept)
        for weight, powers in zip(self.weights, self.powers, strict=True):
            total += weight * centred[np.repeat(np.arange(len(powers)), powers)].prod(axis=0)
        return total


class HingeSum(_Term, frozen=True, kw_only=True, tag="hinge_sum"):
    """intercept + Σ weights[k] · Π max(0, signs[k, j] · (x[j] − knots[k, j])), over the j whose sign is ±1."""

    weights: Floats
    signs: Ints
    knots: Floats

    def evaluate(self, x: Floats) -> Floats:
        total = np.full(len(x), self.intercept)
        for weight, signs, knots in zip(self.weights, self.signs, self.knots, strict=True):
            used = signs != 0
            total += weight * np.maximum(signs[used] * (x[:, used] - knots[used]), 0.0).prod(axis=1)
        return total


class Network(_Term, frozen=True, kw_only=True, tag="network"):
    """Hidden layers h = activation(h @ weights[i] + biases[i]), then intercept + h @ output_weights."""

    shareable: ClassVar = ("weights", "biases", "activation")
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    activation: Activation
    output_weights: Floats

    def evaluate(self, x: Floats) -> Floats:
        for weights, biases in zip(self.weights, self.biases, strict=True):
            x = ACTIVATIONS[self.activation](x @ weights + biases)
        return np.asarray(self.intercept + x @ self.output_weights)


class KernelSum(_Term, frozen=True, kw_only=True, tag="kernel_sum"):
    """intercept + Σ weights[k] · exp(−Σ gammas[j] · (x[j] − centres[k, j])²)"""

    shareable: ClassVar = ("centres", "gammas")
    weights: Floats
    centres: Floats
    gammas: Floats

    def evaluate(self, x: Floats) -> Floats:
        total = np.empty(len(x))
        for rows in _row_blocks(len(x), len(self.weights)):
            distance = (x[rows, None, :] - self.centres) ** 2 @ self.gammas
            total[rows] = np.exp(-distance) @ self.weights
        return self.intercept + total


class Forest(_Term, frozen=True, kw_only=True, tag="forest"):
    """intercept + the sum over trees of the leaf reached: value[leaf], plus slopes[leaf] · x where there are slopes.

    All trees share the node arrays, and a child comes after its parent. At a leaf, `feature`, `left` and
    `right` are LEAF. A split goes left on x <= threshold, where the threshold is a finite float32 value.
    """

    shareable: ClassVar = ("roots", "feature", "threshold", "left", "right", "missing_left")
    roots: Ints
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    missing_left: Bools
    value: Floats
    slopes: Floats | None = None

    def leaves(self, x: Floats) -> Ints:
        """The node that each row reaches in each tree, as (rows, trees)."""
        return np.concatenate(
            [reached for _, reached in self.walk(x)] or [np.empty((0, len(self.roots)), int)]
        )

    def evaluate(self, x: Floats) -> Floats:
        total = np.empty(len(x))
        for rows, reached in self.walk(x):
            total[rows] = self.value[reached].sum(axis=1)
            if self.slopes is not None:
                total[rows] += (self.slopes[reached].sum(axis=1) * x[rows]).sum(axis=1)
        return self.intercept + total

    def levels(self) -> Iterator[Ints]:
        """The nodes at each depth, from the roots down."""
        nodes = self.roots
        while len(nodes):
            yield nodes
            splits = nodes[self.feature[nodes] != LEAF]
            nodes = np.concatenate([self.left[splits], self.right[splits]])

    def walk(self, x: Floats) -> Iterator[tuple[slice, Ints]]:
        """Blocks of the rows, each with its `leaves`."""
        is_leaf = self.feature == LEAF
        # A leaf is its own child, so that every tree can take the same number of steps.
        children = np.where(is_leaf, np.arange(len(is_leaf)), [self.left, self.right]).T.ravel()
        feature = np.where(is_leaf, 0, self.feature)
        depth = sum(1 for _ in self.levels()) - 1
        for rows in _row_blocks(len(x), len(self.roots)):
            block = np.ascontiguousarray(x[rows])
            has_missing = np.isnan(block).any()
            row_starts = np.arange(0, block.size, block.shape[1])[:, None]
            nodes = np.tile(self.roots, (len(block), 1))
            for _ in range(depth):
                values = block.take(row_starts + feature.take(nodes))
                go_right = values > self.threshold.take(nodes)
                if has_missing:
                    go_right |= np.isnan(values) & ~self.missing_left.take(nodes)
                nodes = children.take(2 * nodes + go_right)
            yield rows, nodes


Term = Linear | Polynomial | HingeSum | Network | KernelSum | Forest


def sharing(terms: Sequence[Term]) -> list[list[int]]:
    """The terms' positions, in groups that have the same shareable fields and each add to a different sum."""
    groups: list[list[int]] = []
    for number, term in enumerate(terms):
        for group in groups if term.shareable else ():
            if all(terms[other].sum != term.sum for other in group) and _alike(terms[group[0]], term):
                group.append(number)
                break
        else:
            groups.append([number])
    return groups


def _alike(first: Term, second: Term) -> bool:
    def equal(a: Any, b: Any) -> bool:
        return len(a) == len(b) and all(map(equal, a, b)) if isinstance(a, tuple) else np.array_equal(a, b)

    return type(first) is type(second) and all(
        equal(getattr(first, name), getattr(second, name)) for name in first.shareable
    )


def floor_to_float32(values: Floats) -> Floats:
    """The largest float32 not above each value: `x <= value` is then the same test for every float32 x."""
    nearest = values.astype(np.float32)
    below = np.nextafter(nearest, np.float32(-np.inf))
    return np.where(nearest > values, below, nearest).astype(np.float64)
