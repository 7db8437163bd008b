"""XGBoost, read from the document that it saves. A saved file is read without importing XGBoost."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.importers.imported_terms import MALFORMED, ImportedTerms, lines, text_categories, unsupported
from hhv_codegen.importers.join_trees import Tree, comparing_singles, forest_of, forests_of
from hhv_codegen.importers.set_splits import Regions, exactly, truncated, without_sets
from hhv_codegen.model.links import LinkFunction
from hhv_codegen.model.terms import Forest

# Of a model that stopped early: the trees up to its best iteration, or all that it holds.
Trees = Literal["best", "all"]

_LINKS: dict[str, LinkFunction] = {
    "reg:absoluteerror": "identity",
    "reg:expectileerror": "identity",
    "reg:linear": "identity",
    "reg:pseudohubererror": "identity",
    "reg:quantileerror": "identity",
    "reg:squarederror": "identity",
    "reg:squaredlogerror": "identity",
    "rank:map": "identity",
    "rank:ndcg": "identity",
    "rank:pairwise": "identity",
    "count:poisson": "exp",
    "reg:gamma": "exp",
    "reg:tweedie": "exp",
    "survival:aft": "exp",
    "survival:cox": "exp",
    "reg:logistic": "logistic",
    "binary:logistic": "logistic",
    "multi:softmax": "softmax",
    "multi:softprob": "softmax",
}
_COVERAGE_TREES = 30


def read_estimator(estimator: Any, trees: Trees | None = None) -> ImportedTerms:
    """A Booster or one of XGBoost's scikit-learn estimators, with the trees that its own `predict` uses."""
    is_booster = not hasattr(estimator, "get_booster")
    try:
        saved = (estimator if is_booster else estimator.get_booster()).save_raw("json")
    except ValueError as error:
        raise InputError("This Booster holds no model: train or load one first.") from error
    document = json.loads(saved)
    if not is_booster:
        role = "classifier" if hasattr(estimator, "predict_proba") else "regressor"
        settings = {"_estimator_type": role, "missing": estimator.missing and float(estimator.missing)}
        document["learner"].setdefault("attributes", {})["scikit_learn"] = json.dumps(settings)
    return read_document(document, "The XGBoost model", trees or ("all" if is_booster else "best"))


def read_document(document: Any, origin: str, trees: Trees | None = None) -> ImportedTerms:
    try:
        return _read_learner(document["learner"], document.get("version", []), origin, trees)
    except MALFORMED as error:
        raise InputError(f"{origin} is damaged, or is not a model saved by XGBoost ({error!r}).") from error


def _singles(values: Any) -> Floats:
    return np.array(values, np.float32).astype(np.float64)


def _read_learner(
    learner: dict[str, Any], version: list[int], origin: str, trees: Trees | None
) -> ImportedTerms:
    parameters, objective = learner["learner_model_param"], learner["objective"]["name"]
    if objective not in _LINKS:
        raise unsupported(f"XGBoost's objective {objective}", f"those supported are {', '.join(_LINKS)}")
    link, attributes = _LINKS[objective], learner.get("attributes", {})
    # What a scikit-learn estimator saved of itself. Before XGBoost 2 that included `missing`.
    settings = json.loads(attributes.get("scikit_learn", "{}"))
    sum_count = max(int(parameters.get("num_target", 1)), int(parameters.get("num_class", 0)), 1)
    input_count = int(parameters["num_feature"])
    names = tuple(map(str, learner.get("feature_names") or ()))
    if names and len(names) != input_count:
        raise ValueError(f"{len(names)} names for {input_count} inputs")

    # The base score is stored as a prediction, not as a sum, unless it is for softmax.
    base = _singles(parameters["base_score"].strip("[]").split(",")) * np.ones(sum_count)
    intercepts = np.log(base / (1 - base)) if link == "logistic" else np.log(base) if link == "exp" else base
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear":
        # Up to XGBoost 3.4 at least, a linear booster starts every output from the first one's base score.
        if version >= [3, 5] and np.ptp(intercepts):
            raise unsupported("this linear booster of several outputs", "fit it with one base_score for all")
        weights = _singles(booster["model"]["weights"]).reshape(input_count + 1, sum_count)
        imported = ImportedTerms(
            lines(weights[:-1].T, intercepts[0] + weights[-1]), input_count, "XGBoost linear booster"
        )
    else:
        model = booster.get("gbtree", booster)["model"]
        best = _best_count(model, attributes.get("best_iteration"), sum_count)
        if best < len(model["trees"]) and not trees and not settings:
            raise InputError(
                f"{origin} holds {len(model['trees'])} trees, and marks the first {best} as its best iteration. "
                f"Booster.predict uses them all, and XGBRegressor.predict those {best}. "
                "Choose with --trees all or --trees best, or trees= in Python."
            )
        count = len(model["trees"]) if trees == "all" else best
        imported = _read_trees(booster, model, count, intercepts, input_count)

    imported = replace(imported, input_names=names or None).linked(link)
    if (missing := settings.get("missing")) is not None and not math.isnan(missing):
        imported = imported.with_missing(float(missing))
    is_binary = objective == "binary:logistic" and sum_count == 1
    if link == "softmax" or (is_binary and settings.get("_estimator_type") != "regressor"):
        return imported.classifying(settings.get("classes_") or range(max(sum_count, 2)))
    return imported


