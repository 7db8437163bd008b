"""From a model to an integer program within a tolerance."""

import math
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, Context
from functools import partial
from typing import NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import BudgetError, UnsupportedModelError
from hhv_codegen.fixed_point.float_bits import SIGNIFICAND_BITS
from hhv_codegen.fixed_point.inputs import FixedInputs, lower_inputs
from hhv_codegen.fixed_point.words import WIDTHS, ScaleTooFineError
from hhv_codegen.integer.layouts import Layout
from hhv_codegen.integer.program import Part, Program
from hhv_codegen.integer.smooth.kernel import kernel_span, lower_kernel
from hhv_codegen.integer.smooth.linear_leaves import linear_leaves_span, lower_linear_leaves
from hhv_codegen.integer.smooth.network import lower_network, network_span
from hhv_codegen.integer.smooth.part_spec import PartSpec
from hhv_codegen.integer.smooth.products import ProductTerm, lower_products, products_span
from hhv_codegen.integer.trees.branches import Branches
from hhv_codegen.integer.trees.packed import Bits, Nodes, widest_first
from hhv_codegen.integer.trees.rearrange import joined, leaf_ranges, merged, with_small_trees
from hhv_codegen.integer.trees.round_leaves import IntegerLeaves, round_leaves
from hhv_codegen.model.input_checks import Guard
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import Forest, KernelSum, Linear, Network, Term

# Within these, every total converts to a normal float32.
_FINEST_SCALE, _COARSEST_SCALE = 120, -96
# Beside trees, the smooth terms aim for this share of the tolerance: bits cost less there than in every leaf.
_SMOOTH_SHARE = 0.5


class ToleranceError(BudgetError):
    """The arithmetic cannot be as exact as was asked."""


class _Smooth(NamedTuple):
    label: str
    span: tuple[float, float]
    lower: Callable[[PartSpec], Part]


@np.errstate(under="ignore")
def lower(model: Model, layout: Layout, tolerance: float, leaf_scale: int | None = None) -> Program:
    """`leaf_scale` repeats the choice of an earlier run without its search."""
    guard = model.guard
    constant, forest, smooth = _gather(model.terms, *guard.limits[:, :2].T.astype(np.float64))
    if model.accepts_missing and (smooth or model.constraints):
        raise UnsupportedModelError("Only trees with constant leaves can take missing values.")

    spans = [
        (constant, constant),
        *(item.span for item in smooth),
        *([_forest_span(forest)] if forest else []),
    ]
    reach = float(np.abs(np.sum(spans, axis=0)).max())
    half_width = model.interval.half_width if model.interval else 0.0
    scale = _finest_scale(reach + half_width + 2 * tolerance)
    output_error = 2.0 ** (math.frexp(reach + tolerance)[1] - SIGNIFICAND_BITS)
    allowance = max(0.999 * tolerance - output_error - 2.0 ** (1 - scale), tolerance / 100)

    inputs, scale, parts = _lower_smooth(
        smooth, guard, layout, scale, allowance * (_SMOOTH_SHARE if forest else 1)
    )
    error = sum(part.error for part in parts)
    leaves = None
    if forest:
        left = max(allowance - error, allowance / 100)
        leaves = round_leaves(forest, left, model.accepts_missing, layout.proof_effort, leaf_scale)
        constant, error = constant + leaves.offset, error + leaves.error
        # The leaves' own scale saves a shift, where the constant loses little enough by it.
        if not smooth and len(leaves.forest.roots):
            scale = next(
                (s for s in range(leaves.scale, scale) if error + _lost(constant, s) <= allowance), scale
            )
        if len(leaves.forest.roots):
            parts.append(_lay_out(leaves, model, layout, scale))
            error += 2.0**-scale * (scale < leaves.scale)

    max_error = _rounded_up(error + _lost(constant, scale) + output_error)
    if not max_error <= tolerance:
        raise ToleranceError(
            f"A tolerance of {tolerance:g} is finer than 32-bit arithmetic can prove for this model."
        )
    return Program(
        model=model,
        layout=layout,
        guard=guard,
        inputs=inputs,
        scale=scale,
        start=round(math.ldexp(constant, scale)),
        parts=tuple(parts),
        half_width=math.ceil(math.ldexp(half_width, scale)) if model.interval else None,
        max_error=max_error,
        leaf_scale=leaves.scale if leaves else None,
    )


