"""Following an ONNX graph from its inputs to its outputs."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from hhv_codegen.errors import InputError
from hhv_codegen.importers.imported_terms import MALFORMED, ImportedTerms, needs_library, unsupported
from hhv_codegen.importers.onnx.operators import FLOAT_TYPES, OPERATORS, as_type
from hhv_codegen.importers.onnx.values import Choice, Flow, NotSupportedError, Value, as_model
from hhv_codegen.importers.steps import selection

_DOMAINS = "", "ai.onnx", "ai.onnx.ml"
_INTEGER_TYPES = 6, 7


def is_onnx(content: bytes) -> bool:
    """A protocol buffer whose first field is the small number of its version, and then another of a model's."""
    return re.match(rb"\x08[\x01-\x3f][\x12\x1a\x22\x28\x32\x3a\x42]", content) is not None


def read_bytes(content: bytes, origin: str) -> ImportedTerms:
    onnx = needs_library("onnx", f"{origin} is an ONNX model")
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(content)
    except DecodeError as error:
        raise InputError(f"{origin} is an ONNX model that is cut short or was edited ({error}).") from error
    return read_graph(model, origin)


def read_graph(model: Any, origin: str) -> ImportedTerms:
    graph = model.graph
    kinds = (
        node.op_type if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}" for node in graph.node
    )
    if unknown := sorted(set(kinds) - OPERATORS.keys()):
        what = f"the ONNX operator{'s' * (len(unknown) > 1)} {', '.join(unknown)}"
        raise unsupported(what, f"those supported are {', '.join(OPERATORS)}")
    place = "the ONNX model"
    try:
        values: dict[str, Value] = {tensor.name: _plain(tensor) for tensor in graph.initializer}
        names = _add_inputs([item for item in graph.input if item.name not in values], values)
        for node in graph.node:
            place = f"this use of the ONNX operator {node.op_type}"
            attributes = {item.name: _attribute(item) for item in node.attribute}
            results = OPERATORS[node.op_type](
                attributes, *(values[name] if name else None for name in node.input)
            )
            values |= zip(node.output, results if isinstance(results, list) else [results], strict=False)
        place = "the ONNX model"
        return replace(_answer([values[item.name] for item in graph.output]), input_names=names)
    except NotSupportedError as error:
        raise unsupported(place, str(error)) from None
    except MALFORMED as error:
        raise InputError(f"{origin} is an ONNX model that is cut short or was edited ({error!r}).") from error


def _plain(value: Any) -> Any:
    from onnx import TensorProto, numpy_helper

    if isinstance(value, TensorProto):
        if value.data_location == TensorProto.EXTERNAL:
            raise NotSupportedError(
                "its weights are in another file. Save them in one, as torch.onnx.export(external_data=False) does"
            )
        return numpy_helper.to_array(value)
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    return value.decode() if isinstance(value, bytes) else value


def _attribute(item: Any) -> Any:
    from onnx.helper import get_attribute_value

    return _plain(get_attribute_value(item))


def _add_inputs(inputs: list[Any], values: dict[str, Value]) -> tuple[str, ...] | None:
    """A graph takes one matrix of rows, or a column for each input. Returns the inputs' names, if it has them."""
    widths = []
    for item in inputs:
        tensor = item.type.tensor_type
        sizes = [size.dim_value for size in tensor.shape.dim]
        if tensor.elem_type not in (*FLOAT_TYPES, *_INTEGER_TYPES) or len(sizes) != 2 or sizes[1] < 1:
            raise NotSupportedError(f"its input {item.name!r} must be rows of a fixed count of numbers")
        widths.append(sizes[1])
    for item, width, end in zip(inputs, widths, np.cumsum(widths), strict=True):
        kind = FLOAT_TYPES.get(item.type.tensor_type.elem_type, np.float64)
        values[item.name] = Flow(selection(sum(widths), range(end - width, end))).then(as_type(width, kind))
    return tuple(item.name for item in inputs) if len(inputs) > 1 and set(widths) == {1} else None


def _answer(outputs: list[Value]) -> ImportedTerms:
    choices = [value for value in outputs if isinstance(value, Choice)]
    scores = [value for value in outputs if not isinstance(value, Choice)]
    if len(scores) > 1 or len(choices) > 1:
        raise NotSupportedError(f"it has {len(outputs)} outputs, and may have one, or a label and its scores")
    imported = as_model(scores[0]) if scores else choices[0].scores
    return imported.classifying(choices[0].labels) if choices else imported
