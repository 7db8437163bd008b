"""scikit-learn's regressors, one reader for each kind."""

from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import name_of, unsupported
from hhv_codegen.importers.join_trees import Tree, forest_of
from hhv_codegen.model.terms import Forest, KernelSum, Linear, Network


def _require_one_output(estimator: Any, outputs: int) -> None:
    if outputs != 1:
        raise unsupported(f"{name_of(estimator)} with {outputs} outputs", "fit one model for each output")


def _refuse_link(estimator: Any, setting: str = "") -> Exception:
    return unsupported(
        f"{name_of(estimator)}{setting}", "it has a link function, and only the identity link is supported"
    )


def _dense(values: Any) -> Floats:
    return np.array(values.toarray() if hasattr(values, "toarray") else values, np.float64)


def sum_of_trees(members: Any, weight: float) -> Forest:
    fitted = [member.tree_ for member in members]
    trees = [
        Tree(
            tree.feature,
            tree.threshold,
            tree.children_left,
            tree.children_right,
            tree.missing_go_to_left,
            weight * tree.value[:, 0, 0],
        )
        for tree in fitted
    ]
    return forest_of(trees, 0.0)


def read_averaged_trees(estimator: Any) -> Forest:
    _require_one_output(estimator, estimator.n_outputs_)
    members = getattr(estimator, "estimators_", [estimator])
    return sum_of_trees(members, 1 / len(members))


def read_histogram_booster(estimator: Any) -> Forest:
    if name_of(estimator._loss.link) != "IdentityLink":
        raise _refuse_link(estimator, f" with loss={estimator.loss!r}")
    if estimator.is_categorical_ is not None:
        raise unsupported(
            f"{name_of(estimator)} with categorical features",
            "encode the categories as numbers and fit it again",
        )
    trees = [
        Tree(
            nodes["feature_idx"],
            nodes["num_threshold"],
            np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
            nodes["right"].astype(np.int64),
            nodes["missing_go_to_left"],
            nodes["value"],
        )
        for nodes in (predictor.nodes for (predictor,) in estimator._predictors)
    ]
    return forest_of(trees, float(estimator._baseline_prediction.item()))


def read_linear(estimator: Any) -> Linear:
    if hasattr(estimator, "_base_loss") and name_of(estimator._base_loss.link) != "IdentityLink":
        raise _refuse_link(estimator)
    weights = np.atleast_2d(_dense(estimator.coef_))
    _require_one_output(estimator, len(weights))
    return Linear(intercept=float(_dense(estimator.intercept_).item()), weights=weights[0])


def read_support_vectors(estimator: Any) -> Linear | KernelSum:
    if estimator.kernel not in ("rbf", "linear"):
        raise unsupported(
            f"{name_of(estimator)} with kernel={estimator.kernel!r}",
            "the kernels supported are rbf and linear",
        )
    intercept, weights = float(estimator.intercept_[0]), _dense(estimator.dual_coef_).ravel()
    centres = _dense(estimator.support_vectors_).reshape(len(weights), estimator.n_features_in_)
    # With every row inside the epsilon tube there is no support vector, and the model is a constant.
    if estimator.kernel == "linear" or not len(weights):
        return Linear(intercept=intercept, weights=weights @ centres)
    gammas = np.full(estimator.n_features_in_, float(estimator._gamma))
    return KernelSum(intercept=intercept, weights=weights, centres=centres, gammas=gammas)


def read_network(estimator: Any) -> Linear | Network:
    _require_one_output(estimator, estimator.n_outputs_)
    if estimator.out_activation_ != "identity":
        raise _refuse_link(estimator, f" with loss={estimator.loss!r}")
    *weights, output = map(_dense, estimator.coefs_)
    *biases, intercept = map(_dense, estimator.intercepts_)
    if estimator.activation == "identity" or not weights:
        for layer, bias in zip(reversed(weights), reversed(biases), strict=True):
            output, intercept = layer @ output, intercept + bias @ output
        return Linear(intercept=float(intercept[0]), weights=output[:, 0])
    return Network(
        intercept=float(intercept[0]),
        weights=tuple(weights),
        biases=tuple(biases),
        activation=estimator.activation,
        output_weights=output[:, 0],
    )


def read_constant(estimator: Any) -> Linear:
    _require_one_output(estimator, estimator.n_outputs_)
    return Linear(intercept=float(estimator.constant_.item()), weights=np.zeros(estimator.n_features_in_))
