"""A site model: a model for all sites, plus a line that is shrunk by how much sites differ."""

import numpy as np
from msgspec.structs import replace
from scipy import special

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.affine_folding import fold_output
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import Linear
from hhv_trainer.families.base import Task, TermRegressor, Terms
from hhv_trainer.families.correlation import exportable_correlations
from hhv_trainer.families.input_order import on_inputs, reordered
from hhv_trainer.families.site_prior import likeliest_line, prior_for
from hhv_trainer.tables.start import Start

# A correlation takes the start's place if its RMSE is below this share of the start's after an offset.
_FAR_BETTER = 0.65


def site_inputs(start: Start, inputs: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in inputs if start.keeps_inputs or name in start.model.input_names)


def usual_error(start: Start, x: Floats) -> float | None:
    """The standard deviation that the start claims for rows like these, which are in its own order."""
    model = start.model
    if model.interval:
        sigma = np.median(model.half_width(x)) / special.ndtri((1 + model.interval.level) / 2)
        return float(sigma) or None
    return model.metrics.get("rmse") or None


def _far_better(model: Model, x: Floats, y: Floats) -> tuple[str, Model] | None:
    """The correlation of the model's inputs that suits the rows far better than it does, in the model's place."""
    terms = exportable_correlations(model.input_names, model.target.basis)
    errors = {name: float(np.sqrt(np.mean((term.evaluate(x) - y) ** 2))) for name, term in terms.items()}
    best = min(errors, key=errors.__getitem__, default=None)
    if best is None or not errors[best] < _FAR_BETTER * np.std(model.reference(x) - y):
        return None
    # What is known of how sites differ from a built-in says nothing of a formula.
    return best, replace(model, terms=(terms[best],), fuel="")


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
        better = None if self.start.is_named else _far_better(model, own, y)
        name, model = better or (self.start.name, model)
        answers = model.reference(own)
        variables, errors = np.column_stack([reordered(x, self.inputs, used), answers]), y - answers
        usual = None if better else usual_error(self.start, own)
        prior = prior_for(model, variables, usual or float(errors.std()) or model.tolerance)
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
            "start": name,
            "mean_correction": round(float(np.mean(prior.design(variables) @ line)), 4),
        }
        return (Linear(intercept=intercept, weights=weights), *others)


def site(task: Task) -> TermRegressor:
    return Site(task.start, task.inputs)
