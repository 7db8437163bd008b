"""The tree ensembles and linear models of the domain ai.onnx.ml, as ONNX Runtime computes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.join_trees import Tree, forests_of
from hhv_codegen.importers.onnx.values import Choice, Flow, NotSupportedError, Value, as_flow
from hhv_codegen.importers.set_splits import MAX_NODES, exactly, without_sets
from hhv_codegen.importers.steps import affine_step
from hhv_codegen.model.links import LinkFunction
from hhv_codegen.model.terms import LEAF, Forest

Attributes = Mapping[str, Any]
_LINKS: dict[str, LinkFunction] = {"NONE": "identity", "LOGISTIC": "logistic", "SOFTMAX": "softmax"}
# TreeEnsemble numbers what the older operators name.
_MODES = "BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER"
_AGGREGATES = "AVERAGE", "SUM", "MIN", "MAX"
_TRANSFORMS = "NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"


def _numbers(given: Attributes, name: str) -> Floats:
    return np.array(given.get(f"{name}_as_tensor", given.get(name, ())), np.float64).ravel()


def _link(transform: str) -> LinkFunction:
    if transform not in _LINKS:
        raise NotSupportedError(
            f"its post_transform is {transform}, and those supported are {', '.join(_LINKS)}"
        )
    return _LINKS[transform]


def _classified(scores: ImportedTerms, given: Attributes) -> list[Value]:
    labels = tuple(
        given.get("classlabels_strings") or given.get("classlabels_ints") or given["classlabels_int64s"]
    )
    return [Choice(scores, labels), scores.classifying(labels)]


def _line(x: Value, weights: Floats, intercepts: Floats) -> Flow:
    return as_flow(x).then(affine_step("a linear model", weights.T, intercepts if len(intercepts) else 0.0))


def linear_regressor(given: Attributes, x: Value) -> Value:
    weights = _numbers(given, "coefficients").reshape(given.get("targets", 1), -1)
    line, link = _line(x, weights, _numbers(given, "intercepts")), _link(given.get("post_transform", "NONE"))
    if link != "identity" and len(weights) == 1:
        raise NotSupportedError("runtimes disagree on a post_transform of one target")
    return line if link == "identity" else line.as_model().linked(link)


def linear_classifier(given: Attributes, x: Value) -> list[Value]:
    weights = _numbers(given, "coefficients").reshape(-1, as_flow(x).width)
    intercepts, link = _numbers(given, "intercepts"), _link(given.get("post_transform", "NONE"))
    if len(weights) == 1:
        raise NotSupportedError("runtimes disagree on the scores of a classifier with one row of weights")
    if link == "logistic" and len(weights) == 2 and not weights.sum(axis=0).any() and not intercepts.sum():
        weights, intercepts = weights[1:], intercepts[1:]
    return _classified(_line(x, weights, intercepts).as_model().linked(link), given)


def tree_regressor(given: Attributes, x: Value) -> Value:
    trees = _listed_trees(given, "target", given["n_targets"])
    summed = _summed(x, trees, _numbers(given, "base_values"), given.get("aggregate_function", "SUM"))
    return summed.linked(_tree_link(given.get("post_transform", "NONE"), summed))


def tree_classifier(given: Attributes, x: Value) -> list[Value]:
    count = len(given.get("classlabels_strings") or given["classlabels_int64s"])
    base, link = _numbers(given, "base_values"), _link(given.get("post_transform", "NONE"))
    if count > 2 or len(set(given["class_ids"])) > 1:
        return _classified(_summed(x, _listed_trees(given, "class", count), base, "SUM").linked(link), given)
    # One score serves two classes.
    if len(base) > 1 or link == "softmax":
        raise NotSupportedError("runtimes disagree on one score with two base values, or with SOFTMAX")
    trees = [
        tree._replace(value=tree.value.sum(axis=1, keepdims=True))
        for tree in _listed_trees(given, "class", 2)
    ]
    is_share = (_numbers(given, "class_weights") >= 0).all()
    if link == "logistic":
        if is_share:
            raise NotSupportedError(
                "runtimes disagree on the class when every leaf is positive and LOGISTIC follows"
            )
        return _classified(_summed(x, trees, base, "SUM").linked(link), given)
    both = [tree._replace(value=tree.value * [-1, 1]) for tree in trees]
    return _classified(_summed(x, both, np.array([is_share - base.sum(), base.sum()]), "SUM"), given)


def tree_ensemble(given: Attributes, x: Value) -> Value:
    """The operator of version 5, which numbers its splits and its leaves apart."""
    modes = [_MODES[mode] for mode in given["nodes_modes"]]
    listed = _numbers(given, "membership_values")
    groups = iter(np.split(listed, np.flatnonzero(np.isnan(listed))))
    members = {
        i: (g := next(groups))[~np.isnan(g)] for i, mode in enumerate(modes) if mode == "BRANCH_MEMBER"
    }
    targets, weights = given["leaf_targetids"], _numbers(given, "leaf_weights")
    value = np.zeros((len(modes) + len(weights), given["n_targets"]))
    value[len(modes) + np.arange(len(weights)), targets] = weights
    true, false = (
        (
            np.array(given[f"nodes_{side}nodeids"]) + len(modes) * np.array(given[f"nodes_{side}leafs"])
        ).tolist()
        for side in ("true", "false")
    )
    nodes = _Nodes(
        given, modes + ["LEAF"] * len(weights), _numbers(given, "nodes_splits"), true, false, value, members
    )
    summed = _summed(
        x,
        [nodes.tree(root) for root in given["tree_roots"]],
        np.zeros(0),
        _AGGREGATES[given.get("aggregate_function", 1)],
    )
    return summed.linked(_tree_link(_TRANSFORMS[given.get("post_transform", 0)], summed))


def _tree_link(transform: str, summed: ImportedTerms) -> LinkFunction:
    if transform != "NONE" and summed.sum_count == 1:
        raise NotSupportedError("runtimes disagree on a post_transform of one target")
    return _link(transform)


def _listed_trees(given: Attributes, prefix: str, sum_count: int) -> list[Tree]:
    trees = given["nodes_treeids"]
    place = {key: i for i, key in enumerate(zip(trees, given["nodes_nodeids"], strict=True))}
    value = np.zeros((len(trees), sum_count))
    leaves = [place[key] for key in zip(given[f"{prefix}_treeids"], given[f"{prefix}_nodeids"], strict=True)]
    np.add.at(value, (leaves, given[f"{prefix}_ids"]), _numbers(given, f"{prefix}_weights"))
    modes = given["nodes_modes"]
    true, false = (
        [
            LEAF if mode == "LEAF" else place[key]
            for mode, key in zip(modes, zip(trees, ids, strict=True), strict=True)
        ]
        for ids in (given["nodes_truenodeids"], given["nodes_falsenodeids"])
    )
    nodes = _Nodes(given, modes, _numbers(given, "nodes_values"), true, false, value, {})
    return [nodes.tree(root) for root in np.unique(trees, return_index=True)[1].tolist()]


class _Nodes:
    def __init__(
        self,
        given: Attributes,
        modes: Sequence[str],
        values: Floats,
        true: Sequence[int],
        false: Sequence[int],
        value: Floats,
        members: Mapping[int, Floats],
    ) -> None:
        self._features, self._modes, self._values = given["nodes_featureids"], modes, values.tolist()
        self._nan_is_true = given.get("nodes_missing_value_tracks_true") or [0] * len(modes)
        self._true, self._false, self._value, self._members = true, false, value, members

    def tree(self, root: int) -> Tree:
        """True is the left. A subtree that several nodes share is copied for each."""
        order, made, sets = [root], [], {}
        for number, node in enumerate(order):
            mode = self._modes[node]
            if mode == "LEAF":
                made.append((LEAF, 0.0, LEAF, LEAF, False))
                continue
            value, children = self._values[node], [self._true[node], self._false[node]]
            nan_left = bool(self._nan_is_true[node]) or mode == "BRANCH_NEQ"
            if mode in ("BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER"):
                sets[number] = exactly(self._members.get(node, [value]), mode != "BRANCH_NEQ")
            elif mode not in _MODES:
                raise NotSupportedError(f"it has a node of the mode {mode}")
            if mode in ("BRANCH_LT", "BRANCH_GTE"):
                value = float(np.nextafter(value, -np.inf))
            if mode in ("BRANCH_GTE", "BRANCH_GT"):
                children, nan_left = children[::-1], not nan_left
            made.append((self._features[node], value, len(order), len(order) + 1, nan_left))
            order += children
            if len(order) > MAX_NODES + len(self._modes):
                raise ValueError("its nodes do not form trees")
        feature, threshold, left, right, nans = map(np.array, zip(*made, strict=True))
        return without_sets(Tree(feature, threshold, left, right, nans, self._value[order]), sets)


def _summed(x: Value, trees: list[Tree], base: Floats, aggregate: str) -> ImportedTerms:
    flow, sum_count = as_flow(x), trees[0].value.shape[1]
    if flow.layers or aggregate not in ("SUM", "AVERAGE"):
        raise NotSupportedError("trees must be summed or averaged, and cannot follow a network")
    if any((tree.feature[tree.left >= 0] < 0).any() or tree.feature.max() >= flow.width for tree in trees):
        raise ValueError("a split on an input that the model does not have")
    forests: list[Forest] = []
    if all(tree.value.any(axis=0).sum() <= 1 for tree in trees):
        # A booster's tree adds to one class alone.
        for k in range(sum_count):
            own = [tree._replace(value=tree.value[:, k]) for tree in trees if tree.value[:, k].any()]
            forests += forests_of(own, 0.0, k)
    else:
        forests += forests_of(trees, np.zeros(sum_count))
    imported = ImportedTerms(tuple(forests), flow.width, f"ONNX, {len(trees)} trees", accepts_missing=True)
    return imported.scaled(
        1 / len(trees) if aggregate == "AVERAGE" else 1.0, base if len(base) else 0.0
    ).behind(flow.step)
