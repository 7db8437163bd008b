"""Sorting a model's terms into what is lowered together, with the range of each sum."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from hhv_codegen.arrays import Floats
from hhv_codegen.integer.part import Part
from hhv_codegen.integer.smooth.kernel import kernel_span, lower_kernel
from hhv_codegen.integer.smooth.linear_leaves import linear_leaves_span, lower_linear_leaves
from hhv_codegen.integer.smooth.network import lower_network, network_span
from hhv_codegen.integer.smooth.part_spec import PartSpec
from hhv_codegen.integer.smooth.products import ProductTerm, lower_products, products_span
from hhv_codegen.integer.trees.rearrange import in_preorder, joined, leaf_ranges, merged
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import Forest, KernelSum, Linear, Network, Term, sharing


class Smooth(NamedTuple):
    """Terms that need fixed-point inputs, and become one part."""

    label: str
    sums: tuple[int, ...]
    # For each of the sums, limits on the lowest and the highest that the terms add.
    spans: list[tuple[float, float]]
    lower: Callable[[PartSpec], Part]


class Gathered(NamedTuple):
    constants: Floats
    smooth: list[Smooth]
    # For each sum that has trees with constant leaves: all of them, in preorder.
    forests: dict[int, Forest]
    # Whether those forests differ only in their leaves, so that one walk serves them all.
    same_trees: bool

    @property
    def spans(self) -> Floats:
        """For each sum, limits on its lowest and its highest value."""
        spans = np.column_stack([self.constants, self.constants])
        for item in self.smooth:
            spans[list(item.sums)] += item.spans
        for number, forest in self.forests.items():
            spans[number] += [forest.intercept + leaves.sum() for leaves in leaf_ranges(forest)]
        return spans


def sum_spans(model: Model) -> Floats:
    return gather(model.terms, model.sum_count, model).spans


def gather(terms: Sequence[Term], count: int, model: Model) -> Gathered:
    """The terms of `count` sums, over the inputs that the model accepts."""
    low, high = model.guard.limits[:, :2].T.astype(np.float64)
    constants, smooth, trees = np.zeros(count), [], []
    products: dict[int, list[ProductTerm]] = {}
    for numbers in sharing(terms):
        group: list[Any] = [terms[number] for number in numbers]
        term, number, sums = terms[numbers[0]], numbers[0], tuple(item.sum for item in group)
        if isinstance(term, Forest):
            if constant_leaves := [item for item in group if item.slopes is None or not len(item.roots)]:
                trees.append(constant_leaves)
            for number, item in zip(numbers, group, strict=True):
                if item.slopes is not None and len(item.roots):
                    spans = [linear_leaves_span(item, low, high)]
                    smooth.append(
                        Smooth(f"model_tree{number}", (item.sum,), spans, partial(lower_linear_leaves, item))
                    )
        elif isinstance(term, Network):
            spans = [network_span(item, low, high) for item in group]
            smooth.append(Smooth(f"network{number}", sums, spans, partial(lower_network, group)))
        elif not any(item.weights.any() for item in group):
            constants[list(sums)] += [item.intercept for item in group]
        elif isinstance(term, KernelSum):
            spans = [kernel_span(item, low, high) for item in group]
            smooth.append(Smooth(f"kernel{number}", sums, spans, partial(lower_kernel, group)))
        else:
            products.setdefault(term.sum, []).append(term)
    for number, members in sorted(products.items(), reverse=True):
        label = "linear" if all(isinstance(term, Linear) for term in members) else "products"
        spans = [products_span(members, low, high)]
        smooth.insert(0, Smooth(f"{label}{number or ''}", (number,), spans, partial(lower_products, members)))

    same_trees = any(len(group) > 1 for group in trees)
    forests = {}
    for number in sorted({term.sum for group in trees for term in group}):
        own = [term for group in trees for term in group if term.sum == number]
        forest = merged(joined(own))
        if not len(forest.roots):
            constants[number] += forest.intercept
        else:
            forests[number] = (
                in_preorder(joined([_for_sum(group, number) for group in trees])) if same_trees else forest
            )
    return Gathered(constants, smooth, forests, same_trees and len(forests) > 1)


def _for_sum(group: list[Forest], number: int) -> Forest:
    nothing = replace(group[0], intercept=0.0, value=np.zeros_like(group[0].value))
    return next((forest for forest in group if forest.sum == number), nothing)
