"""Choosing the reader for a fitted model."""

from typing import Any

import numpy as np

from hhv_codegen.errors import InputError
from hhv_codegen.importers import lightgbm_models, statsmodels_models
from hhv_codegen.importers.catboost import documents as catboost_documents
from hhv_codegen.importers.fold_steps import fold_steps
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, unsupported
from hhv_codegen.importers.onnx.graph import read_graph
from hhv_codegen.importers.scikit_learn import estimators
from hhv_codegen.importers.training_rows import TrainingRows, numbered
from hhv_codegen.importers.xgboost import documents as xgboost_documents
from hhv_codegen.model.terms import Term

_SUPPORTED = (
    "the models supported are those of XGBoost, LightGBM and CatBoost; scikit-learn's trees, forests, gradient "
    "boosters, linear models, PLS, MLPs, SVMs, kernel ridge and isotonic regression; statsmodels' linear models "
    "and GLMs; and ONNX"
)


def terms_of(estimator: Any) -> tuple[Term, ...]:
    """The terms whose sum is a fitted regressor's prediction on float32 rows, with any scalers folded in."""
    imported = read_estimator(estimator)
    return fold_steps(imported, TrainingRows.none(numbered(imported.input_count), np.float32)).terms


def library_of(estimator: Any) -> str:
    """Whose `predict` it has. A subclass with its own is not the model that its attributes describe."""
    if type(estimator).__module__.startswith("statsmodels."):
        return "statsmodels"
    return str(getattr(getattr(type(estimator), "predict", None), "__module__", "")).partition(".")[0]


def read_estimator(estimator: Any) -> ImportedTerms:
    name, library = name_of(estimator), library_of(estimator)
    if name == "ModelProto":
        return read_graph(estimator, "The ONNX model")
    if library == "statsmodels":
        return statsmodels_models.read_results(estimator)
    if library == "catboost":
        _require_fitted(name, estimator.is_fitted())
        return catboost_documents.read_estimator(estimator)
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if is_estimator:
        _require_fitted(name, _is_fitted(estimator))
    if library == "xgboost":
        return xgboost_documents.read_estimator(estimator)
    if library == "lightgbm":
        return lightgbm_models.read_estimator(estimator)
    if is_estimator and hasattr(estimator, "terms_"):
        names = tuple(getattr(estimator, "feature_names_in_", ())) or None
        return ImportedTerms(tuple(estimator.terms_), estimator.n_features_in_, name, names)
    if library == "sklearn" and (imported := estimators.read_estimator(estimator, read_estimator)):
        return imported
    raise unsupported(name if is_estimator else f"this {name}", _SUPPORTED)


def _is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _require_fitted(name: str, is_fitted: bool) -> None:
    if not is_fitted:
        raise InputError(f"This {name} is not fitted yet: call its fit method first.")
