"""What an importer learns of a fitted regressor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hhv_codegen.arrays import FLOAT32_MAX, Floats, Singles
from hhv_codegen.errors import InputError, UnsupportedModelError
from hhv_codegen.model.affine_folding import fold_output
from hhv_codegen.model.terms import Forest, Term


@dataclass(frozen=True)
class ImportedTerms:
    terms: tuple[Term, ...]
    input_count: int
    description: str
    input_names: tuple[str, ...] | None = None
    accepts_missing: bool = False

    def scaled(self, gain: float, offset: float = 0.0) -> "ImportedTerms":
        first, *rest = self.terms
        terms = fold_output(first, gain, offset), *(fold_output(term, gain) for term in rest)
        return replace(self, terms=terms)

    def named(self, names: Sequence[str]) -> "ImportedTerms":
        if self.input_names not in (None, tuple(names)):
            raise InputError(f"The model names its own inputs: {', '.join(self.input_names or ())}.")
        if not len(names) == len(set(names) - {""}) == self.input_count:
            raise InputError(
                f"The model has {self.input_count} inputs, so it needs {self.input_count} different names, "
                f"not {', '.join(names)}."
            )
        return replace(self, input_names=tuple(names))

    def thresholds(self, j: int) -> Singles:
        """Input j's thresholds in order, without those that only set missing values apart."""
        found = [term.threshold[term.feature == j] for term in self.terms if isinstance(term, Forest)]
        values = np.sort(np.concatenate([[], *found])).astype(np.float32)
        return values[np.abs(values) < FLOAT32_MAX]

    def splits_within(self, j: int, column: Floats) -> bool:
        """Whether most of input j's thresholds divide the values of `column`, as those fitted to it would."""
        thresholds = self.thresholds(j)
        divides = (np.fmin.reduce(column) <= thresholds) & (thresholds < np.fmax.reduce(column))
        return bool(divides.sum() >= len(thresholds) * 3 / 4)


def name_of(estimator: Any) -> str:
    return type(estimator).__name__


def unsupported(what: str, why: str) -> UnsupportedModelError:
    return UnsupportedModelError(f"Cannot export {what}: {why}.")
