"""The model families that `hhv train --model` offers. Adding one is adding a row."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.correlations import CORRELATIONS

if TYPE_CHECKING:
    from hhv_trainer.families.base import Task, TermRegressor


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    # Makes the unfitted estimator. The table says "module:function" in this package, so as to import nothing.
    maker: str | Callable[[Task], TermRegressor]
    # A fit that includes a long search is tested on one 20% split, and not on each of five.
    costly: bool = False
    # A fit takes less time than starting worker processes does.
    quick: bool = False
    # Parameters to set on the maker's estimator.
    settings: Mapping[str, object] = field(default_factory=dict)

    def make(self, task: Task) -> TermRegressor:
        maker = (
            pkgutil.resolve_name(f"{__name__}.{self.maker}") if isinstance(self.maker, str) else self.maker
        )
        estimator: TermRegressor = maker(task)
        estimator.set_params(**self.settings)
        return estimator


FAMILIES = {
    family.name: family
    for family in (
        Family("auto", "the smallest family within noise of the best", "auto:auto"),
        Family(
            "site", "a built-in model, or that of --from, plus a shrunk correction", "site:site", quick=True
        ),
        Family("linear", "robust linear regression", "linear:robust_linear", quick=True),
        Family("polynomial", "robust quadratic regression", "linear:robust_quadratic", quick=True),
        Family("pls", "partial least squares", "pls:partial_least_squares", quick=True),
        Family("linear-boost", "robust line plus DE-tuned boosted trees", "boosting:line_plus_trees"),
        Family("xgboost", "DE-tuned XGBoost", "boosting:paper_xgboost", costly=True),
        Family("xgboost-small", "DE-tuned XGBoost, up to 60 trees of depth 4", "boosting:small", costly=True),
        Family("ann", "tanh network, Levenberg-Marquardt", "network:levenberg_marquardt", quick=True),
        Family("ann-br", "tanh network, Bayesian regularisation", "network:bayesian", quick=True),
        Family(
            "ann-scg", "tanh network, scaled conjugate gradient", "network:conjugate_gradient", quick=True
        ),
        Family(
            "linear-ann",
            "robust line plus a Bayesian-regularised network",
            "network:line_plus_network",
            quick=True,
        ),
        Family("blend", "mean of polynomial, linear-ann and linear-boost", "blend:blend"),
        Family("correlation", "published correlation", "correlation:correlation", quick=True),
        Family("mlr", "multiple linear regression", "papers.least_squares:least_squares", quick=True),
        Family("mars", "multivariate adaptive regression splines", "papers.mars:mars"),
        Family("m5", "M5 model tree", "papers.m5:model_tree"),
        Family("random-forest", "DE-tuned random forest", "papers.random_forest:random_forest", costly=True),
        Family("gbdt", "grid-tuned boosted trees", "papers.grid_search:boosted_trees", costly=True),
        Family(
            "gbdt-monotone",
            "boosted trees that never fall with pressure",
            "papers.grid_search:rising_with_pressure",
            costly=True,
        ),
        Family("ann-grid", "grid-tuned tanh network", "papers.grid_search:network", costly=True),
        Family(
            "svm", "grid-tuned RBF support vector machine", "papers.grid_search:support_vectors", costly=True
        ),
    )
}


def find_family(name: str) -> Family:
    """A family of the table, or one published correlation."""
    if name in CORRELATIONS:
        title = f"the {CORRELATIONS[name].title} correlation"
        return Family(name, title, "correlation:correlation", quick=True, settings={"name": name})
    if name not in FAMILIES:
        raise InputError(
            f"There is no model family {name!r}. The families are {', '.join(FAMILIES)}, "
            f"and the correlations {', '.join(CORRELATIONS)}."
        )
    return FAMILIES[name]
