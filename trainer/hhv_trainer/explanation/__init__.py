"""Each input's contribution to each answer of any model, as Shapley values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Forest
from hhv_trainer.explanation.shapley import are_exact, shapley_values
from hhv_trainer.one_number import require_one_number


@dataclass(frozen=True)
class Explanation:
    """`baseline` plus a row of `contributions` is the model's answer. An unusable row holds NaN."""

    baseline: float
    contributions: Floats
    typical: Floats
    note: str


def explain(model: Model, x: ArrayLike) -> Explanation:
    """Share out the difference between each row's answer and the answer for a typical row."""
    require_one_number(model, "An explanation")
    if not model.is_plain:
        raise InputError(
            f"This model ends in a link ({model.link.function}), so its inputs' effects do not add up to its "
            "answer, and it cannot be explained."
        )
    rows = model.filled_rows(x)
    values, origin = _typical_row(model)
    typical = model.rows(values).astype(np.float64)
    usable = model.status(x) >= Status.OK
    contributions = np.full(rows.shape, np.nan)
    contributions[usable] = shapley_values(model.terms, rows[usable].astype(np.float64), typical)
    listed = ", ".join(
        f"{name} {value:.4g}" for name, value in zip(model.input_names, typical[0], strict=True)
    )
    kind = "Shapley values" if are_exact(model.terms, len(values)) else "sampled estimates of Shapley values"
    note = f"Contributions are {kind}, measured from the answer for {origin} ({listed})."
    return Explanation(float(model.reference(typical)[0]), contributions, typical[0], note)


def _typical_row(model: Model) -> tuple[list[float], str]:
    if means := model.provenance.get("input_means"):
        return means, "the mean of the training data"
    if all(item.trained for item in model.inputs):
        return [sum(item.trained or ()) / 2 for item in model.inputs], "the middle of each training range"
    forests = [term for term in model.terms if isinstance(term, Forest)]
    middles = []
    for column, item in enumerate(model.inputs):
        thresholds = [value for forest in forests for value in forest.threshold[forest.feature == column]]
        middles.append(float(np.median(thresholds or item.accepted)))
    return middles, "each input's median split, since the model does not record its training data"
