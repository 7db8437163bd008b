"""A published correlation as a model: at most the choice of formula comes from the data."""

from collections.abc import Mapping
from itertools import compress

import numpy as np
from msgspec.structs import replace
from sklearn.utils import Tags

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.model.terms import Linear, Polynomial, Term
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.correlations import CORRELATIONS
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.families.base import Task, TermRegressor, Terms
from hhv_trainer.tables.dataset import Dataset


def exportable_correlations(inputs: tuple[str, ...], basis: str) -> dict[str, Term]:
    terms = {name: correlation.term(inputs, basis) for name, correlation in CORRELATIONS.items()}
    return {name: term for name, term in terms.items() if term is not None}


def without_unused_inputs(terms: Terms, data: Dataset) -> tuple[Terms, Dataset]:
    """A formula's model must not ask for columns that the formula has no use for."""
    match terms:
        case (Linear() as line,):
            used = line.weights != 0
            terms = (replace(line, weights=line.weights[used]),)
        case (Polynomial() as curve,):
            used = curve.powers.any(axis=0)
            terms = (replace(curve, powers=curve.powers[:, used], centres=curve.centres[used]),)
        case _:
            return terms, data
    return terms, data.with_inputs(list(compress(data.inputs, used)))


class Published(TermRegressor):
    """The correlation `name`, or else the one that suits the rows best.

    A formula must know which column is which. `inputs` names every column in order, or maps the names of some
    to their positions and leaves the others unused. A data frame that has these names is read by them.
    """

    def __init__(
        self,
        inputs: tuple[str, ...] | Mapping[str, int] = ("C", "H", "N", "O", "S"),
        basis: str = "daf",
        name: str | None = None,
    ) -> None:
        self.inputs = inputs
        self.basis = basis
        self.name = name

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        terms = exportable_correlations(self._column_names(x.shape[1]), self.basis)
        if not terms or (self.name and self.name not in terms):
            raise InputError(
                f"{self.name + ' cannot' if self.name else 'No correlation can'} be made a model of "
                f"{', '.join(self.inputs)} ({BASES[self.basis]})."
                + (f" These can: {', '.join(terms)}." if terms else "")
            )
        name = self.name or min(terms, key=lambda name: np.sum((terms[name].evaluate(x) - y) ** 2))
        self.settings_ = {"correlation": CORRELATIONS[name].title}
        return (terms[name],)

    def _column_names(self, width: int) -> tuple[str, ...]:
        """The quantity in each column. An unused one gets a name that no formula asks for."""
        labels = list(getattr(self, "feature_names_in_", ()))
        if set(self.inputs) <= set(labels):
            named = {labels.index(name): name for name in self.inputs}
        elif isinstance(self.inputs, Mapping):
            named = {at: name for name, at in self.inputs.items()}
        elif len(self.inputs) == width:
            return tuple(self.inputs)
        else:
            raise ValueError(f"inputs names {len(self.inputs)} columns, and X has {width} feature(s).")
        if len(named) < len(self.inputs) or not set(named) <= set(range(width)):
            raise ValueError(f"Each of the inputs needs a column of its own among X's {width} feature(s).")
        return tuple(named.get(at, f"unused {at}") for at in range(width))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # The coefficients are published ones, so they fit fuels and nothing else.
        tags.regressor_tags.poor_score = True
        return tags


def correlation(task: Task) -> TermRegressor:
    if not is_heating_value(task.target):
        raise InputError(f"The published correlations give heating values, not {task.target.name}.")
    return Published(task.inputs, task.target.basis)
