"""A model as it is for inputs of one integer type: the same answers, with nothing that those cannot reach."""

import dataclasses
import math
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.input_types import InputType
from hhv_codegen.integer.trees.rearrange import in_preorder, split_levels
from hhv_codegen.model.model import Input, Model, Range
from hhv_codegen.model.terms import Forest, Term


class IntegerInputModel(Model, frozen=True, kw_only=True, eq=False, dict=True):
    """Its id and its file are those of `original`."""

    original: Model
    given: InputType

    @property
    def input_type(self) -> InputType:
        return self.given

    @cached_property
    def id(self) -> str:
        return self.original.id

    def to_builtins(self) -> dict[str, Any]:
        return self.original.to_builtins()


def with_input_type(model: Model, input_type: InputType) -> Model:
    model = model.original if isinstance(model, IntegerInputModel) else model
    if input_type.is_float:
        return model
    inputs = tuple(_input(item, input_type) for item in model.inputs)
    fields: dict[str, Any] = asdict(model) | {"inputs": inputs}
    if any(item.missing for item in inputs):
        input_type = dataclasses.replace(input_type, widened=True)
    else:
        low, high = np.array([item.accepted for item in inputs]).T
        fields["accepts_missing"] = False
        fields["terms"] = _terms(model.terms, low, high)
        if model.interval:
            fields["interval"] = replace(model.interval, terms=_terms(model.interval.terms, low, high))
    return IntegerInputModel(**fields, original=model, given=input_type)


def _input(item: Input, input_type: InputType) -> Input:
    accepted = _whole(item.accepted, input_type)
    trained = item.trained and _whole(item.trained, input_type)
    # The ends of a trained range are values of the data, or else what stood in for its gaps.
    seen = [
        end for end in item.trained or () if item.fill is None or np.float32(end) != np.float32(item.fill)
    ]
    input_type.require(item.name, np.array(seen))
    if accepted is None or (item.trained and trained is None):
        raise InputError(f"The model accepts no {input_type.name} for {item.name!r}. Leave out --input-type.")
    missing = item.missing and _whole(item.missing, input_type)
    if missing is None:
        return replace(item, accepted=accepted, trained=trained, missing=None, fill=None, complete=False)
    if item.fill is not None:
        fill = float(np.float32(item.fill))
        accepted = min(accepted[0], fill), max(accepted[1], fill)
        trained = item.trained
    return replace(item, accepted=accepted, trained=trained, missing=missing)


def _whole(limits: Range, input_type: InputType) -> Range | None:
    """The first and the last integer of the type that pass as a float32 would."""
    low, high = np.clip(limits, input_type.low - 1, input_type.high + 1).astype(np.float32).tolist()
    low, high = max(math.ceil(low), input_type.low), min(math.floor(high), input_type.high)
    return (float(low), float(high)) if low <= high else None


def _terms(terms: tuple[Term, ...], low: Floats, high: Floats) -> tuple[Term, ...]:
    return tuple(_forest(term, low, high) if isinstance(term, Forest) else term for term in terms)


def _forest(forest: Forest, low: Floats, high: Floats) -> Forest:
    """With whole thresholds, and without the splits that every accepted input leaves by the same side."""
    threshold, becomes = np.floor(forest.threshold), np.arange(len(forest.feature))
    for splits in reversed(split_levels(forest)):
        tested = forest.feature[splits]
        always_left, always_right = threshold[splits] >= high[tested], threshold[splits] < low[tested]
        children = becomes[forest.left[splits]], becomes[forest.right[splits]]
        becomes[splits] = np.select([always_left, always_right], children, splits)
    pruned = replace(
        forest,
        roots=becomes[forest.roots],
        threshold=threshold,
        left=becomes[forest.left],
        right=becomes[forest.right],
        missing_left=np.zeros_like(forest.missing_left),
    )
    return replace(in_preorder(pruned), sum=forest.sum)
