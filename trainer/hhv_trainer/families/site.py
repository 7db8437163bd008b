"""A site model: a model for all sites, plus a line that is shrunk by how much sites differ."""

import numpy as np
from scipy import special

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.affine_folding import fold_output
from hhv_codegen.model.terms import Linear
from hhv_trainer.families.base import Task, TermRegressor, Terms
from hhv_trainer.families.input_order import on_inputs, reordered
from hhv_trainer.families.site_prior import likeliest_line, prior_for
from hhv_trainer.tables.start import Start


def site_inputs(start: Start, inputs: tuple[str, ...]) -> tuple[str, ...]:
    return inputs if start.keeps_inputs else start.model.input_names


def usual_error(start: Start, x: Floats) -> float | None:
    """The standard deviation that the start claims for rows like these, which are in its own order."""
    model = start.model
    if model.interval:
        sigma = np.median(model.half_width(x)) / special.ndtri((1 + model.interval.level) / 2)
        return float(sigma) or None
    return model.metrics.get("rmse") or None


class Site(TermRegressor):
    """`inputs` names the columns."""

    def __init__(self, start: Start | None = None, inputs: tuple[str, ...] = ()) -> None:
        self.start = start
        self.inputs = inputs

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        if self.start is None:
            raise InputError(
                "A site model needs a model to start from, and no built-in takes this table. Give --from MODEL."
            )
        model = self.start.model
        used = tuple(dict.fromkeys((*model.input_names, *site_inputs(self.start, self.inputs))))
        own = reordered(x, self.inputs, model.input_names)
        answers = model.reference(own)
        variables, errors = np.column_stack([reordered(x, self.inputs, used), answers]), y - answers
        prior = prior_for(
            model, variables, usual_error(self.start, own) or float(errors.std()) or model.tolerance
        )
        widths = np.fmax(model.half_width(own), model.tolerance)
        line = likeliest_line(prior, prior.design(variables), errors, groups, widths)

        slopes = line[1:] / prior.scales
        intercept, weights = (
            float(line[0] - slopes @ prior.centres),
            reordered(slopes[:-1], used, self.inputs),
        )
        others = []
        for term in model.terms:
            term = on_inputs(fold_output(term, 1 + slopes[-1]), model.input_names, self.inputs)
            if isinstance(term, Linear):
                intercept, weights = intercept + term.intercept, weights + term.weights
            else:
                others.append(term)
        self.settings_ = {
            "start": self.start.name,
            "mean_correction": round(float(np.mean(prior.design(variables) @ line)), 4),
        }
        return (Linear(intercept=intercept, weights=weights), *others)


def site(task: Task) -> TermRegressor:
    return Site(task.start, task.inputs)
