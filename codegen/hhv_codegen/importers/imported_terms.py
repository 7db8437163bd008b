"""What a reader learns of a fitted model."""

import importlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from hhv_codegen.arrays import FLOAT32_MAX, Floats, Singles
from hhv_codegen.errors import InputError, ToolError, UnsupportedModelError
from hhv_codegen.importers.steps import MIXED, Step, chained, counting_as_missing
from hhv_codegen.model.affine_folding import fold_output
from hhv_codegen.model.links import NO_LINK, Classes, Link, LinkFunction
from hhv_codegen.model.model import Range
from hhv_codegen.model.terms import Activation, Forest, Linear, Network, Term


@dataclass(frozen=True)
class ImportedTerms:
    terms: tuple[Term, ...]
    input_count: int
    description: str
    input_names: tuple[str, ...] | None = None
    accepts_missing: bool = False
    link: Link = NO_LINK
    classes: Classes | None = None
    # For each term, what its inputs pass through first. `fold_steps` folds these in, once the data is known.
    steps: tuple[Step | None, ...] = ()
    # By input: the range beyond which the library gives no answer.
    possible: Mapping[int, Range] = field(default_factory=dict)
    # The library reads some inputs as categories, so it cannot be asked about arbitrary values.
    has_categories: bool = False
    # Some of the trees, whose leaves hold their shares of the training rows. For a model that may have been
    # fitted with a value that stood for a missing one, and does not record it.
    coverage: Forest | None = None
    # Otherwise the user gave the names, and they may be in the wrong order.
    names_are_own: bool = True

    @property
    def sum_count(self) -> int:
        return 1 + max(term.sum for term in self.terms)

    @property
    def fed_terms(self) -> list[tuple[Term, Step | None]]:
        return list(zip_longest(self.terms, self.steps))

    @property
    def unused_inputs(self) -> list[int]:
        """Those that the steps drop."""
        used = np.zeros(self.input_count, bool)
        for step in {step for _, step in self.fed_terms}:
            used |= step.affine[0].any(axis=1) if step and step.affine else True
        return np.flatnonzero(~used).tolist()

    def scaled(self, gain: ArrayLike, offset: ArrayLike = 0.0) -> "ImportedTerms":
        """The model whose outputs are gain · these + offset."""
        gains, offsets = (np.zeros(self.sum_count) + np.asarray(item, np.float64) for item in (gain, offset))
        if self.link.function == "identity":
            unshifted = dict(enumerate(offsets))
            terms = tuple(fold_output(t, gains[t.sum], unshifted.pop(t.sum, 0.0)) for t in self.terms)
            return replace(self, terms=terms)
        if self.classes or self.link.function not in ("exp", "logistic"):
            raise unsupported(self.description, "its probabilities are scaled or shifted")
        offsets = offsets + gains * np.array(self.link.offsets or 0.0)
        gains = gains * np.array(self.link.gains or 1.0)
        link = Link(
            function=self.link.function,
            gains=tuple(gains.tolist()) if (gains != 1).any() else (),
            offsets=tuple(offsets.tolist()) if offsets.any() else (),
        )
        return replace(self, link=link)

    def linked(self, function: LinkFunction) -> "ImportedTerms":
        if function == "identity":
            return self
        if self.link != NO_LINK:
            raise unsupported(self.description, f"it has two links, {self.link.function} and then {function}")
        return replace(self, link=Link(function=function))

    def classifying(self, labels: Iterable[Any], votes: bool = False) -> "ImportedTerms":
        plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
        kept = tuple(label if isinstance(label, int | float | str) else str(label) for label in plain)
        if len(kept) < 2:
            raise unsupported(self.description, "it was fitted to one class")
        return replace(self, classes=Classes(labels=kept, votes=votes))

    def behind(self, step: Step) -> "ImportedTerms":
        """The model, fed through `step`."""
        longer = {old: chained(step, old) if old else step for old in {old for _, old in self.fed_terms}}
        possible = {}
        for column, ends in self.possible.items():
            if not step.affine or (j := int(step.sources[column])) == MIXED:
                raise unsupported(f"{step.name} in front of {self.description}", "set out_of_bounds='clip'")
            matrix, offsets = step.affine
            low, high = (np.array(ends) - offsets[column]) / matrix[j, column]
            possible[j] = float(low), float(high)
        return replace(
            self,
            steps=tuple(longer[old] for _, old in self.fed_terms),
            input_count=step.input_count,
            input_names=None,
            possible=possible,
            coverage=None,
        )

    def with_missing(self, value: float) -> "ImportedTerms":
        """`value` counts as NaN in every input. NaN itself says that no number does."""
        if np.isnan(value):
            return replace(self, coverage=None)
        if not abs(value) <= FLOAT32_MAX:
            raise unsupported(f"a model with missing={value}", "it must be a finite float32 value, or NaN")
        single = float(np.float32(value))
        step = counting_as_missing(self.input_count, (single, single))
        return replace(self.behind(step), input_names=self.input_names)

    def named(self, names: Sequence[str]) -> "ImportedTerms":
        if self.input_names not in (None, tuple(names)):
            raise InputError(f"The model names its own inputs: {', '.join(self.input_names or ())}.")
        if not len(names) == len(set(names) - {""}) == self.input_count:
            raise InputError(
                f"The model has {self.input_count} inputs, so it needs {self.input_count} different names, "
                f"not {', '.join(names)}."
            )
        return replace(self, input_names=tuple(names), names_are_own=self.input_names is not None)

    def thresholds(self, j: int) -> Singles:
        """Input j's thresholds in order, without those that only set missing values apart. Steps must be folded."""
        found = [term.threshold[term.feature == j] for term in self.terms if isinstance(term, Forest)]
        values = np.sort(np.concatenate([[], *found])).astype(np.float32)
        return values[np.abs(values) < FLOAT32_MAX]