def _best_count(model: dict[str, Any], best_iteration: str | None, sum_count: int) -> int:
    if best_iteration is None:
        return len(model["trees"])
    rounds = int(best_iteration) + 1
    if starts := model.get("iteration_indptr"):
        return int(starts[min(rounds, len(starts) - 1)])
    per_round = sum_count * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
    return min(rounds * per_round, len(model["trees"]))


def _read_trees(
    booster: dict[str, Any], model: dict[str, Any], count: int, intercepts: Floats, input_count: int
) -> ImportedTerms:
    stored = model["trees"]
    # DART gives each tree a weight.
    weights = _singles(booster.get("weight_drop") or model.get("weight_drop") or [1] * len(stored))
    encodings = model.get("cats", {}).get("enc", [])
    trees = [_read_tree(stored[i], weights[i], input_count, encodings) for i in range(count)]
    forests: Sequence[Forest]
    if trees and trees[0].value.ndim == 2:
        forests = forests_of(trees, intercepts)
    else:
        sums = model["tree_info"][:count]
        if not set(sums) <= set(range(len(intercepts))):
            raise ValueError("a tree for an output that the model does not have")
        forests = [
            forests_of([tree for tree, own in zip(trees, sums, strict=True) if own == k], intercept, k)[0]
            for k, intercept in enumerate(intercepts)
        ]
    has_categories = any(any(tree.get("split_type", ())) for tree in stored)
    stopped = f" (up to the best iteration, of {len(stored)} fitted)" if count < len(stored) else ""
    return ImportedTerms(
        terms=comparing_singles(forests),
        input_count=input_count,
        description=f"XGBoost, {count} trees{stopped}",
        accepts_missing=True,
        has_categories=has_categories,
        coverage=None if has_categories else _coverage(trees[:_COVERAGE_TREES], stored),
    )


def _coverage(trees: list[Tree], stored: list[dict[str, Any]]) -> Forest | None:
    covers = [np.array(tree.get("sum_hessian", ()), np.float64) for tree in stored[: len(trees)]]
    if not covers or not all(len(cover) and cover[0] > 0 for cover in covers):
        return None
    return forest_of([tree._replace(value=c / c[0]) for tree, c in zip(trees, covers, strict=True)], 0.0)


def _read_tree(tree: dict[str, Any], weight: float, input_count: int, encodings: list[Any]) -> Tree:
    # One array holds a split's threshold and a leaf's value.
    conditions = np.array(tree["split_conditions"], np.float32)
    left, right = np.array(tree["left_children"], np.int64), np.array(tree["right_children"], np.int64)
    value = conditions.astype(np.float64)
    if (width := int(tree["tree_param"].get("size_leaf_vector", 1))) > 1:
        rows = _singles(tree.get("leaf_weights") or tree["base_weights"]).reshape(-1, width)
        value = rows[np.where(left < 0, right, 0)] if tree.get("leaf_weights") else rows
    with np.errstate(over="ignore"):
        # XGBoost goes left on x < t, which is x <= the float32 before t.
        thresholds = np.nextafter(conditions, np.float32(-np.inf))
    result = Tree(
        feature=np.array(tree["split_indices"], np.int64),
        threshold=thresholds.astype(np.float64),
        left=left,
        right=right,
        missing_left=np.array(tree["default_left"], bool),
        value=value * weight,
    )
    used = result.feature[result.left >= 0]
    if ((used < 0) | (used >= input_count)).any():
        raise ValueError("a split on an input that the model does not have")
    places = (tree.get(f"categories_{name}", ()) for name in ("nodes", "segments", "sizes"))
    sets = {
        node: _regions(
            tree["categories"][start : start + size], encodings and encodings[result.feature[node]]
        )
        for node, start, size in zip(*places, strict=True)
    }
    return without_sets(result, sets)


def _regions(codes: list[int], encoding: Any) -> Regions:
    """The listed categories go right. A model fitted to a data frame records the value that each code stands for."""
    if not encoding or not encoding["values"]:
        return truncated(codes, go_left=False, from_zero=True)
    if "offsets" in encoding:
        raise text_categories("an XGBoost model")
    return exactly(_singles(encoding["values"])[codes], go_left=False)
