"""Folding a reader's steps into its terms, so that these take the user's own float32 inputs."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from hhv_codegen.importers.imported_terms import ImportedTerms, unsupported
from hhv_codegen.importers.join_trees import pull_back
from hhv_codegen.importers.steps import MIXED, Step, agreed, refusal
from hhv_codegen.importers.training_rows import TrainingRows
from hhv_codegen.model.model import Range
from hhv_codegen.model.terms import LEAF, Forest, Term


def gap_rules(imported: ImportedTerms) -> tuple[dict[int, float], dict[int, Range]]:
    """By input: the value that stands in for NaN, and the values that count as NaN."""
    steps = {step for _, step in imported.fed_terms}
    missing = agreed(step.missing for step in steps if step)
    for step in steps:
        read = range(imported.input_count) if step is None else step.sources.tolist()
        if (missing.keys() & read) - set(step.missing if step else ()):
            raise unsupported(
                imported.description, "only some of its parts take a number for a missing value"
            )
    return agreed(step.fills for step in steps if step), missing


@np.errstate(all="ignore")
def fold_steps(imported: ImportedTerms, rows: TrainingRows) -> ImportedTerms:
    """Each forest then takes the branches that the library takes on data of the types of `rows`."""
    # The forests of several sums may be the same trees with other leaves.
    moved: dict[tuple[int, Step | None], Forest] = {}
    terms: list[Term] = []
    for term, step in imported.fed_terms:
        if not isinstance(term, Forest):
            terms += step.fold(term) if step else [term]
            continue
        key = id(term.threshold), step
        if key not in moved:
            moved[key] = _pulled_back(term, step, rows)
        (leaves,) = step.fold(term) if step and term.slopes is not None else [term]
        terms.append(
            structs.replace(leaves, **{name: getattr(moved[key], name) for name in Forest.shareable})
        )
    return replace(imported, terms=tuple(terms), steps=())


def _pulled_back(forest: Forest, step: Step | None, rows: TrainingRows) -> Forest:
    if step is None:
        plain = set(rows.types) == {np.float32}
        return pull_back(forest, None, len(rows.names), None, None if plain else rows.stands_for)
    if (step.sources[forest.feature[forest.feature != LEAF]] == MIXED).any():
        raise refusal(step.name, "trees: each of their splits must test one input")

    def transform(x: NDArray[Any]) -> NDArray[Any]:
        return np.column_stack(step.run([x[:, j].astype(kind) for j, kind in enumerate(rows.types)]))

    stands_for = partial(rows.stands_for, fills=step.fills)
    return pull_back(forest, transform, step.input_count, step.sources, stands_for)
