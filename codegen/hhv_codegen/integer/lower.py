"""From a model to an integer program within a tolerance."""

import dataclasses
import math
from decimal import ROUND_CEILING, Context

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import BudgetError, UnsupportedModelError
from hhv_codegen.fixed_point.float_bits import SIGNIFICAND_BITS
from hhv_codegen.fixed_point.inputs import FixedInputs, lower_inputs
from hhv_codegen.fixed_point.words import WIDTHS, ScaleTooFineError
from hhv_codegen.integer.finish.decision import lower_decision
from hhv_codegen.integer.finish.half_width import lower_half_width
from hhv_codegen.integer.finish.link import FINEST_SCALE, LN2, plan_link
from hhv_codegen.integer.gather import Gathered, Smooth, gather
from hhv_codegen.integer.layouts import Layout
from hhv_codegen.integer.part import Part
from hhv_codegen.integer.program import Program
from hhv_codegen.integer.smooth.part_spec import PartSpec
from hhv_codegen.integer.trees.lay_out import lay_out
from hhv_codegen.integer.trees.round_leaves import round_leaves
from hhv_codegen.model.affine_folding import fold_output
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import Forest, Linear, Term

# Of the arithmetic. Devices in the field need their twins, so a revision never changes once it is released:
# whatever gives an existing recipe another program or bound is done only from a new revision on.
REVISIONS = 1, 2
REVISION = REVISIONS[-1]

# Within these, every total converts to a normal float32.
_FINEST_SCALE, _COARSEST_SCALE = 120, -96
# Beside trees, the smooth terms aim for this share of the tolerance: bits cost less there than in every leaf.
_SMOOTH_SHARE = 0.5
# A half-width is itself an estimate. It may be off by this share of its least value, to keep the words narrow.
_HALF_WIDTH_SHARE = 0.03


class ToleranceError(BudgetError):
    """The arithmetic cannot be as exact as was asked."""


@np.errstate(under="ignore")
def lower(
    model: Model, layout: Layout, tolerance: float, leaf_scale: int | None = None, revision: int = REVISION
) -> Program:
    """`leaf_scale` repeats the choice of an earlier run without its search."""
    count, tolerances = model.sum_count, np.array(model.output_tolerances(tolerance))
    per_unit = 1.0 if model.link.function == "identity" else 1 / LN2
    # The interval's terms are one more sum, after the model's own.
    gathered = gather(_terms(model, per_unit), count + 1, model)
    if model.accepts_missing and (gathered.smooth or model.constraints):
        raise UnsupportedModelError("Only trees with constant leaves can take missing values.")
    spans, constants = gathered.spans, gathered.constants.copy()
    reaches = np.abs(spans).max(axis=1)
    varies = any(count in item.sums for item in gathered.smooth)
    least = model.interval.half_width if model.interval else 0.0

    link = None if per_unit == 1 else plan_link(model, tolerances, spans[:count, 1])
    if link:
        budgets = np.maximum(link.allowances(tolerances), 2.0**-40)
        finest = [min(_finest_scale(reaches[:count].max() + 2 * budgets.max()), FINEST_SCALE)] * count
        floors = budgets / 100
    else:
        fixed_half_width = 0.0 if varies else max(least, constants[count])
        finest = list(map(_finest_scale, reaches[:count] + fixed_half_width + 2 * tolerances))
        float_errors = _float_unit(reaches[:count] + tolerances)
        budgets, floors = 0.999 * tolerances - float_errors, tolerances / 100
    # Totals that are compared, or go through one link, count in one unit.
    together = bool(link or model.classes)
    finest = [min(finest)] * count if together else finest
    allowances = np.maximum(budgets - np.ldexp(2.0, -np.array(finest)), floors)

    half_width_allowance = max(tolerance, _HALF_WIDTH_SHARE * (least or reaches[count] / 20))
    ends_reach = reaches[0] + max(reaches[count], least) + 2 * tolerance + 4 * half_width_allowance
    shares = [_SMOOTH_SHARE if number in gathered.forests else 1 for number in range(count)]
    inputs, scales, parts = _lower_smooth(
        gathered.smooth,
        model,
        layout,
        np.array([*finest, _finest_scale(ends_reach) if varies else 0]),
        np.append(allowances * shares, half_width_allowance),
        count if together else 1,
        revision,
    )
    errors = _errors(parts, count + 1)
    interval_parts = [part for part in parts if count in part.sums]
    parts = [part for part in parts if count not in part.sums]
    if varies and errors[count] > half_width_allowance:
        raise ToleranceError("32-bit arithmetic cannot compute this model's interval exactly enough.")

    trees, leaf_scale = _lower_trees(
        gathered, model, layout, leaf_scale, allowances, scales, constants, errors
    )
    starts = [round(math.ldexp(constants[k], int(scales[k]))) for k in range(count)]
    errors = errors[:count] + np.abs(np.ldexp(np.array(starts, float), -scales[:count]) - constants[:count])
    if link:
        link, output_errors = link.after(errors, int(scales[0]))
    else:
        output_errors = errors + float_errors
    max_errors = tuple(map(_rounded_up, output_errors))
    if not (np.array(max_errors) <= tolerances).all() or (link and scales[0] < 1):
        raise ToleranceError(
            f"A tolerance of {tolerance:g} is finer than 32-bit arithmetic can prove for this model."
        )

    half_width = None
    if model.interval:
        half_width, excess = lower_half_width(
            least, constants[count], interval_parts, int(scales[count]), int(scales[0])
        )
        end_error = errors[0] + excess + float(_float_unit(np.array(ends_reach)))
        half_width = dataclasses.replace(half_width, max_error=_rounded_up(end_error))
    return Program(
        model=model,
        layout=layout,
        guard=model.guard,
        inputs=inputs,
        scales=tuple(scales[:count].tolist()),
        starts=tuple(starts),
        parts=(*parts, *trees),
        link=link,
        decision=lower_decision(model, errors, int(scales[0]), per_unit),
        half_width=half_width,
        max_errors=max_errors,
        leaf_scale=leaf_scale,
    )