def added(parts: Sequence[ImportedTerms], description: str) -> ImportedTerms:
    """The model whose sums are those of the parts together, before their common link."""
    if any(part.link != parts[0].link or part.possible != parts[0].possible for part in parts):
        raise unsupported(description, "its members have different links or ranges")
    terms, steps = zip(*(fed for part in parts for fed in part.fed_terms), strict=True)
    return replace(
        parts[0],
        terms=terms,
        steps=steps,
        description=description,
        accepts_missing=all(part.accepts_missing for part in parts),
        has_categories=any(part.has_categories for part in parts),
        coverage=None,
    )


def in_sums(terms: Iterable[Term], sums: Sequence[int]) -> tuple[Term, ...]:
    """The terms of sum k, moved to `sums[k]`."""
    return tuple(structs.replace(term, sum=sums[term.sum]) for term in terms)


def lines(weights: Floats, intercepts: ArrayLike) -> tuple[Linear, ...]:
    """A sum for each row of `weights`."""
    weights = np.atleast_2d(np.asarray(weights, np.float64))
    offsets = np.zeros(len(weights)) + np.ravel(intercepts)
    return tuple(Linear(intercept=float(offsets[k]), weights=row, sum=k) for k, row in enumerate(weights))


def networks(layers: Sequence[tuple[Floats, Floats]], activation: Activation | None) -> tuple[Term, ...]:
    """A sum for each column of the last layer, which has no activation."""
    *hidden, (output, intercepts) = layers
    if activation is None or not hidden:
        for weights, biases in reversed(hidden):
            output, intercepts = weights @ output, intercepts + biases @ output
        return lines(output.T, intercepts)
    weights_by_layer, biases_by_layer = zip(*hidden, strict=True)
    return tuple(
        Network(
            intercept=float(intercepts[k]),
            weights=weights_by_layer,
            biases=biases_by_layer,
            activation=activation,
            output_weights=output[:, k],
            sum=k,
        )
        for k in range(output.shape[1])
    )


def name_of(estimator: Any) -> str:
    return type(estimator).__name__


def unsupported(what: str, why: str) -> UnsupportedModelError:
    return UnsupportedModelError(f"Cannot export {what}: {why}.")


def text_categories(what: str) -> UnsupportedModelError:
    return unsupported(f"{what} with categories that are text", "number the categories and fit it again")


# What a reader may meet in a document that was cut short or edited.
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


def needs_library(name: str, reason: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ToolError(f"{reason}, and reading it needs {name}: pip install {name} ({error}).") from error
