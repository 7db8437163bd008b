"""Choosing the reader for a fitted estimator, and taking apart those that hold others."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hhv_codegen.errors import InputError
from hhv_codegen.importers import sklearn_models, xgboost_models
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, unsupported
from hhv_codegen.model.terms import Forest, Term

_SUPPORTED = (
    "the regressors supported are XGBoost, and scikit-learn's decision trees, random forests, extra trees, "
    "gradient boosters, MLPRegressor, SVR and linear models"
)

# Classes are matched by name along the inheritance chain, which spares importing all of scikit-learn.
_READERS: dict[str, Callable[[Any], Term]] = {
    "DecisionTreeRegressor": sklearn_models.read_averaged_trees,
    "RandomForestRegressor": sklearn_models.read_averaged_trees,
    "ExtraTreesRegressor": sklearn_models.read_averaged_trees,
    "HistGradientBoostingRegressor": sklearn_models.read_histogram_booster,
    "MLPRegressor": sklearn_models.read_network,
    "SVR": sklearn_models.read_support_vectors,
    "NuSVR": sklearn_models.read_support_vectors,
    "LinearModel": sklearn_models.read_linear,
    "BaseSGDRegressor": sklearn_models.read_linear,
    "_GeneralizedLinearRegressor": sklearn_models.read_linear,
    "DummyRegressor": sklearn_models.read_constant,
}


def terms_of(estimator: Any) -> tuple[Term, ...]:
    """The terms whose sum is a fitted regressor's prediction, with any scalers folded in."""
    return read_estimator(estimator).terms


def read_estimator(estimator: Any) -> ImportedTerms:
    name = name_of(estimator)
    library = getattr(getattr(type(estimator), "predict", None), "__module__", "").partition(".")[0]
    if library == "xgboost" and not hasattr(estimator, "fit"):
        return xgboost_models.read_estimator(estimator)
    if not hasattr(estimator, "__sklearn_tags__") or isinstance(estimator, type):
        raise unsupported(f"this {name}", _SUPPORTED)

    from sklearn.base import is_classifier
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import get_tags
    from sklearn.utils.validation import check_is_fitted

    if is_classifier(estimator):
        raise unsupported(name, "it is a classifier, and only regressors are supported")
    try:
        check_is_fitted(estimator)
    except NotFittedError as error:
        raise InputError(f"This {name} is not fitted yet: call its fit method first.") from error
    if library == "xgboost":
        return xgboost_models.read_estimator(estimator)

    names = tuple(getattr(estimator, "feature_names_in_", ())) or None
    if hasattr(estimator, "terms_"):
        return ImportedTerms(tuple(estimator.terms_), estimator.n_features_in_, name, names)
    # A subclass with a predict method of its own is not the model that its attributes describe.
    for kind in type(estimator).__mro__ if library == "sklearn" else ():
        if kind.__name__ in _COMPOSITES:
            imported = _COMPOSITES[kind.__name__](estimator)
            return replace(imported, input_names=names or imported.input_names)
        if kind.__name__ in _READERS:
            term = _READERS[kind.__name__](estimator)
            accepts_missing = isinstance(term, Forest) and get_tags(estimator).input_tags.allow_nan
            return ImportedTerms(
                (term,), estimator.n_features_in_, f"scikit-learn {name}", names, accepts_missing
            )
    raise unsupported(name, _SUPPORTED)


def _read_pipeline(pipeline: Any) -> ImportedTerms:
    from hhv_codegen.importers.transformers import behind

    imported = read_estimator(pipeline.steps[-1][1])
    for _, step in reversed(pipeline.steps[:-1]):
        imported = behind(step, imported)
    return imported


def _read_transformed_target(wrapper: Any) -> ImportedTerms:
    from hhv_codegen.importers.transformers import with_target_restored

    return with_target_restored(wrapper.transformer_, read_estimator(wrapper.regressor_))


def _read_gradient_booster(booster: Any) -> ImportedTerms:
    forest = sklearn_models.sum_of_trees(booster.estimators_[:, 0], booster.learning_rate)
    imported = ImportedTerms((forest,), booster.n_features_in_, f"scikit-learn {name_of(booster)}")
    if booster.init_ == "zero":
        return imported
    if name_of(booster.init_) == "DummyRegressor":
        return imported.scaled(1.0, float(booster.init_.constant_.item()))
    return replace(imported, terms=(*terms_of(booster.init_), forest))


def _read_vote(vote: Any) -> ImportedTerms:
    weights = np.ones(len(vote.estimators)) if vote.weights is None else np.array(vote.weights, np.float64)
    weights = weights[[member != "drop" for _, member in vote.estimators]]
    parts = [
        read_estimator(member).scaled(weight / weights.sum())
        for member, weight in zip(vote.estimators_, weights, strict=True)
    ]
    return ImportedTerms(
        terms=tuple(term for part in parts for term in part.terms),
        input_count=parts[0].input_count,
        description=f"scikit-learn {name_of(vote)}",
        accepts_missing=all(part.accepts_missing for part in parts),
    )


def _read_search(search: Any) -> ImportedTerms:
    if not hasattr(search, "best_estimator_"):
        raise unsupported(f"{name_of(search)} with refit=False", "it holds no fitted model")
    return read_estimator(search.best_estimator_)


_COMPOSITES: dict[str, Callable[[Any], ImportedTerms]] = {
    "Pipeline": _read_pipeline,
    "TransformedTargetRegressor": _read_transformed_target,
    "GradientBoostingRegressor": _read_gradient_booster,
    "VotingRegressor": _read_vote,
    "BaseSearchCV": _read_search,
    "RANSACRegressor": lambda wrapper: read_estimator(wrapper.estimator_),
}
