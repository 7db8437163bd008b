"""The steps that may stand before a model in a pipeline, or around its target."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from sklearn import config_context

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, unsupported
from hhv_codegen.importers.steps import (
    MIXED,
    Columns,
    Step,
    affine_step,
    any_columns,
    chained,
    in_one_type,
    refusal,
    selection,
    side_by_side,
)
from hhv_codegen.model.links import LinkFunction
from hhv_codegen.model.terms import Linear, Polynomial, Term

_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_SUPPORTED = (
    f"the steps supported are {', '.join(_SCALERS)}, SimpleImputer, PCA, TruncatedSVD, PLS, feature selectors, "
    "PolynomialFeatures, ColumnTransformer and FeatureUnion"
)
# A target's inverse function is told by its values, so that a lambda serves as well as NumPy's own.
_INVERSES: list[tuple[LinkFunction, float, float, Callable[[Floats], Floats]]] = [
    ("exp", 1.0, 0.0, np.exp),
    ("exp", 1.0, -1.0, np.expm1),
    ("exp", math.log(2), 0.0, np.exp2),
    ("exp", math.log(10), 0.0, lambda z: 10.0**z),
    ("logistic", 1.0, 0.0, lambda z: 1 / (1 + np.exp(-z))),
]


def _kind(transformer: Any) -> str:
    """Only the library's own classes count, since a subclass may do anything."""
    return name_of(transformer) if type(transformer).__module__.startswith("sklearn.") else ""


def _flattened(transformer: Any) -> list[Any]:
    """Nested pipelines flattened, without the steps that change nothing."""
    if _kind(transformer) == "Pipeline":
        return [step for _, part in transformer.steps for step in _flattened(part)]
    is_identity = _kind(transformer) == "FunctionTransformer" and not (
        transformer.func or transformer.inverse_func
    )
    return [] if transformer in (None, "passthrough") or is_identity else [transformer]


def _describe(transformer: Any) -> str:
    function = getattr(getattr(transformer, "func", None), "__name__", None)
    return f"{name_of(transformer)}({function})" if function else name_of(transformer)


def behind(transformer: Any, imported: ImportedTerms) -> ImportedTerms:
    """The model `imported`, fed through `transformer`."""
    for part in reversed(_flattened(transformer)):
        names = tuple(getattr(part, "feature_names_in_", ())) or None
        imported = replace(imported.behind(_step_of(part)), input_names=names)
    return imported


def _step_of(transformer: Any) -> Step:
    kind = _kind(transformer)
    if kind in _SCALERS:
        return _scaler(transformer)
    if kind and hasattr(transformer, "get_support"):
        chosen = selection(transformer.n_features_in_, transformer.get_support(), kind)
        return replace(chosen, run=lambda columns: chosen.run(in_one_type(columns)))
    if kind not in _STEPS:
        raise unsupported(f"the pipeline step {_describe(transformer)}", _SUPPORTED)
    return _STEPS[kind](transformer)


def _gains_and_offsets(scaler: Any) -> tuple[Floats, Floats]:
    if _kind(scaler) == "MinMaxScaler":
        return np.asarray(scaler.scale_, np.float64), np.asarray(scaler.min_, np.float64)
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    gains = np.ones(scaler.n_features_in_) / (1.0 if scaler.scale_ is None else scaler.scale_)
    return gains, -gains * (0.0 if centre is None else centre)


def _scaler(scaler: Any) -> Step:
    def run(columns: Columns) -> Columns:
        with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
            return list(np.asarray(scaler.transform(np.column_stack(columns))).T)

    def refuse(term: Term) -> list[Term]:
        raise refusal(f"{name_of(scaler)}(clip=True)", "anything but trees")

    gains, offsets = _gains_and_offsets(scaler)
    step = affine_step(name_of(scaler), np.diag(gains), offsets, run)
    return replace(step, affine=None, fold=refuse) if getattr(scaler, "clip", False) else step


def _imputer(imputer: Any) -> Step:
    if imputer.add_indicator and len(imputer.indicator_.features_):
        raise unsupported("SimpleImputer(add_indicator=True)", "its columns of flags are not supported")
    try:
        fills = np.asarray(imputer.statistics_, np.float64)
    except ValueError:
        raise unsupported("a SimpleImputer of text", "a model's inputs are numbers") from None
    # A column that had no value at all is dropped.
    kept = np.flatnonzero(~np.isnan(fills)).tolist()

    def run(columns: Columns) -> Columns:
        alike = in_one_type(columns)
        return [np.where(np.isnan(alike[j]), alike[j].dtype.type(fills[j]), alike[j]) for j in kept]

    value = imputer.missing_values
    is_number = isinstance(value, int | float | np.number) and not np.isnan(value)
    return replace(
        selection(len(fills), kept, "SimpleImputer"),
        run=run,
        fills={j: float(fills[j]) for j in kept},
        missing=dict.fromkeys(kept, (float(value), float(value))) if is_number else {},
    )


