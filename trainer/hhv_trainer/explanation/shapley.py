"""Interventional Shapley values. They add over terms, so each kind of term takes its quickest method."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from hhv_codegen.arrays import Bools, Floats
from hhv_codegen.model.terms import Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term
from hhv_trainer.explanation.trees import forest_values

# Past this many inputs, the coalitions of a network or a model tree are sampled, not counted out.
_MAX_EXACT_INPUTS = 12
_SAMPLED_ORDERS = 256
_BLOCK = 1 << 17


def shapley_values(terms: Iterable[Term], x: Floats, background: Floats) -> Floats:
    """A value for each cell of `x`. A row's values sum to its answer less `background`'s mean answer."""
    total = np.zeros(x.shape)
    for term in terms:
        if isinstance(term, Linear):
            total += term.weights * (x - background.mean(axis=0))
        elif isinstance(term, Forest) and term.slopes is None:
            total += forest_values(term, x, background)
        else:
            method = (
                _product_values if isinstance(term, Polynomial | HingeSum | KernelSum) else coalition_values
            )
            for origin in background:
                total += method(term, x, origin) / len(background)  # type: ignore[arg-type]
    return total


def are_exact(terms: Iterable[Term], inputs: int) -> bool:
    return inputs <= _MAX_EXACT_INPUTS or not any(
        isinstance(term, Network) or (isinstance(term, Forest) and term.slopes is not None) for term in terms
    )


def _blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def _factors(term: Polynomial | HingeSum | KernelSum, x: Floats) -> Floats:
    """These terms are weighted sums of products with one factor to an input: (inputs, rows, products)."""
    values = x.T[:, :, None]
    if isinstance(term, Polynomial):
        return (values - term.centres[:, None, None]) ** term.powers.T[:, None]
    if isinstance(term, KernelSum):
        return np.exp(-term.gammas[:, None, None] * (values - term.centres.T[:, None]) ** 2)
    signs = term.signs.T[:, None]
    return np.where(signs == 0, 1.0, np.maximum(signs * (values - term.knots.T[:, None]), 0.0))


def _product_values(term: Polynomial | HingeSum | KernelSum, x: Floats, origin: Floats) -> Floats:
    """A product's Shapley value is a polynomial's integral (Owen 1972), so quadrature is exact."""
    values = np.zeros(x.shape)
    if not len(term.weights):
        return values
    nodes, node_weights = np.polynomial.legendre.leggauss((x.shape[1] + 1) // 2)
    start = _factors(term, origin[None])
    for rows in _blocks(len(x), start.size):
        change = _factors(term, x[rows]) - start
        for node, node_weight in zip((nodes + 1) / 2, node_weights / 2, strict=True):
            between = start + node * change
            others = np.ones_like(between)
            others[1:] = np.cumprod(between[:-1], axis=0)
            others[:-1] *= np.cumprod(between[:0:-1], axis=0)[::-1]
            values[rows] += node_weight * ((change * others) @ term.weights).T
    return values


def coalition_values(term: Term, x: Floats, origin: Floats) -> Floats:
    """By the definition: evaluate the term with each coalition of inputs moved from `origin` to the row."""
    inputs = x.shape[1]
    coalitions, weights = (
        _all_coalitions(inputs) if inputs <= _MAX_EXACT_INPUTS else _sampled_coalitions(inputs)
    )
    values = np.empty(x.shape)
    for rows in _blocks(len(x), coalitions.size):
        mixed = np.where(coalitions, x[rows, None, :], origin)
        values[rows] = term.evaluate(mixed.reshape(-1, inputs)).reshape(-1, len(coalitions)) @ weights
    return values


def _all_coalitions(inputs: int) -> tuple[Bools, Floats]:
    """Every coalition, and the weight of its answer in each input's value."""
    members = (np.arange(1 << inputs)[:, None] >> np.arange(inputs) & 1).astype(bool)
    share = np.array([1 / (inputs * math.comb(inputs - 1, size)) for size in range(inputs)])
    others = members.sum(axis=1, keepdims=True) - members
    return members, np.where(members, 1, -1) * share[others]


def _sampled_coalitions(inputs: int) -> tuple[Bools, Floats]:
    """The coalitions met along seeded orders of the inputs and their reverses. The sum stays exact."""
    generator = np.random.default_rng(0)
    ranks = np.array([generator.permutation(inputs) for _ in range(_SAMPLED_ORDERS // 2)])
    ranks = np.concatenate([ranks, inputs - 1 - ranks])[:, None, :]
    sizes = np.arange(inputs + 1)[:, None]
    weights = ((ranks == sizes - 1).astype(float) - (ranks == sizes)) / _SAMPLED_ORDERS
    return (ranks < sizes).reshape(-1, inputs), weights.reshape(-1, inputs)
