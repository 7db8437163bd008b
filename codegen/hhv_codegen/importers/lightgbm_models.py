"""LightGBM, read from the text that it saves. A saved file is read without importing LightGBM."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_codegen.importers.imported_terms import MALFORMED, ImportedTerms, text_categories, unsupported
from hhv_codegen.importers.join_trees import Tree, forests_of
from hhv_codegen.importers.set_splits import exactly, truncated, without_sets
from hhv_codegen.importers.steps import counting_as_missing
from hhv_codegen.model.links import LinkFunction

_LINKS: dict[str, LinkFunction] = {
    "custom": "identity",
    "fair": "identity",
    "huber": "identity",
    "lambdarank": "identity",
    "mape": "identity",
    "quantile": "identity",
    "rank_xendcg": "identity",
    "regression": "identity",
    "regression_l1": "identity",
    "gamma": "exp",
    "poisson": "exp",
    "tweedie": "exp",
    "binary": "logistic",
    "cross_entropy": "logistic",
    "multiclassova": "logistic",
    "multiclass": "softmax",
}
# LightGBM takes any value up to this size for zero.
_ZERO = float(np.float32(1e-35))
# The bits of a split's `decision_type`.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8


def is_lightgbm(content: bytes) -> bool:
    return re.match(rb"tree\s+version=", content) is not None


def read_estimator(estimator: Any) -> ImportedTerms:
    """A Booster or one of LightGBM's scikit-learn estimators. Both save what they predict with."""
    imported = read_text(getattr(estimator, "booster_", estimator).model_to_string(), "The LightGBM model")
    if not hasattr(estimator, "fit"):
        return imported
    if not hasattr(estimator, "predict_proba"):
        return replace(imported, classes=None)
    if not imported.classes:
        raise unsupported("LGBMClassifier with this objective", "use binary, multiclass or multiclassova")
    return imported.classifying(estimator.classes_)


def read_text(text: str, origin: str) -> ImportedTerms:
    try:
        return _read(text.replace("\r\n", "\n"))
    except MALFORMED as error:
        raise InputError(
            f"{origin} is a LightGBM model that is cut short or was edited ({error!r})."
        ) from error


