"""scikit-learn's trees, forests and boosters."""

from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, text_categories, unsupported
from hhv_codegen.importers.join_trees import Tree, comparing_singles, forests_of
from hhv_codegen.importers.scikit_learn.fitted import imported_from, link_of
from hhv_codegen.importers.set_splits import exactly, without_sets
from hhv_codegen.model.terms import Forest


def _tree(member: Any, value: Floats) -> Tree:
    tree = member.tree_
    return Tree(
        tree.feature, tree.threshold, tree.children_left, tree.children_right, tree.missing_go_to_left, value
    )


def read_averaged(estimator: Any) -> ImportedTerms:
    members = getattr(estimator, "estimators_", [estimator])
    values = [member.tree_.value.reshape(member.tree_.node_count, -1) for member in members]
    if hasattr(estimator, "classes_"):
        if estimator.n_outputs_ > 1:
            raise unsupported(f"{name_of(estimator)} with several targets", "fit one classifier for each")
        values = [value / value.sum(axis=1, keepdims=True) for value in values]
    trees = [_tree(member, 1 / len(members) * value) for member, value in zip(members, values, strict=True)]
    return imported_from(estimator, comparing_singles(forests_of(trees, np.zeros(values[0].shape[1]))))


def boosted_trees(booster: Any, intercepts: Floats) -> list[Forest]:
    """Those of a GradientBoostingRegressor or a GradientBoostingClassifier."""
    forests: list[Forest] = []
    for k, members in enumerate(booster.estimators_.T):
        trees = [_tree(member, booster.learning_rate * member.tree_.value[:, 0, 0]) for member in members]
        forests += comparing_singles(forests_of(trees, intercepts[k], k))
    return forests


def read_histogram_booster(estimator: Any) -> ImportedTerms:
    is_category = estimator.is_categorical_
    inputs, categories = np.arange(estimator.n_features_in_), []
    if is_category is not None:
        # Its trees see the categorical inputs first, each as a position among its categories.
        inputs = np.argsort(~is_category, kind="stable")
        try:
            encoder = estimator._preprocessor.named_transformers_["encoder"]
            if any(isinstance(value, str) for values in encoder.categories_ for value in values):
                raise ValueError
            categories = [np.asarray(values, np.float64) for values in encoder.categories_]
        except (TypeError, ValueError):
            raise text_categories(name_of(estimator)) from None

    def tree_of(predictor: Any) -> Tree:
        nodes, sets = predictor.nodes, {}
        for number in np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"].astype(bool)).tolist():
            node = nodes[number]
            values = categories[node["feature_idx"]]
            words = predictor.raw_left_cat_bitsets[node["bitset_idx"]].astype("<u4")
            goes_left = np.unpackbits(words.view(np.uint8), bitorder="little")[: len(values)].astype(bool)
            # A value that is no category goes the way of a missing one.
            unusual_left = bool(node["missing_go_to_left"])
            sets[number] = exactly(values[(goes_left != unusual_left) & ~np.isnan(values)], not unusual_left)
        tree = Tree(
            inputs[nodes["feature_idx"]],
            nodes["num_threshold"],
            np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
            nodes["right"].astype(np.int64),
            nodes["missing_go_to_left"],
            nodes["value"],
        )
        return without_sets(tree, sets)

    forests = [
        forest
        for k, intercept in enumerate(estimator._baseline_prediction.ravel())
        for forest in forests_of([tree_of(stage[k]) for stage in estimator._predictors], intercept, k)
    ]
    return imported_from(estimator, forests, link_of(estimator, estimator._loss))
