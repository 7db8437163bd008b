"""What every family's estimator is: a scikit-learn regressor whose fit yields the terms of a model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.model.model import Target
from hhv_codegen.model.terms import Term

if TYPE_CHECKING:
    from hhv_trainer.tables.start import Start
    from hhv_trainer.tuning.differential_evolution import SearchResult

Terms = tuple[Term, ...]
# Whether a model of these terms fits the flash that it may use.
Fits = Callable[[Terms], bool]


@dataclass(frozen=True)
class Task:
    """What a family may know before it sees any row."""

    inputs: tuple[str, ...]
    target: Target
    rows: int
    seed: int = 0
    # Spend the paper's whole search.
    full: bool = False
    # None where flash is no constraint.
    fits: Fits | None = None
    # The model that a site model corrects, and whether the correction fits beside that model's interval.
    start: Start | None = None
    site_fits: Fits | None = None


class TermRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass stores its parameters in `__init__` and writes `_fit`, which includes any tuning."""

    terms_: Terms
    # What tuning chose, as plain JSON values, and how the search went.
    settings_: dict[str, Any]
    search_: SearchResult | None

    def _fit(self, x: Floats, y: Floats, groups: Ints) -> Terms:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value of `groups` stay on one side of every split made for tuning."""
        x, y = validate_data(self, X, y, dtype=np.float32, y_numeric=True, ensure_min_samples=2)
        labels = np.arange(len(x)) if groups is None else np.unique(groups, return_inverse=True)[1]
        self.settings_, self.search_ = {}, None
        self.terms_ = self._fit(x.astype(np.float64), np.asarray(y, np.float64), labels)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Inputs are rounded to float32, as a device receives them."""
        check_is_fitted(self, "terms_")
        return evaluate(self.terms_, validate_data(self, X, dtype=np.float32, reset=False).astype(np.float64))

    def tuned(self) -> TermRegressor:
        """An unfitted estimator to refit on other rows, with whatever a search found now fixed."""
        estimator: TermRegressor = clone(self)
        return estimator


def evaluate(terms: Terms, x: Floats) -> Floats:
    return sum((term.evaluate(x) for term in terms), np.zeros(len(x)))


def standardise(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The standardised values, their mean, and their scale, which is 1 for a column that does not vary."""
    mean = values.mean(axis=0)
    scale = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)
    return (values - mean) / scale, mean, scale