def _terms(model: Model, per_unit: float) -> list[Term]:
    """The model's terms in the unit of the totals, and then the interval's."""
    terms = [term if per_unit == 1 else fold_output(term, per_unit) for term in model.terms]
    no_weights = np.zeros(len(model.inputs))
    if model.link.function == "exp":
        gains = enumerate(model.link.gains)
        terms += [Linear(intercept=math.log2(abs(gain)), weights=no_weights, sum=k) for k, gain in gains]
    for term in model.interval.terms if model.interval else ():
        if isinstance(term, Forest) and term.slopes is None:
            # The interval has no ranks to share, so its trees compare the inputs themselves.
            term = replace(term, slopes=np.tile(no_weights, (len(term.value), 1)))
        terms.append(replace(term, sum=model.sum_count))
    return terms


def _finest_scale(reach: float) -> int:
    scale = 31 - math.frexp(reach * 1.001)[1]
    if not math.isfinite(reach) or scale < _COARSEST_SCALE:
        raise UnsupportedModelError(
            "The model's output is not a finite float32 over the range that it accepts."
        )
    return min(scale, _FINEST_SCALE)


def _float_unit(largest: Floats) -> Floats:
    return np.asarray(np.ldexp(1.0, np.frexp(largest)[1] - SIGNIFICAND_BITS))


def _errors(parts: list[Part], count: int) -> Floats:
    errors = np.zeros(count)
    for part in parts:
        errors[list(part.sums)] += part.errors
    return errors


def _lower_smooth(
    smooth: list[Smooth],
    model: Model,
    layout: Layout,
    finest: Ints,
    allowances: Floats,
    together: int,
    revision: int,
) -> tuple[FixedInputs, Ints, list[Part]]:
    """At the narrowest width that keeps the allowances, or else at the widest.

    The first `together` sums keep one scale.
    """
    low, high = model.guard.limits[:, :2].T
    terms = *model.terms, *(model.interval.terms if model.interval else ())
    only_weighted = not model.constraints and all(isinstance(term, Linear | Forest) for term in terms)
    alone = len(smooth) == 1 and not model.constraints
    for width in WIDTHS:
        inputs, scales = lower_inputs(low, high, width, model.input_type, only_weighted), finest.copy()
        parts: list[Part] = []
        while len(parts) < len(smooth):
            item, later = smooth[len(parts)], smooth[len(parts) :]
            sums = list(item.sums)
            left = np.maximum(allowances - _errors(parts, len(scales)), allowances / 100)[sums]
            shares = left / [sum(number in other.sums for other in later) for number in sums]
            # The interval, which is the last sum, is not worth the kilobytes that unrolling it would take.
            unrolled = layout.unrolled and len(scales) - 1 not in sums
            try:
                parts.append(
                    item.lower(
                        PartSpec(
                            item.label, inputs, item.sums, scales[sums], shares, unrolled, revision, alone
                        )
                    )
                )
            except ScaleTooFineError as too_fine:
                scales[sums] -= too_fine.bits if len(sums) > 1 else too_fine.bits.max()
                parts, scales[:together] = [], scales[:together].min()
        if (_errors(parts, len(scales)) <= allowances).all():
            break
    return inputs, scales, parts


def _lower_trees(
    gathered: Gathered,
    model: Model,
    layout: Layout,
    leaf_scale: int | None,
    allowances: Floats,
    scales: Ints,
    constants: Floats,
    errors: Floats,
) -> tuple[list[Part], int | None]:
    """The part that walks all trees, if any is left, and the leaves' scale. Updates the last three arguments."""
    # A recipe has room to repeat one search for a tighter bound, so only a lone sum gets it.
    alone = model.sum_count == 1
    rounded = {}
    for k, forest in gathered.forests.items():
        left = max(allowances[k] - errors[k], allowances[k] / 100)
        leaves = round_leaves(forest, left, model.accepts_missing, layout.proof_effort * alone, leaf_scale)
        constants[k] += leaves.offset
        errors[k] += leaves.error
        leaf_scale = leaves.scale if alone else None
        if not leaves.forest.value.any():
            continue
        # The leaves' own scale saves a shift, where the constant loses little enough by it.
        if alone and not any(k in item.sums for item in gathered.smooth):
            fitting = (
                scale
                for scale in range(
                    max(leaves.scale, 1) if model.link.function != "identity" else leaves.scale, scales[k]
                )
                if errors[k] + _lost(constants[k], scale) <= allowances[k]
            )
            scales[k] = next(fitting, scales[k])
        errors[k] += 2.0 ** -int(scales[k]) * (scales[k] < leaves.scale)
        rounded[k] = leaves
    walks: list[Part] = [lay_out(rounded, gathered.same_trees, scales, model, layout)] if rounded else []
    return walks, leaf_scale if gathered.forests else None


def _lost(constant: float, scale: int) -> float:
    return abs(math.ldexp(round(math.ldexp(constant, scale)), -scale) - constant)


def _rounded_up(error: float) -> float:
    return float(Context(prec=4, rounding=ROUND_CEILING).create_decimal(float(error)))
