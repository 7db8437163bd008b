"""scikit-learn's linear models, networks and curves."""

from dataclasses import replace
from typing import Any

import numpy as np

from hhv_codegen.importers.imported_terms import ImportedTerms, lines, name_of, networks, unsupported
from hhv_codegen.importers.join_trees import Tree, forests_of
from hhv_codegen.importers.scikit_learn.fitted import dense, imported_from, link_of
from hhv_codegen.model.links import LinkFunction
from hhv_codegen.model.terms import LEAF


def read_linear(estimator: Any) -> ImportedTerms:
    link = link_of(estimator, estimator._base_loss) if hasattr(estimator, "_base_loss") else "identity"
    return imported_from(estimator, lines(dense(estimator.coef_), dense(estimator.intercept_)), link)


def read_linear_classifier(estimator: Any) -> ImportedTerms:
    terms = lines(dense(estimator.coef_), dense(estimator.intercept_))
    _refuse_several_labels(estimator)
    loss = getattr(estimator, "loss", None)
    link: LinkFunction
    if not hasattr(estimator, "predict_proba"):
        link = "identity"
    elif loss == "modified_huber":
        raise unsupported(f"{name_of(estimator)} with loss={loss!r}", "use 'log_loss' or 'hinge'")
    elif len(terms) == 1:
        link = "logistic"
    else:
        scheme = getattr(estimator, "multi_class", None)
        one_against_rest = scheme == "ovr" or (
            scheme != "multinomial" and getattr(estimator, "solver", "") == "liblinear"
        )
        link = "normalised_logistic" if loss == "log_loss" or one_against_rest else "softmax"
    return imported_from(estimator, terms, link)


def _refuse_several_labels(estimator: Any) -> None:
    if getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "").startswith("multilabel"):
        raise unsupported(f"{name_of(estimator)} with several targets", "fit one classifier for each")


def read_partial_least_squares(estimator: Any) -> ImportedTerms:
    weights = dense(estimator.coef_)
    return imported_from(estimator, lines(weights, estimator.intercept_ - weights @ dense(estimator._x_mean)))


def read_network(estimator: Any) -> ImportedTerms:
    _refuse_several_labels(estimator)
    layers = list(zip(map(dense, estimator.coefs_), map(dense, estimator.intercepts_), strict=True))
    activation = None if estimator.activation == "identity" else estimator.activation
    return imported_from(estimator, networks(layers, activation), estimator.out_activation_)


def read_constant(estimator: Any) -> ImportedTerms:
    constants = dense(estimator.constant_).ravel()
    return imported_from(estimator, lines(np.zeros((len(constants), estimator.n_features_in_)), constants))


def read_isotonic(estimator: Any) -> ImportedTerms:
    """A balanced tree that finds the piece, with a line in each leaf and a flat piece beyond each end."""
    knots, heights = dense(estimator.X_thresholds_), dense(estimator.y_thresholds_)
    slopes = np.concatenate([[0], np.diff(heights) / np.diff(knots), [0]])
    values = np.concatenate([heights[:1], heights - slopes[1:] * knots])
    spans = [(0, len(knots))]
    nodes: list[tuple[Any, ...]] = []
    for first, last in spans:
        middle = (first + last) // 2
        if first == last:
            nodes.append((LEAF, 0.0, LEAF, LEAF, False, values[first], [slopes[first]]))
        else:
            nodes.append((0, knots[middle], len(spans), len(spans) + 1, False, 0.0, [0.0]))
            spans += [(first, middle), (middle + 1, last)]
    imported = imported_from(estimator, forests_of([Tree(*map(np.array, zip(*nodes, strict=True)))], 0.0))
    possible = {} if estimator.out_of_bounds == "clip" else {0: (float(knots[0]), float(knots[-1]))}
    return replace(imported, possible=possible, accepts_missing=False)
