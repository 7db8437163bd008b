"""What is done to the inputs before a model sees them, in a form that can be folded into its terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike, NDArray

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import UnsupportedModelError
from hhv_codegen.model.affine_folding import fold_inputs
from hhv_codegen.model.model import Range
from hhv_codegen.model.terms import Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term

# Each column keeps its own type, since a library's rounding depends on it.
Columns = list[NDArray[Any]]
MIXED = -1
_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    input_count: int
    # For each column that comes out: the one input that it rises with, or MIXED.
    sources: Ints
    # The library's own arithmetic. Columns that are MIXED may hold anything.
    run: Callable[[Columns], Columns]
    # The terms that give, on the step's inputs, what a term gives on its columns. Thresholds are not moved.
    fold: Callable[[Term], Sequence[Term]]
    # columns = x @ matrix + offsets, if the step is affine.
    affine: tuple[Floats, Floats] | None = None
    # By input: the value that stands in for NaN, and the values that count as NaN.
    fills: Mapping[int, float] = field(default_factory=dict)
    missing: Mapping[int, Range] = field(default_factory=dict)


def refusal(step: str, what: str) -> UnsupportedModelError:
    return UnsupportedModelError(f"Cannot export {step} in front of {what}.")


def affine_step(
    name: str, matrix: Floats, offsets: ArrayLike, run: Callable[[Columns], Columns] | None = None
) -> Step:
    """Without `run` the step's rounding is not known, so no tree can follow it."""
    matrix = np.asarray(matrix, np.float64)
    shifts = np.zeros(matrix.shape[1]) + np.asarray(offsets, np.float64)
    rises = ((matrix != 0).sum(axis=0) == 1) & (matrix.sum(axis=0) > 0) & (run is not None)
    sources = np.where(rises, matrix.argmax(axis=0), MIXED)
    fold = partial(_fold_affine, name, matrix, shifts)
    return Step(name, len(matrix), sources, run or partial(any_columns, len(sources)), fold, (matrix, shifts))


def any_columns(count: int, columns: Columns) -> Columns:
    return [np.zeros(len(columns[0]))] * count


def selection(input_count: int, chosen: ArrayLike | None = None, name: str = "") -> Step:
    """Some of the inputs as they are; by default, all."""
    kept = np.arange(input_count)[... if chosen is None else np.asarray(chosen)]
    return affine_step(name, np.eye(input_count)[:, kept], 0.0, lambda columns: [columns[j] for j in kept])


def counting_as_missing(input_count: int, values: Range, inputs: Iterable[int] | None = None) -> Step:
    missing = dict.fromkeys(range(input_count) if inputs is None else inputs, values)
    return replace(selection(input_count, name=f"missing={values[1]:g}"), missing=missing)


def in_one_type(columns: Columns) -> Columns:
    return list(np.column_stack(columns).T)


def chained(first: Step, second: Step) -> Step:
    affine = None
    if first.affine and second.affine:
        affine = first.affine[0] @ second.affine[0], first.affine[1] @ second.affine[0] + second.affine[1]
    fills, missing = dict(first.fills), dict(first.missing)
    for column, value in second.fills.items():
        # An earlier step may have filled the gaps already.
        if (j := int(first.sources[column])) not in first.fills:
            if j == MIXED or not first.affine:
                raise refusal(first.name, second.name)
            fills = agreed(
                [fills, {j: float((value - first.affine[1][column]) / first.affine[0][j, column])}]
            )
    for column, values in second.missing.items():
        j = int(first.sources[column])
        unchanged = first.affine and first.affine[0][j, column] == 1 and not first.affine[1][column]
        if j == MIXED or not unchanged or (j in first.fills and j not in second.fills):
            raise refusal(first.name, f"{second.name}, which would look for that value among changed ones")
        missing = agreed([missing, {j: values}])
    return Step(
        name=_names([first, second]),
        input_count=first.input_count,
        sources=np.where(second.sources == MIXED, MIXED, first.sources[second.sources]),
        run=lambda columns: second.run(first.run(columns)),
        fold=lambda term: [folded for inner in second.fold(term) for folded in first.fold(inner)],
        affine=affine,
        fills=fills,
        missing=missing,
    )


def side_by_side(branches: Sequence[Step]) -> Step:
    """The columns of several steps on the same inputs, one after another."""
    name, ends = _names(branches), np.cumsum([len(branch.sources) for branch in branches])
    maps = [branch.affine for branch in branches if branch.affine]
    affine = None
    if len(maps) == len(branches):
        affine = np.hstack([matrix for matrix, _ in maps]), np.hstack([offsets for _, offsets in maps])

    def fold(term: Term) -> Sequence[Term]:
        if affine:
            return _fold_affine(name, *affine, term)
        if not isinstance(term, Linear):
            raise refusal(name, "anything but a linear model")
        shares = zip(branches, np.split(term.weights, ends[:-1]), strict=True)
        return [
            folded
            for number, (branch, weights) in enumerate(shares)
            for folded in branch.fold(
                structs.replace(term, weights=weights, intercept=0.0 if number else term.intercept)
            )
        ]

    return Step(
        name=name,
        input_count=branches[0].input_count,
        sources=np.concatenate([branch.sources for branch in branches]),
        run=lambda columns: in_one_type([column for branch in branches for column in branch.run(columns)]),
        fold=fold,
        affine=affine,
        fills=agreed([branch.fills for branch in branches]),
        missing=agreed([branch.missing for branch in branches]),
    )


def agreed(claims: Iterable[Mapping[int, _Value]]) -> dict[int, _Value]:
    merged: dict[int, _Value] = {}
    for claim in claims:
        for j, value in claim.items():
            if merged.setdefault(j, value) != value:
                raise UnsupportedModelError(
                    f"Cannot export a model whose parts treat the gaps of input {j} in different ways."
                )
    return merged


def _names(steps: Sequence[Step]) -> str:
    return " and ".join(dict.fromkeys(name for step in steps for name in step.name.split(" and ") if name))


def _fold_affine(name: str, matrix: Floats, offsets: Floats, term: Term) -> list[Term]:
    match term:
        case Linear():
            intercept = float(term.intercept + offsets @ term.weights)
            return [structs.replace(term, intercept=intercept, weights=matrix @ term.weights)]
        case Network():
            weights = matrix @ term.weights[0], *term.weights[1:]
            biases = term.biases[0] + offsets @ term.weights[0], *term.biases[1:]
            return [structs.replace(term, weights=weights, biases=biases)]
        case Forest() if term.slopes is not None:
            return [
                structs.replace(term, value=term.value + term.slopes @ offsets, slopes=term.slopes @ matrix.T)
            ]
        case Forest():
            return [term]
    # The other terms treat each column apart, so each must be one input, and no input two columns.
    places = matrix > 0
    if (matrix < 0).any() or (places.sum(axis=0) != 1).any() or (places.sum(axis=1) > 1).any():
        raise refusal(
            name, "a kernel or a polynomial: it mixes the inputs, which only a line or a network can follow"
        )
    spread = places.T.astype(np.int64)
    match scaled := fold_inputs(term, matrix.sum(axis=0), offsets):
        case Polynomial():
            scaled = structs.replace(scaled, powers=scaled.powers @ spread, centres=scaled.centres @ spread)
        case HingeSum():
            scaled = structs.replace(scaled, signs=scaled.signs @ spread, knots=scaled.knots @ spread)
        case KernelSum():
            scaled = structs.replace(scaled, centres=scaled.centres @ spread, gammas=scaled.gammas @ spread)
    return [scaled]