def _fields(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _floats(text: str) -> Floats:
    return np.array(text.split(), np.float64)


def _ints(text: str) -> Ints:
    return np.array(text.split(), np.int64)


def _read(text: str) -> ImportedTerms:
    body, footer = text.split("\nend of trees")
    header, *blocks = map(_fields, body.split("\nTree="))
    objective, *settings = header.get("objective", "custom").split()
    if objective not in _LINKS or "sqrt" in settings:
        what = "reg_sqrt" if "sqrt" in settings else f"objective {objective}"
        raise unsupported(f"LightGBM's {what}", "the links supported are exp, logistic and softmax")
    input_count, sum_count = int(header["max_feature_idx"]) + 1, int(header["num_tree_per_iteration"])
    if len(header.get("tree_sizes", "").split()) not in (0, len(blocks)):
        raise ValueError("it lacks some of its trees")
    categories = _frame_categories(header, footer)
    trees = [_read_tree(block, input_count, categories) for block in blocks]
    forests = [forests_of(trees[k::sum_count], 0.0, k)[0] for k in range(sum_count)]
    splits = np.concatenate(
        [np.zeros((2, 0), np.int64)]
        + [[_ints(b["split_feature"]), _ints(b["decision_type"])] for b in blocks],
        axis=1,
    )
    imported = ImportedTerms(
        terms=tuple(forests),
        input_count=input_count,
        description=f"LightGBM, {len(trees)} trees",
        accepts_missing=True,
        has_categories=bool(categories),
    )
    zero_is_missing = splits[0, splits[1] & (_CATEGORICAL | _ZERO_IS_MISSING) == _ZERO_IS_MISSING]
    if len(zero_is_missing):
        if any(forest.slopes is not None for forest in forests):
            raise unsupported("LightGBM with zero_as_missing and linear_tree", "use one or the other")
        imported = imported.behind(
            counting_as_missing(input_count, (-_ZERO, _ZERO), zero_is_missing.tolist())
        )

    names = tuple(header["feature_names"].rstrip(" ").split(" "))
    if len(names) != input_count:
        raise ValueError(f"{len(names)} names for {input_count} inputs")
    is_named = names != tuple(f"Column_{j}" for j in range(input_count))
    steepness = float(dict(item.split(":") for item in settings).get("sigmoid", 1))
    share = sum_count / max(len(trees), 1) if "average_output" in header else 1.0
    imported = replace(imported, input_names=names if is_named else None)
    imported = imported.scaled(steepness * share).linked(_LINKS[objective])
    is_classifier = objective in ("binary", "multiclass", "multiclassova")
    return imported.classifying(range(max(sum_count, 2))) if is_classifier else imported


def _frame_categories(header: dict[str, str], footer: str) -> dict[int, Floats]:
    """For a model fitted to a data frame: by input, the value that each code stands for."""
    found = re.search(r"^pandas_categorical:(.*)", footer, re.MULTILINE)
    lists = json.loads(found[1]) if found else None
    if not lists:
        return {}
    if any(isinstance(value, str) for values in lists for value in values):
        raise text_categories("a LightGBM model")
    found = re.search(r"^\[categorical_feature: ([\d,]+)\]", footer, re.MULTILINE)
    described = [j for j, info in enumerate(header["feature_infos"].split()) if info[0] not in "[n"]
    inputs = sorted(map(int, found[1].split(","))) if found else described
    if len(inputs) != len(lists):
        raise unsupported(
            "a LightGBM model whose frame had categories that it did not treat as such",
            "it does not record which columns those were. Make them plain numbers",
        )
    return {j: np.array(values, np.float64) for j, values in zip(inputs, lists, strict=True)}


def _read_tree(block: dict[str, str], input_count: int, categories: dict[int, Floats]) -> Tree:
    """LightGBM numbers splits and leaves apart. Here the leaves follow the splits."""
    feature, kinds, threshold = (
        _ints(block["split_feature"]),
        _ints(block["decision_type"]),
        _floats(block["threshold"]),
    )
    if ((feature < 0) | (feature >= input_count)).any():
        raise ValueError("a split on an input that the model does not have")
    sets = {}
    words, starts = (
        _ints(block.get("cat_threshold", "")).astype("<u4"),
        _ints(block.get("cat_boundaries", "")),
    )
    for node in np.flatnonzero(kinds & _CATEGORICAL).tolist():
        first, end = starts[int(threshold[node]) :][:2]
        codes = np.flatnonzero(np.unpackbits(words[first:end].view(np.uint8), bitorder="little"))
        values = categories.get(int(feature[node]))
        sets[node] = (
            truncated(codes.tolist(), True, False) if values is None else exactly(values[codes], True)
        )

    # Where a split knows of no missing values, NaN counts as zero.
    missing_left = np.where(
        kinds & (_ZERO_IS_MISSING | _NAN_IS_MISSING), kinds & _DEFAULT_LEFT > 0, threshold >= 0
    )
    missing_left &= kinds & _CATEGORICAL == 0
    beside_zero = np.where(threshold < 0, np.nextafter(-_ZERO, -np.inf), _ZERO)
    threshold = np.where(np.abs(threshold) <= _ZERO, beside_zero, threshold)

    values, slopes = _floats(block["leaf_value"]), None
    if block.get("is_linear") == "1":
        values = _floats(block["leaf_const"])
        slopes = np.zeros((len(feature) + len(values), input_count))
        leaves = np.repeat(len(feature) + np.arange(len(values)), _ints(block["num_features"]))
        slopes[leaves, _ints(block["leaf_features"])] = _floats(block["leaf_coeff"])

    def children(side: str) -> Ints:
        child = _ints(block[side])
        return np.concatenate([np.where(child < 0, len(feature) + ~child, child), np.full(len(values), -1)])

    tree = Tree(
        feature=np.pad(feature, (0, len(values))),
        threshold=np.pad(threshold, (0, len(values))),
        left=children("left_child"),
        right=children("right_child"),
        missing_left=np.pad(missing_left, (0, len(values))),
        value=np.pad(values, (len(feature), 0)),
        slopes=slopes,
    )
    return without_sets(tree, sets)