def _principal_components(projection: Any) -> Step:
    matrix = np.array(projection.components_, np.float64).T
    if getattr(projection, "whiten", False):
        spread = np.sqrt(projection.explained_variance_)
        matrix /= np.maximum(spread, np.finfo(spread.dtype).eps)
    return affine_step(
        name_of(projection), matrix, -getattr(projection, "mean_", np.zeros(len(matrix))) @ matrix
    )


def _latent_variables(projection: Any) -> Step:
    matrix = projection.x_rotations_ / projection._x_std[:, None]
    return affine_step(name_of(projection), matrix, -projection._x_mean @ matrix)


def _powers(expansion: Any) -> Step:
    powers = expansion.powers_.astype(np.int64)
    varies = powers.any(axis=1)

    def fold(term: Term) -> list[Term]:
        if not isinstance(term, Linear):
            raise refusal("PolynomialFeatures", "anything but a linear model")
        constant = term.intercept + float(term.weights[~varies].sum())
        centres = np.zeros(expansion.n_features_in_)
        return [
            Polynomial(
                intercept=constant,
                weights=term.weights[varies],
                powers=powers[varies],
                centres=centres,
                sum=term.sum,
            )
        ]

    mixed = np.full(len(powers), MIXED)
    return Step("PolynomialFeatures", expansion.n_features_in_, mixed, partial(any_columns, len(mixed)), fold)


def _branches(union: Any) -> Step:
    """A ColumnTransformer or a FeatureUnion."""
    count, branches = union.n_features_in_, []
    for name, transformer, *_ in getattr(union, "transformers_", None) or union.transformer_list:
        chosen = (
            union._transformer_to_input_indices[name] if hasattr(union, "transformers_") else range(count)
        )
        if transformer == "drop" or not len(chosen):
            continue
        steps = [selection(count, list(chosen)), *map(_step_of, _flattened(transformer))]
        if (weight := (union.transformer_weights or {}).get(name)) is not None:
            steps.append(_weighted(len(steps[-1].sources), weight))
        branches.append(reduce(chained, steps))
    return side_by_side(branches)


def _weighted(count: int, weight: float) -> Step:
    return affine_step(
        "", weight * np.eye(count), 0.0, lambda columns: [weight * column for column in columns]
    )


_STEPS: dict[str, Callable[[Any], Step]] = {
    "SimpleImputer": _imputer,
    "PCA": _principal_components,
    "IncrementalPCA": _principal_components,
    "TruncatedSVD": _principal_components,
    "PLSRegression": _latent_variables,
    "PolynomialFeatures": _powers,
    "ColumnTransformer": _branches,
    "FeatureUnion": _branches,
}


def with_target_restored(transformer: Any, imported: ImportedTerms) -> ImportedTerms:
    """The regressor `imported`, which was fitted to targets that had been through `transformer`."""
    for step in reversed(_flattened(transformer)):
        if _kind(step) in _SCALERS:
            gains, offsets = _gains_and_offsets(step)
            imported = imported.scaled(1 / gains, -offsets / gains)
        else:
            imported = _through_inverse(step, imported)
    return imported


def _through_inverse(step: Any, imported: ImportedTerms) -> ImportedTerms:
    if _kind(step) == "FunctionTransformer" and step.inverse_func:
        probes = np.linspace(-30, 30, 121)[:, None].repeat(imported.sum_count, axis=1)
        values = np.asarray(step.inverse_func(probes, **step.inv_kw_args or {}), np.float64)
        for link, gain, offset, function in _INVERSES:
            if np.allclose(values, function(probes), rtol=1e-9, atol=0):
                return imported.scaled(gain).linked(link).scaled(1.0, offset)
        gains, offsets = (values[-1] - values[0]) / 60, values[60]
        if np.allclose(values, gains * probes + offsets, rtol=1e-9, atol=0):
            return imported.scaled(gains, offsets)
    raise unsupported(
        f"the target transformer {_describe(step)}",
        f"those supported are {', '.join(_SCALERS)}, and a FunctionTransformer of a line, a logarithm or logit",
    )
