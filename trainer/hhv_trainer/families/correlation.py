"""A published correlation as a model: at most the choice of formula comes from the data."""

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import Term
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.families.base import Task, TermRegressor, Terms


def exportable_correlations(inputs: tuple[str, ...], basis: str) -> dict[str, Term]:
    terms = {name: correlation.term(inputs, basis) for name, correlation in CORRELATIONS.items()}
    return {name: term for name, term in terms.items() if term is not None}


class Published(TermRegressor):
    """The correlation `name`, or else the one that suits the rows best."""

    def __init__(
        self, inputs: tuple[str, ...] = ("C", "H", "N", "O", "S"), basis: str = "daf", name: str | None = None
    ) -> None:
        self.inputs = inputs
        self.basis = basis
        self.name = name

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        terms = exportable_correlations(self.inputs, self.basis)
        if not terms or (self.name and self.name not in terms):
            raise InputError(
                f"{self.name + ' cannot' if self.name else 'No correlation can'} be made a model of "
                f"{', '.join(self.inputs)} ({BASES[self.basis]})."
                + (f" These can: {', '.join(terms)}." if terms else "")
            )
        name = self.name or min(terms, key=lambda name: np.sum((terms[name].evaluate(x) - y) ** 2))
        self.settings_ = {"correlation": CORRELATIONS[name].title}
        return (terms[name],)


def correlation(task: Task) -> TermRegressor:
    if not is_heating_value(task.target):
        raise InputError(f"The published correlations give heating values, not {task.target.name}.")
    return Published(task.inputs, task.target.basis)
