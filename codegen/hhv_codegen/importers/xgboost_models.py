"""XGBoost, read from the document that it saves. A saved file is read without importing XGBoost."""

import json
import math
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, unsupported
from hhv_codegen.importers.join_trees import Tree, forest_of
from hhv_codegen.model.terms import Linear, Term

# The objectives whose prediction is the plain sum of the leaves.
_IDENTITY_OBJECTIVES = {
    "reg:absoluteerror",
    "reg:expectileerror",
    "reg:linear",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "reg:squarederror",
    "reg:squaredlogerror",
}


def read_estimator(estimator: Any) -> ImportedTerms:
    """A Booster or one of XGBoost's scikit-learn estimators."""
    missing = getattr(estimator, "missing", None)
    if missing is not None and not math.isnan(missing):
        raise unsupported(
            f"{name_of(estimator)} with missing={missing}", "only NaN can stand for a missing value"
        )
    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    try:
        saved = booster.save_raw("json")
    except ValueError as error:
        raise InputError("This Booster holds no model: train or load one first.") from error
    return read_document(json.loads(saved), "The XGBoost model")


def read_document(document: Any, origin: str) -> ImportedTerms:
    try:
        return _read_learner(document["learner"])
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{origin} is damaged, or is not a model saved by XGBoost ({error!r}).") from error


def _singles(values: Any) -> Floats:
    return np.array(values, np.float32).astype(np.float64)


def _read_learner(learner: dict[str, Any]) -> ImportedTerms:
    parameters, objective = learner["learner_model_param"], learner["objective"]["name"]
    if objective not in _IDENTITY_OBJECTIVES:
        kind = {"binary": "a classifier", "multi": "a classifier", "rank": "a ranker"}
        problem = kind.get(objective.partition(":")[0], "a model with a link function")
        raise unsupported(
            f"XGBoost's objective {objective}",
            f"it makes {problem}, and only plain regression, such as reg:squarederror, is supported",
        )
    outputs = max(int(parameters.get("num_target", 1)), int(parameters.get("num_class", 0)))
    if outputs > 1:
        raise unsupported(f"an XGBoost model with {outputs} outputs", "fit one model for each output")

    input_count = int(parameters["num_feature"])
    names = tuple(map(str, learner.get("feature_names") or ()))
    if names and len(names) != input_count:
        raise ValueError(f"{len(names)} names for {input_count} inputs")
    intercept = float(np.float32(parameters["base_score"].strip("[]")))
    booster = learner["gradient_booster"]
    term: Term
    if booster["name"] == "gblinear":
        weights = _singles(booster["model"]["weights"]).reshape(input_count + 1)
        term = Linear(intercept=intercept + float(weights[-1]), weights=weights[:-1])
        return ImportedTerms((term,), input_count, "XGBoost linear booster", names or None)

    model = booster.get("gbtree", booster)["model"]
    stored = model["trees"]
    # DART gives each tree a weight.
    weights = _singles(booster.get("weight_drop") or model.get("weight_drop") or [1] * len(stored))
    count = _trees_that_count(model, learner.get("attributes", {}).get("best_iteration"))
    term = forest_of([_read_tree(stored[i], weights[i], input_count) for i in range(count)], intercept)
    stopped = f" (up to the best iteration, of {len(stored)} fitted)" if count < len(stored) else ""
    return ImportedTerms((term,), input_count, f"XGBoost, {count} trees{stopped}", names or None, True)


def _trees_that_count(model: dict[str, Any], best_iteration: str | None) -> int:
    if best_iteration is None:
        return len(model["trees"])
    rounds = int(best_iteration) + 1
    if starts := model.get("iteration_indptr"):
        return int(starts[min(rounds, len(starts) - 1)])
    return min(rounds * int(model["gbtree_model_param"].get("num_parallel_tree", 1)), len(model["trees"]))


def _read_tree(tree: dict[str, Any], weight: float, input_count: int) -> Tree:
    if any(tree.get("split_type", ())):
        raise unsupported(
            "an XGBoost model with categorical splits", "encode the categories as numbers and fit it again"
        )
    # One array holds a split's threshold and a leaf's value.
    conditions = np.array(tree["split_conditions"], np.float32)
    with np.errstate(over="ignore"):
        # XGBoost goes left on x < t, which is x <= the float32 before t.
        thresholds = np.nextafter(conditions, np.float32(-np.inf))
    result = Tree(
        feature=np.array(tree["split_indices"], np.int64),
        threshold=thresholds.astype(np.float64),
        left=np.array(tree["left_children"], np.int64),
        right=np.array(tree["right_children"], np.int64),
        missing_left=np.array(tree["default_left"], bool),
        value=conditions.astype(np.float64) * weight,
    )
    if {field.shape for field in result} != {(len(conditions),)}:
        raise ValueError("a tree's arrays differ in length")
    used = result.feature[result.left >= 0]
    if ((used < 0) | (used >= input_count)).any():
        raise ValueError("a split on an input that the model does not have")
    return result
