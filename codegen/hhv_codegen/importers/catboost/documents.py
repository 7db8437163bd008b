"""CatBoost, read from the JSON that it saves. Only its binary files need CatBoost itself."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.importers.catboost.categories import Border, Splits, Test, Variable
from hhv_codegen.importers.imported_terms import MALFORMED, ImportedTerms, needs_library, unsupported
from hhv_codegen.importers.join_trees import Tree, comparing_singles, forests_of
from hhv_codegen.importers.set_splits import MAX_NODES, too_many_categories, truncated, without_sets
from hhv_codegen.model.links import LinkFunction
from hhv_codegen.model.terms import LEAF

_PLAIN = (
    "RMSE MAE MAPE Quantile MultiQuantile Expectile Huber Lq LogCosh MultiRMSE MultiRMSEWithMissingValues"
)
_LINKS: dict[str, LinkFunction] = {
    **dict.fromkeys(_PLAIN.split(), "identity"),
    "Poisson": "exp",
    "Tweedie": "exp",
    "Logloss": "logistic",
    "CrossEntropy": "logistic",
    "MultiClassOneVsAll": "logistic",
    "MultiClass": "softmax",
}


class _Branch(NamedTuple):
    test: Test
    if_false: "_Branch | Floats"
    if_true: "_Branch | Floats"


def read_estimator(estimator: Any, origin: str = "The CatBoost model") -> ImportedTerms:
    if estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        raise unsupported("a CatBoost model with text or embedding features", "a model's inputs are numbers")
    with tempfile.TemporaryDirectory() as folder:
        estimator.save_model(str(path := Path(folder, "model.json")), format="json")
        return read_document(json.loads(path.read_bytes()), origin)


def read_binary(content: bytes, origin: str) -> ImportedTerms:
    catboost = needs_library("catboost", f"{origin} is a CatBoost model")
    damaged = f"{origin} is a CatBoost model that is cut short or was edited"
    # The trees' size follows the signature. CatBoost reads that many bytes, whether or not they are there.
    if len(content) < 8 + int.from_bytes(content[4:8], "little"):
        raise InputError(f"{damaged}.")
    try:
        model = catboost.CatBoost().load_model(blob=content)
    except catboost.CatBoostError as error:
        raise InputError(f"{damaged} ({error}).") from error
    return read_estimator(model, origin)


def read_document(document: Any, origin: str) -> ImportedTerms:
    try:
        return _read(document)
    except MALFORMED as error:
        raise InputError(
            f"{origin} is a CatBoost model that is cut short or was edited ({error!r})."
        ) from error


def _read(document: dict[str, Any]) -> ImportedTerms:
    about, features = document["model_info"], document["features_info"]
    loss = about["params"]["loss_function"]["type"]
    if loss not in _LINKS:
        raise unsupported(f"CatBoost's loss {loss}", f"those supported are {', '.join(_LINKS)}")
    if float(about.get("binclass_probability_threshold", 0.5)) != 0.5:
        raise unsupported(
            "a CatBoost model with its own probability threshold", "apply that to the C's probability"
        )
    inputs = [*features.get("float_features", ()), *features.get("categorical_features", ())]
    names = tuple(
        item.get("feature_id", "") for item in sorted(inputs, key=lambda item: item["flat_feature_index"])
    )
    scale, bias = document["scale_and_bias"]
    splits = Splits(document)
    if "oblivious_trees" in document:
        roots = [_symmetric(tree, splits) for tree in document["oblivious_trees"]]
    else:
        roots = [_nested(tree, splits) for tree in document["trees"]]
    trees = [_flattened(root) for root in roots]
    sum_count = trees[0].value.shape[1]
    imported = ImportedTerms(
        terms=comparing_singles(forests_of(trees, np.zeros(sum_count))),
        input_count=len(names),
        description=f"CatBoost, {len(trees)} trees",
        accepts_missing=True,
        has_categories=bool(features.get("categorical_features")),
    )
    # CatBoost numbers the columns of an array.
    is_named = all(names) and names != tuple(map(str, range(len(names))))
    imported = replace(imported, input_names=names if is_named else None)
    imported = imported.scaled(scale, bias or 0.0).linked(_LINKS[loss])
    if _LINKS[loss] not in ("logistic", "softmax"):
        return imported
    classes = about.get("class_params", {})
    if classes.get("class_names"):
        known = classes["class_names"]
        return imported.classifying(known[int(k)] for k in classes.get("class_to_label") or range(len(known)))
    return imported.classifying(classes.get("class_to_label") or range(max(sum_count, 2)))


def _symmetric(tree: dict[str, Any], splits: Splits) -> _Branch | Floats:
    """Every node of a level has the same test, and the first level gives the lowest bit of the leaf's number."""
    tests = [splits.test(split) for split in tree["splits"] or ()]
    nodes: list[_Branch | Floats] = list(
        np.array(tree["leaf_values"], np.float64).reshape(1 << len(tests), -1)
    )
    for test in tests:
        nodes = [_Branch(test, *pair) for pair in zip(nodes[::2], nodes[1::2], strict=True)]
    return nodes[0]


def _nested(node: dict[str, Any], splits: Splits) -> _Branch | Floats:
    if "split" not in node:
        return np.atleast_1d(np.array(node["value"], np.float64))
    return _Branch(splits.test(node["split"]), _nested(node["left"], splits), _nested(node["right"], splits))


def _flattened(root: _Branch | Floats) -> Tree:
    """A test of several variables becomes tests of one at a time, until its outcome is known."""
    made: list[tuple[Any, ...]] = []
    values, sets = {}, {}
    pending: list[tuple[_Branch | Floats, dict[Variable, list[int]]]] = [(root, {})]
    for number, (node, states) in enumerate(pending):
        while isinstance(node, _Branch):
            division = node.test.divide(states)
            if isinstance(division, bool):
                node = node.if_true if division else node.if_false
                continue
            variable, first, second = division
            if isinstance(variable, Border):
                threshold, missing_left = variable.value, not variable.nan_is_above
            else:
                # The last state is any value that is no category, and is always among the second.
                threshold, missing_left = 0.0, False
                sets[number] = truncated([variable.values[state] for state in first], True, True)
            made.append((variable.input, threshold, len(pending), len(pending) + 1, missing_left))
            pending += [(node, states | {variable: first}), (node, states | {variable: second})]
            break
        else:
            made.append((LEAF, 0.0, LEAF, LEAF, False))
            values[number] = node
        if len(pending) > MAX_NODES and sets:
            raise too_many_categories()
    leaves = np.array(list(values.values()))
    value = np.zeros((len(made), leaves.shape[1]))
    value[list(values)] = leaves
    feature, thresholds, left, right, nans = map(np.array, zip(*made, strict=True))
    return without_sets(Tree(feature, thresholds, left, right, nans, value), sets)
