"""Linear, polynomial and hinge terms, as one weighted sum of inputs, hinges and their products."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, table
from hhv_codegen.fixed_point.formulas import minus, real, sum_of, summands
from hhv_codegen.fixed_point.inputs import FixedInputs
from hhv_codegen.fixed_point.numbers import Numbers
from hhv_codegen.fixed_point.weighted_sums import Dense, lower_shares
from hhv_codegen.fixed_point.words import Signals
from hhv_codegen.integer.smooth.part_spec import PartSpec
from hhv_codegen.model.terms import HingeSum, Linear, Polynomial

ProductTerm = Linear | Polynomial | HingeSum

# Up to this many products, straight-line code is the smaller, and up to this many it is much the faster.
_FEW_PRODUCTS = 4
_MAX_UNROLLED_PRODUCTS = {16: 64, 24: 12, 32: 12}


class Factor(NamedTuple):
    """x − knot when the sign is 0, and otherwise max(0, sign · (x − knot))."""

    input: int
    sign: int
    knot: float


class Hinge(NamedTuple):
    input: int
    sign: int
    knot: int


@dataclass(frozen=True, eq=False)
class ProductSum:
    """The features are the inputs, then the hinges, then products of two earlier features."""

    template: ClassVar[str] = "products"
    label: str
    sums: tuple[int, ...]
    hinges: list[Hinge]
    pairs: list[tuple[int, int]]
    dense: Dense
    # In real values: the constant, and then each feature with its weight.
    notes: list[str]

    @property
    def errors(self) -> Floats:
        return self.dense.error

    @property
    def reads_inputs_once(self) -> bool:
        return self.dense.unrolled and self.dense.products > 0 and not self.hinges and not self.pairs

    @property
    def tables(self) -> list[ConstantArray]:
        if self.dense.unrolled:
            return []
        weights = self.dense.row_table(
            f"{self.label}_weights", "The bias, then each feature's weight.", 0, self.notes
        )
        index_bytes = 1 if self.dense.weights.size < 256 else 2
        purpose = "The two features that each further one is the product of."
        pairs = table(
            f"{self.label}_pairs", purpose, np.ravel(self.pairs), f"uint{8 * index_bytes}_t", index_bytes
        )
        return [weights, pairs] if self.pairs else [weights]

    @property
    def stack_bytes(self) -> int:
        return len(self.dense.weights.T) * self.dense.width.bits // 8 * bool(self.pairs or self.hinges)

    @property
    def code_bytes(self) -> float:
        each = {16: 24, 24: 40, 32: 50}[self.dense.width.bits]
        if self.dense.unrolled:
            return each * (self.dense.products + len(self.pairs) + len(self.hinges))
        return 40 + each * len(self.hinges) + 150 * bool(self.pairs)

    @property
    def summary(self) -> str:
        kinds = {"inputs": True, "hinges": self.hinges, "products": self.pairs}
        return (
            f"a constant and a weighted sum of {' and '.join(kind for kind, used in kinds.items() if used)}"
        )

    @property
    def numbers(self) -> Numbers:
        return "products", tuple(self.hinges), tuple(self.pairs), self.dense.numbers

    def run(self, x: Singles, words: Ints) -> Ints:
        features = list(words.T)
        features += [np.maximum(sign * (words[:, j] - knot), 0) for j, sign, knot in self.hinges]
        for a, b in self.pairs:
            features.append(self.dense.width.times(features[a], features[b]))
        return self.dense.run(np.column_stack(features))


def products_span(terms: Sequence[ProductTerm], low: Floats, high: Floats) -> tuple[float, float]:
    span = np.zeros(2)
    for weight, factors in _products(terms):
        ends = np.array([weight, weight])
        for j, sign, knot in factors:
            values = np.array([low[j], high[j]]) - knot
            corners = np.outer(ends, np.maximum(sign * values, 0) if sign else values)
            ends = np.array([corners.min(), corners.max()])
        span += ends
    return span[0], span[1]


def lower_products(terms: Sequence[ProductTerm], spec: PartSpec) -> ProductSum:
    inputs = spec.inputs
    signals, width = inputs.signals, inputs.width
    one = 2.0**width.bits
    weights = _expanded(terms, inputs, signals.offset, signals.step * one)
    bias = weights.pop((), 0.0)

    # Each feature's highest word, and its error in units of the word.
    index: dict[tuple[Factor, ...], int] = {(Factor(j, 0, 0.0),): j for j in range(len(inputs.low))}
    lows, highs, errors = signals.low.tolist(), signals.high.tolist(), (signals.error / signals.step).tolist()
    hinges, pairs = [], []
    for factor in sorted({factor for factors in weights for factor in factors if factor.sign}):
        j = factor.input
        exact = (factor.knot - signals.offset[j]) / signals.step[j]
        knot = int(np.clip(round(exact), lows[j], highs[j]))
        index[factor,] = len(index)
        hinges.append(Hinge(j, factor.sign, knot))
        lows.append(0)
        highs.append(highs[j] - knot if factor.sign > 0 else knot - lows[j])
        errors.append(errors[j] + abs(exact - knot))
    for factors in sorted(
        {key[:length] for key in weights for length in range(2, len(key) + 1)}, key=lambda k: (len(k), k)
    ):
        a, b = index[factors[:-1]], index[factors[-1:]]
        index[factors] = len(index)
        pairs.append((a, b))
        lows.append(lows[a] * lows[b] >> width.bits)
        highs.append(highs[a] * highs[b] >> width.bits)
        errors.append(1 + (errors[a] * highs[b] + errors[b] * highs[a] + errors[a] * errors[b]) / one)

    count = len(index)
    features = Signals(
        width,
        np.zeros(count),
        np.full(count, 1 / one),
        np.array(lows),
        np.array(highs),
        np.array(errors) / one,
    )
    column = np.array([[weights.get(factors, 0.0)] for factors in index])
    unrolled = len(weights) + len(pairs) <= (
        _MAX_UNROLLED_PRODUCTS[width.bits] if spec.unrolled else _FEW_PRODUCTS
    )
    for short in spec.short_choices(unrolled, [column]):
        dense = lower_shares(column, np.array([bias]), features, spec.units, unrolled, short)
        if (dense.error <= spec.allowances).all():
            break
    return ProductSum(spec.label, spec.sums, hinges, pairs, dense, _notes(terms, inputs, list(index)))


def _notes(
    terms: Sequence[ProductTerm], inputs: FixedInputs, features: list[tuple[Factor, ...]]
) -> list[str]:
    origins = inputs.origins
    weights = _expanded(terms, inputs, origins, np.ones(len(origins)))

    def written(factor: Factor) -> str:
        j, sign, knot = factor
        if not sign:
            return minus(f"x[{j}]", origins[j])
        return f"max(0, {sum_of([sign], [f'x[{j}]'], -sign * knot)})"

    names = [" * ".join(map(written, factors)) for factors in features]
    real_weights = [weights.get(factors, 0.0) for factors in features]
    return [f"constant {real(weights.get((), 0.0))}", *summands(real_weights, names)]


def _products(terms: Sequence[ProductTerm]) -> Iterator[tuple[float, list[Factor]]]:
    for term in terms:
        yield term.intercept, []
        for k in np.flatnonzero(term.weights).tolist():
            if isinstance(term, Linear):
                factors = [Factor(k, 0, 0.0)]
            elif isinstance(term, Polynomial):
                factors = [
                    Factor(j, 0, term.centres[j])
                    for j, power in enumerate(term.powers[k])
                    for _ in range(power)
                ]
            else:
                factors = [
                    Factor(j, int(sign), term.knots[k, j]) for j, sign in enumerate(term.signs[k]) if sign
                ]
            yield term.weights[k], factors


def _expanded(
    terms: Sequence[ProductTerm], inputs: FixedInputs, origins: Floats, units: Floats
) -> dict[tuple[Factor, ...], float]:
    """The terms as weights on products of hinges and of (x − origin), each measured in its input's unit."""
    weights: dict[tuple[Factor, ...], float] = defaultdict(float)
    for weight, factors in _products(terms):
        for choice in product(*(_as_fractions(factor, inputs, origins, units) for factor in factors)):
            key = tuple(sorted(fraction for _, fraction in choice if fraction))
            weights[key] += weight * math.prod(coefficient for coefficient, _ in choice)
    return {key: weight for key, weight in weights.items() if weight}


def _as_fractions(
    factor: Factor, inputs: FixedInputs, origins: Floats, units: Floats
) -> list[tuple[float, Factor | None]]:
    j, sign, knot = factor
    if sign and inputs.low[j] < knot < inputs.high[j]:
        return [(units[j], factor)]
    # A hinge whose knot is outside the accepted range is a line or nothing.
    if sign and (knot <= inputs.low[j]) != (sign > 0):
        return []
    slope = sign or 1
    return [(slope * (origins[j] - knot), None), (slope * units[j], Factor(j, 0, 0.0))]
