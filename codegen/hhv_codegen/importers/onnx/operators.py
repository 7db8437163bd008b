"""The operators that are supported. Each takes its attributes and its inputs, and gives its outputs."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hhv_codegen.importers.imported_terms import ImportedTerms, in_sums
from hhv_codegen.importers.onnx import classical
from hhv_codegen.importers.onnx.classical import Attributes
from hhv_codegen.importers.onnx.values import (
    Choice,
    Flow,
    NotSupportedError,
    Value,
    as_constant,
    as_flow,
    as_model,
)
from hhv_codegen.importers.steps import Columns, Step, affine_step, selection, side_by_side
from hhv_codegen.model.links import NO_LINK, Link
from hhv_codegen.model.terms import Activation

# By ONNX's numbers for them.
FLOAT_TYPES = {1: np.float32, 11: np.float64}


def _width(value: Value) -> int:
    if isinstance(value, Flow):
        return value.width
    return value.sum_count if isinstance(value, ImportedTerms) else 1


def _per_column(constant: Any, width: int) -> NDArray[Any]:
    if np.size(constant) not in (1, width) or np.shape(constant)[-1:] not in ((), (np.size(constant),)):
        raise NotSupportedError(
            f"a constant of shape {np.shape(constant)} does not fit rows of {width} values"
        )
    return np.broadcast_to(np.ravel(constant), width)


def _require_last_axis(axis: int) -> None:
    if axis not in (1, -1):
        raise NotSupportedError(f"it works along axis {axis}, not along a row")


def _arithmetic(
    name: str, apply: Callable[[Any, Any], Any], given: Attributes, first: Value, second: Value
) -> Value:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.asarray(apply(first, second))
    is_reversed = isinstance(first, np.ndarray)
    value, constant = (second, first) if is_reversed else (first, second)
    if not isinstance(constant, np.ndarray) or (is_reversed and name == "Div"):
        raise NotSupportedError("it is supported with a constant, and not between layers or as a reciprocal")
    numbers = _per_column(constant, _width(value))

    def ordered(x: Any, number: Any) -> Any:
        return apply(number, x) if is_reversed else apply(x, number)

    doubles = numbers.astype(np.float64)
    offsets = ordered(0.0, doubles)
    gains = ordered(1.0, doubles) if name in ("Mul", "Div") else ordered(1.0, 0 * doubles)
    if not isinstance(value, Flow):
        return as_model(value).scaled(gains, offsets)

    def run(columns: Columns) -> Columns:
        return [ordered(column, column.dtype.type(n)) for column, n in zip(columns, numbers, strict=True)]

    return value.then(affine_step(name, np.diag(gains), offsets, run))


def _scaler(given: Attributes, x: Value) -> Value:
    centred = _arithmetic("Sub", operator.sub, {}, x, np.array(given.get("offset", [0]), np.float32))
    scaled = _arithmetic("Mul", operator.mul, {}, centred, np.array(given.get("scale", [1]), np.float32))
    return _cast({"to": 1}, scaled)


def _imputer(given: Attributes, x: Value) -> Value:
    flow, marker = as_flow(x), given.get("replaced_value_float", 0.0)
    if flow.layers or not np.isnan(marker):
        raise NotSupportedError("it must replace NaN, among the inputs")
    fills = _per_column(given["imputed_value_floats"], flow.width).tolist()

    def run(columns: Columns) -> Columns:
        return [np.where(np.isnan(c), c.dtype.type(fill), c) for c, fill in zip(columns, fills, strict=True)]

    return flow.then(replace(selection(flow.width, name="Imputer"), run=run, fills=dict(enumerate(fills))))


def as_type(width: int, kind: type) -> Step:
    return replace(selection(width), run=lambda columns: [column.astype(kind) for column in columns])


def _cast(given: Attributes, x: Value) -> Value:
    if isinstance(x, Choice):
        return x
    if isinstance(x, np.ndarray):
        return x.astype(FLOAT_TYPES.get(given["to"], x.dtype))
    if given["to"] not in FLOAT_TYPES:
        raise NotSupportedError("it is supported to float and to double")
    return x.then(as_type(x.width, FLOAT_TYPES[given["to"]])) if isinstance(x, Flow) else x


def _reshape(given: Attributes, x: Value, shape: Value) -> Value:
    sizes = as_constant(shape).tolist()
    if isinstance(x, np.ndarray):
        return x.reshape(sizes)
    is_flat = len(sizes) == 1 and _width(x) == 1
    if not (is_flat or (len(sizes) == 2 and (sizes[1] == _width(x) or sizes in ([0, -1], [1, -1])))):
        raise NotSupportedError(f"the shape {sizes} does not keep each row as it is")
    return x


def _squeeze(given: Attributes, x: Value, axes: Value | None = None) -> Value:
    if isinstance(x, np.ndarray):
        return x.squeeze()
    if _width(x) > 1:
        raise NotSupportedError("it is supported on a single output")
    return x


def _flatten(given: Attributes, x: Value) -> Value:
    _require_last_axis(given.get("axis", 1))
    return x


def _matmul(given: Attributes, x: Value, weights: Value) -> Value:
    flow, matrix = as_flow(x), as_constant(weights)
    if matrix.ndim > 2 or len(matrix) != flow.width:
        raise ValueError(f"weights of shape {matrix.shape} for {flow.width} values")
    return flow.then(affine_step("a dense layer", matrix.reshape(flow.width, -1), 0.0))


def _gemm(given: Attributes, x: Value, weights: Value, biases: Value | None = None) -> Value:
    if given.get("transA"):
        raise NotSupportedError("it transposes the rows")
    matrix = given.get("alpha", 1.0) * as_constant(weights).astype(np.float64)
    product = _matmul({}, x, matrix.T if given.get("transB") else matrix)
    if biases is None:
        return product
    return _arithmetic("Add", operator.add, {}, product, given.get("beta", 1.0) * as_constant(biases))


def _batch_normalization(given: Attributes, x: Value, *parameters: Value) -> Value:
    if given.get("training_mode"):
        raise NotSupportedError("it is in training mode")
    scale, bias, mean, variance = (as_constant(item).astype(np.float64) for item in parameters)
    gains = scale / np.sqrt(variance + given.get("epsilon", 1e-5))
    return as_flow(x).then(affine_step("BatchNormalization", np.diag(gains), bias - gains * mean))


def _dropout(given: Attributes, x: Value, ratio: Value | None = None, training: Value | None = None) -> Value:
    if training is not None and as_constant(training).any():
        raise NotSupportedError("it is in training mode")
    return x


def _activation(kind: Activation, given: Attributes, x: Value) -> Value:
    if kind == "logistic" and isinstance(x, ImportedTerms):
        return x.linked("logistic")
    return as_flow(x).activated(kind)


def _softmax(given: Attributes, x: Value) -> Value:
    _require_last_axis(given.get("axis", -1))
    scores = as_model(x)
    return scores.linked("softmax").classifying(
        scores.classes.labels if scores.classes else range(scores.sum_count)
    )


def _normalizer(given: Attributes, x: Value) -> Value:
    scores = as_model(x)
    if given.get("norm") != "L1" or not scores.classes or scores.link.function == "identity":
        raise NotSupportedError("it is supported only as L1, on a classifier's probabilities")
    needs_it = scores.link.function == "logistic" and scores.sum_count > 1
    return replace(scores, link=Link(function="normalised_logistic")) if needs_it else scores


def _arg_max(given: Attributes, x: Value) -> Value:
    _require_last_axis(given.get("axis", 0))
    scores = as_model(x)
    return Choice(scores, tuple(range(len(scores.classes.labels) if scores.classes else scores.sum_count)))


def _columns(given: Attributes, x: Value, chosen: Value) -> Value:
    if isinstance(chosen, Choice):
        return replace(chosen, labels=tuple(as_constant(x).ravel()[list(chosen.labels)].tolist()))
    if (
        isinstance(x, ImportedTerms)
        and x.link == NO_LINK
        and x.sum_count == 2
        and as_constant(chosen).ravel().tolist() == [1]
    ):
        # Of two classes' scores, -s and s, the second is the decision value.
        terms, steps = zip(*(fed for fed in x.fed_terms if fed[0].sum), strict=True)
        return replace(x, terms=in_sums(terms, [0, 0]), steps=steps)
    return as_flow(x).then(selection(as_flow(x).width, as_constant(chosen).ravel()))


def _gather(given: Attributes, x: Value, chosen: Value) -> Value:
    if not isinstance(chosen, Choice):
        _require_last_axis(given.get("axis", 0))
    return _columns(given, x, chosen)


def _concat(given: Attributes, *parts: Value) -> Value:
    _require_last_axis(given["axis"])
    if len(parts) == 1:
        return parts[0]
    flows = [as_flow(part) for part in parts]
    if any(flow.layers != flows[0].layers for flow in flows):
        raise NotSupportedError("it joins different layers")
    return replace(flows[0], step=side_by_side([flow.step for flow in flows]))


def _constant(given: Attributes) -> Value:
    (value,) = given.values()
    return np.asarray(value)


OPERATORS: dict[str, Callable[..., Value | list[Value]]] = {
    "Add": partial(_arithmetic, "Add", operator.add),
    "ArgMax": _arg_max,
    "ArrayFeatureExtractor": _columns,
    "BatchNormalization": _batch_normalization,
    "Cast": _cast,
    "Concat": _concat,
    "Constant": _constant,
    "Div": partial(_arithmetic, "Div", operator.truediv),
    "Dropout": _dropout,
    "Exp": lambda given, x: as_model(x).linked("exp"),
    "Flatten": _flatten,
    "Gather": _gather,
    "Gemm": _gemm,
    "Identity": lambda given, x: x,
    "Imputer": _imputer,
    "LinearClassifier": classical.linear_classifier,
    "LinearRegressor": classical.linear_regressor,
    "MatMul": _matmul,
    "Mul": partial(_arithmetic, "Mul", operator.mul),
    "Normalizer": _normalizer,
    "Relu": partial(_activation, "relu"),
    "Reshape": _reshape,
    "Scaler": _scaler,
    "Sigmoid": partial(_activation, "logistic"),
    "Softmax": _softmax,
    "Squeeze": _squeeze,
    "Sub": partial(_arithmetic, "Sub", operator.sub),
    "Tanh": partial(_activation, "tanh"),
    "Transpose": lambda given, x: as_constant(x).transpose(given.get("perm")),
    "TreeEnsemble": classical.tree_ensemble,
    "TreeEnsembleClassifier": classical.tree_classifier,
    "TreeEnsembleRegressor": classical.tree_regressor,
    "Unsqueeze": _squeeze,
    "ZipMap": lambda given, x: x,
}
