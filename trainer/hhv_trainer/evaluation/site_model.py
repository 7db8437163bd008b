"""What a trained model takes over from its start: what it accepts and, for a site model, its limits and interval."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.model.affine_folding import fold_output
from hhv_codegen.model.model import Constraint, Input, Interval, Model, Range
from hhv_trainer.chemistry.fuel_kinds import kind_of
from hhv_trainer.evaluation.conformal_interval import conformal_interval
from hhv_trainer.families.input_order import on_inputs, reordered
from hhv_trainer.tables.dataset import Dataset

# A correction holds this share of the start's trained range beyond the site's own values.
_REACH = 0.25
# The start's interval has the say of this many of the site's samples.
_PRIOR_SAMPLES = 10
# However few the samples, it is between these shares of what they ask.
_MIN_SHARE, _MAX_SHARE = 0.9, 2.0


def _union(one: Range, other: Range) -> Range:
    return min(one[0], other[0]), max(one[1], other[1])


def accepting_as(model: Model, start: Model, data: Dataset) -> Model:
    """The model answers wherever its start does. An input that the start lacks may have any possible value."""
    of_start = {item.name: item.accepted for item in start.inputs}
    possible = dict(zip(data.inputs, data.possible, strict=True))

    def widened(item: Input) -> Input:
        limits = of_start.get(item.name, possible[item.name])
        return replace(item, accepted=_union(item.accepted, limits)) if np.isfinite(limits).all() else item

    sums = {rule.weights: rule.accepted for rule in _constraints_on(start, model.input_names)}
    return replace(
        model,
        inputs=tuple(map(widened, model.inputs)),
        constraints=tuple(
            replace(rule, accepted=_union(rule.accepted, sums.get(rule.weights) or rule.accepted))
            if rule.accepted
            else rule
            for rule in model.constraints
        ),
    )


def as_site_model(model: Model, start: Model, data: Dataset, tested: Dataset, errors: Floats) -> Model:
    """`model` has the limits of the site's rows alone. `errors` are the held-out ones for `tested`."""
    of_start = {item.name: item.trained or item.accepted for item in start.inputs}

    def reaching(item: Input) -> Input:
        low, high = item.trained or item.accepted
        known = _union((low, high), of_start.get(item.name, item.accepted))
        margin = _REACH * (known[1] - known[0])
        return replace(item, trained=(max(low - margin, known[0]), min(high + margin, known[1])))

    def holding(rule: Constraint) -> Constraint:
        sums = data.x @ rule.weights
        # The margin covers a device's rounding of the sum.
        margin = 1e-3 * float(np.abs(rule.weights) @ np.abs(data.x).max(axis=0))
        low, high = float(sums.min()), float(sums.max())

        def around(limits: Range | None) -> Range | None:
            return limits and (
                limits[0] if limits[0] <= low else low - margin,
                limits[1] if limits[1] >= high else high + margin,
            )

        return replace(rule, accepted=around(rule.accepted), trained=around(rule.trained))

    model = accepting_as(model, start, data)
    inherited = [holding(rule) for rule in _constraints_on(start, model.input_names)]
    closures = [
        replace(rule, trained=None)
        for rule in model.constraints
        if rule.accepted and all(rule.weights != other.weights for other in inherited)
    ]
    return replace(
        model,
        inputs=tuple(map(reaching, model.inputs)),
        constraints=(*inherited, *closures),
        interval=_scaled_interval(start, tested, errors) or model.interval,
        fuel=start.fuel
        if start.fuel and kind_of(data.columns, data.target.basis) in (start.fuel, None)
        else "",
    )


def _constraints_on(start: Model, inputs: Sequence[str]) -> list[Constraint]:
    """None where the inputs lack one of the start's."""
    if not {*start.input_names} <= {*inputs}:
        return []
    return [
        replace(rule, weights=tuple(reordered(np.array(rule.weights), start.input_names, inputs).tolist()))
        for rule in start.constraints
    ]


def _scaled_interval(start: Model, tested: Dataset, errors: Floats) -> Interval | None:
    """The start's, times a factor that moves from 1 to what the errors ask as the samples grow in number."""
    if start.interval is None or not start.interval.half_width:
        return None
    widths = start.half_width(reordered(tested.x, tested.inputs, start.input_names))
    asked, samples = conformal_interval(errors / widths).half_width, len(np.unique(tested.groups))
    shrunk = np.sqrt((_PRIOR_SAMPLES + samples * asked**2) / (_PRIOR_SAMPLES + samples))
    factor = float(np.clip(shrunk, _MIN_SHARE * asked, _MAX_SHARE * asked)) or float(shrunk)
    terms = (
        on_inputs(fold_output(term, factor), start.input_names, tested.inputs)
        for term in start.interval.terms
    )
    return replace(start.interval, half_width=factor * start.interval.half_width, terms=tuple(terms))
