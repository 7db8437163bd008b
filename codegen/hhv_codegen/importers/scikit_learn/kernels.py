"""scikit-learn's support vector machines and kernel ridge."""

import math
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import ImportedTerms, lines, name_of, networks, unsupported
from hhv_codegen.importers.scikit_learn.fitted import dense, imported_from
from hhv_codegen.model.terms import KernelSum, Polynomial, Term

_MAX_MONOMIALS = 10_000


def read_support_vectors(estimator: Any) -> ImportedTerms:
    count = len(getattr(estimator, "classes_", ()))
    if hasattr(estimator, "predict_proba"):
        raise unsupported(
            f"{name_of(estimator)} with probability=True",
            "libsvm finds its probabilities by iteration. Set probability=False, for its classes and decision values",
        )
    if count > 2 and estimator.break_ties:
        raise unsupported(f"{name_of(estimator)} with break_ties=True", "only its votes are counted")
    weights = dense(estimator.dual_coef_)
    if count > 2:
        # libsvm keeps, for each vector, a weight against each other class.
        owner = np.repeat(np.arange(count), estimator.n_support_)
        weights = np.array(
            [
                weights[b - 1] * (owner == a) + weights[a] * (owner == b)
                for a, b in combinations(range(count), 2)
            ]
        )
    centres = dense(estimator.support_vectors_)
    terms = _kernel_terms(estimator, float(estimator._gamma), centres, weights, dense(estimator.intercept_))
    imported = imported_from(estimator, terms, votes=count > 2)
    return imported.classifying([-1, 1]) if hasattr(estimator, "offset_") else imported


def read_kernel_ridge(estimator: Any) -> ImportedTerms:
    weights = np.atleast_2d(dense(estimator.dual_coef_).T)
    gamma = 1 / estimator.n_features_in_ if estimator.gamma is None else float(estimator.gamma)
    terms = _kernel_terms(estimator, gamma, dense(estimator.X_fit_), weights, np.zeros(len(weights)))
    return imported_from(estimator, terms)


def _kernel_terms(
    estimator: Any, gamma: float, centres: Floats, weights: Floats, intercepts: Floats
) -> tuple[Term, ...]:
    """`weights` has a row for each sum and a column for each centre."""
    kernel, count = estimator.kernel, estimator.n_features_in_
    if kernel not in ("rbf", "linear", "poly", "polynomial", "sigmoid"):
        raise unsupported(
            f"{name_of(estimator)} with kernel={kernel!r}",
            "the kernels supported are rbf, linear, poly and sigmoid",
        )
    centres = centres.reshape(weights.shape[1], count)
    # With every row inside the epsilon tube there is no support vector, and the model is a constant.
    if kernel == "linear" or not len(centres):
        return lines(weights @ centres, intercepts)
    if kernel == "sigmoid":
        hidden = gamma * centres.T, np.full(len(centres), float(estimator.coef0))
        return networks([hidden, (weights.T, intercepts)], "tanh")
    if kernel == "rbf":
        gammas = np.full(count, gamma)
        return tuple(
            KernelSum(intercept=float(intercepts[k]), weights=row, centres=centres, gammas=gammas, sum=k)
            for k, row in enumerate(weights)
        )
    return _multiplied_out(estimator, gamma * centres, weights, intercepts)


def _multiplied_out(estimator: Any, centres: Floats, weights: Floats, intercepts: Floats) -> tuple[Term, ...]:
    """(centre · x + coef0) ** degree, by the multinomial theorem."""
    degree, count = int(estimator.degree), centres.shape[1]
    if degree != estimator.degree or not degree or math.comb(count + degree, degree) > _MAX_MONOMIALS:
        raise unsupported(
            f"{name_of(estimator)} with kernel={estimator.kernel!r} of degree {estimator.degree} on {count} inputs",
            f"it must multiply out to at most {_MAX_MONOMIALS:,} products",
        )
    bases = np.column_stack([np.full(len(centres), float(estimator.coef0)), centres])
    factors = np.array(list(combinations_with_replacement(range(count + 1), degree)))
    powers = np.array([np.bincount(row, minlength=count + 1) for row in factors], np.int64)
    ways = [math.factorial(degree) // math.prod(map(math.factorial, row)) for row in powers.tolist()]
    sums = np.column_stack([weights @ bases[:, row].prod(axis=1) for row in factors]) * np.array(ways, float)
    # The first product is the constant.
    used = np.flatnonzero(sums[:, 1:].any(axis=0)) + 1
    return tuple(
        Polynomial(
            intercept=float(intercepts[k] + row[0]),
            weights=row[used],
            powers=powers[used, 1:],
            centres=np.zeros(count),
            sum=k,
        )
        for k, row in enumerate(sums)
    )
