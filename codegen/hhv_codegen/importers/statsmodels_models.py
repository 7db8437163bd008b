"""The results of statsmodels' linear models and generalised linear models."""

from dataclasses import replace
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import ImportedTerms, lines, name_of, unsupported
from hhv_codegen.model.links import LinkFunction

_MODELS: dict[str, LinkFunction] = {
    "RegressionModel": "identity",
    "RLM": "identity",
    "Logit": "logistic",
    "Poisson": "exp",
    "NegativeBinomial": "exp",
}
_LINKS: dict[str, LinkFunction] = {"identity": "identity", "log": "exp", "logit": "logistic"}


def read_results(results: Any) -> ImportedTerms:
    """A column of ones is no input: it becomes the intercept."""
    model = getattr(results, "model", None)
    if model is None or not hasattr(results, "params"):
        raise unsupported(f"this {name_of(results)}", "give what its fit method returns")
    kinds = [kind.__name__ for kind in type(model).__mro__]
    link = next((_MODELS[kind] for kind in kinds if kind in _MODELS), None)
    if "GLM" in kinds and "GLMGam" not in kinds:
        function = model.family.link
        link = "identity" if getattr(function, "power", 0) == 1 else _LINKS.get(name_of(function).lower())
        if link is None:
            raise unsupported(
                f"a GLM with the link {name_of(function)}", "those supported are Identity, Log and Logit"
            )
    if link is None:
        raise unsupported(
            f"statsmodels' {name_of(model)}",
            "the models supported are OLS, WLS, GLS, GLSAR, QuantReg, RLM, GLM, Logit, Poisson and NegativeBinomial",
        )
    if any(np.any(getattr(model, name, None)) for name in ("offset", "exposure")):
        raise unsupported(
            f"a {name_of(model)} with an offset or an exposure", "those are no inputs of the model"
        )

    is_constant = _constant_columns(model)
    weights = np.asarray(results.params, np.float64)[: len(is_constant)]
    names = [name for name, constant in zip(model.exog_names, is_constant, strict=False) if not constant]
    if getattr(model, "formula", None) and (derived := [name for name in names if not name.isidentifier()]):
        raise unsupported(
            f"the formula's term {derived[0]}", "compute it as a column, and fit the model to that"
        )
    terms = lines(weights[~is_constant], weights[is_constant].sum())
    imported = ImportedTerms(terms, len(names), f"statsmodels {name_of(model)}").linked(link)
    return replace(
        imported, input_names=tuple(map(str, names)) if hasattr(model.data.orig_exog, "columns") else None
    )


def _constant_columns(model: Any) -> Any:
    return (np.asarray(model.exog) == 1).all(axis=0)


def without_constant(results: Any, data: Any) -> Any:
    """`data` may be the array that the model was fitted to, with its column of ones."""
    is_constant = _constant_columns(results.model)
    if isinstance(data, np.ndarray) and data.shape[1:] == is_constant.shape:
        return data[:, ~is_constant]
    return data


def predict(results: Any, x: Floats) -> Any:
    is_constant = _constant_columns(results.model)
    design = np.ones((len(x), len(is_constant)))
    design[:, ~is_constant] = x
    return results.model.predict(np.asarray(results.params), design)