def sum_spans(model: Model) -> Floats:
    """For each sum, limits on its lowest and highest value over the accepted inputs."""
    spans = []
    for number in range(model.sum_count):
        terms = [term for term in model.terms if term.sum == number]
        constant, forest, smooth = _gather(terms, *model.guard.limits[:, :2].T.astype(np.float64))
        pieces = [item.span for item in smooth] + ([_forest_span(forest)] if forest else [])
        spans.append(np.sum([(constant, constant), *pieces], axis=0))
    return np.array(spans)


def _gather(terms: Sequence[Term], low: Floats, high: Floats) -> tuple[float, Forest | None, list[_Smooth]]:
    """A constant, one forest of all constant-leaf trees, and the terms that need fixed-point inputs."""
    constant, forests, smooth = 0.0, [], []
    products: list[ProductTerm] = []
    for number, term in enumerate(terms):
        if isinstance(term, Forest):
            if term.slopes is None or not len(term.roots):
                forests.append(term)
            else:
                span = linear_leaves_span(term, low, high)
                smooth.append(_Smooth(f"model_tree{number}", span, partial(lower_linear_leaves, term)))
        elif isinstance(term, Network):
            smooth.append(
                _Smooth(f"network{number}", network_span(term, low, high), partial(lower_network, term))
            )
        elif not term.weights.any():
            constant += term.intercept
        elif isinstance(term, KernelSum):
            smooth.append(
                _Smooth(f"kernel{number}", kernel_span(term, low, high), partial(lower_kernel, term))
            )
        else:
            products.append(term)
    if products:
        label = "linear" if all(isinstance(term, Linear) for term in products) else "products"
        smooth.insert(
            0, _Smooth(label, products_span(products, low, high), partial(lower_products, products))
        )
    forest = merged(joined(forests)) if forests else None
    if forest and not len(forest.roots):
        return constant + forest.intercept, None, smooth
    return constant, forest, smooth


def _forest_span(forest: Forest) -> tuple[float, float]:
    lowest, highest = leaf_ranges(forest)
    return forest.intercept + lowest.sum(), forest.intercept + highest.sum()


def _finest_scale(reach: float) -> int:
    scale = 31 - math.frexp(reach * 1.001)[1]
    if not math.isfinite(reach) or scale < _COARSEST_SCALE:
        raise UnsupportedModelError(
            "The model's output is not a finite float32 over the range that it accepts."
        )
    return min(scale, _FINEST_SCALE)


def _lower_smooth(
    smooth: list[_Smooth], guard: Guard, layout: Layout, finest: int, allowance: float
) -> tuple[FixedInputs, int, list[Part]]:
    """At the narrowest width that keeps the allowance, or else at the widest."""
    for width in WIDTHS:
        inputs, scale = lower_inputs(guard.limits[:, 0], guard.limits[:, 1], width), finest
        parts: list[Part] = []
        while len(parts) < len(smooth):
            share = max(allowance - sum(part.error for part in parts), allowance / 100) / (
                len(smooth) - len(parts)
            )
            item = smooth[len(parts)]
            try:
                parts.append(item.lower(PartSpec(item.label, inputs, scale, share, layout.unrolled)))
            except ScaleTooFineError as too_fine:
                parts, scale = [], scale - too_fine.bits
        if sum(part.error for part in parts) <= allowance:
            break
    return inputs, scale, parts


def _lay_out(leaves: IntegerLeaves, model: Model, layout: Layout, scale: int) -> Part:
    forest, common = (
        with_small_trees(leaves.forest),
        (model.accepts_missing, scale - leaves.scale, leaves.error, 2.0**-leaves.scale),
    )
    if layout.trees == "branches":
        return Branches(forest, *common, layout.unrolled)
    return (Nodes if layout.trees == "nodes" else Bits)(widest_first(forest), *common)


def _lost(constant: float, scale: int) -> float:
    return abs(math.ldexp(round(math.ldexp(constant, scale)), -scale) - constant)


def _rounded_up(error: float) -> float:
    return float(Context(prec=4, rounding=ROUND_CEILING).create_decimal(float(error)))
