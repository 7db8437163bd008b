"""The steps that may stand before a regressor in a pipeline, or around its target."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)

from hhv_codegen.arrays import Floats, Singles
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, unsupported
from hhv_codegen.importers.join_trees import pull_back
from hhv_codegen.model.affine_folding import fold_inputs
from hhv_codegen.model.terms import Forest, Linear, Polynomial, Term

_SCALERS = "StandardScaler, MinMaxScaler, MaxAbsScaler and RobustScaler"


def _steps(transformer: Any) -> list[Any]:
    """Nested pipelines flattened, without the steps that change nothing."""
    if type(transformer) is Pipeline:
        return [step for _, part in transformer.steps for step in _steps(part)]
    is_identity = type(transformer) is FunctionTransformer and not (
        transformer.func or transformer.inverse_func
    )
    return [] if transformer in (None, "passthrough") or is_identity else [transformer]


def _affine_map(scaler: Any, role: str) -> tuple[Floats, Floats]:
    """The gains and offsets of a scaler. Types match exactly, since a subclass may do anything."""
    if type(scaler) is MinMaxScaler:
        return np.asarray(scaler.scale_, np.float64), np.asarray(scaler.min_, np.float64)
    if type(scaler) is StandardScaler:
        centre, scale = scaler.mean_ if scaler.with_mean else None, scaler.scale_
    elif type(scaler) is RobustScaler:
        centre, scale = scaler.center_, scaler.scale_
    elif type(scaler) is MaxAbsScaler:
        centre, scale = None, scaler.scale_
    else:
        function = getattr(getattr(scaler, "func", None), "__name__", None)
        what = f"{name_of(scaler)}({function})" if function else name_of(scaler)
        raise unsupported(f"the {role} {what}", f"the scalers supported are {_SCALERS}")
    gains = np.ones(scaler.n_features_in_) / (1.0 if scale is None else scale)
    return gains, -gains * (0.0 if centre is None else centre)


def _behind_scaler(term: Term, scaler: Any) -> Term:
    def transform(x: Singles) -> Singles:
        with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
            return np.asarray(scaler.transform(x))

    folded = fold_inputs(term, *_affine_map(scaler, "pipeline step"))
    only_compares = isinstance(term, Forest) and term.slopes is None
    if getattr(scaler, "clip", False) and not only_compares:
        raise unsupported(f"{name_of(scaler)}(clip=True)", "clipping is supported only in front of trees")
    return pull_back(folded, transform, scaler.n_features_in_) if isinstance(folded, Forest) else folded


def _behind_powers(term: Term, expansion: Any) -> Term:
    if not isinstance(term, Linear):
        raise unsupported("this use of PolynomialFeatures", "it is supported only in front of a linear model")
    powers = expansion.powers_.astype(np.int64)
    varies = powers.any(axis=1)
    return Polynomial(
        intercept=term.intercept + float(term.weights[~varies].sum()),
        weights=term.weights[varies],
        powers=powers[varies],
        centres=np.zeros(expansion.n_features_in_),
    )


def behind(transformer: Any, imported: ImportedTerms) -> ImportedTerms:
    """The regressor `imported`, fed through `transformer`."""
    for step in reversed(_steps(transformer)):
        fold = _behind_powers if type(step) is PolynomialFeatures else _behind_scaler
        imported = replace(
            imported,
            terms=tuple(fold(term, step) for term in imported.terms),
            input_count=step.n_features_in_,
            input_names=tuple(getattr(step, "feature_names_in_", ())) or None,
        )
    return imported


def with_target_restored(transformer: Any, imported: ImportedTerms) -> ImportedTerms:
    """The regressor `imported`, which was fitted to targets that had been through `transformer`."""
    for step in reversed(_steps(transformer)):
        (gain,), (offset,) = _affine_map(step, "target transformer")
        imported = imported.scaled(1 / gain, -offset / gain)
    return imported
