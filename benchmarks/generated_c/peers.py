"""The peers' C for a fitted model, set up as well as each allows and given the same calling convention."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import m2cgen
import numpy as np

from hhv_codegen.c_literals import float_literal
from hhv_codegen.importers import terms_of
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_codegen.model.terms import Network
from tests.support.processors import Function

# Importing emlearn makes NumPy raise on every floating-point warning; leaving this block undoes that.
with np.errstate():
    import emlearn

_ENTRY = "\nint peer(const float *x, {result} *out)\n{{\n{body}\nreturn 0;\n}}\n"
_DOUBLE_LITERAL = re.compile(r"(?<![\w.])(\d+\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)(?![\w.])")


def _function(code: str, body: str, *flags: str, outputs: int = 1, classifies: bool = False) -> Function:
    files = {"peer.c": code + _ENTRY.format(body=body, result="int" if classifies else "float")}
    return Function(files, "peer", flags=flags, output_count=outputs, classifies=classifies)


def _m2cgen(estimator: Any, in_float: bool, classifies: bool, copies: bool = False) -> Function:
    inputs = [f"x[{j}]" for j in range(estimator.n_features_in_)]
    is_scaled = hasattr(estimator, "steps")
    if is_scaled:
        # m2cgen takes no pipeline, so its user scales the inputs by hand.
        scaler, estimator = estimator
        inputs = [
            f"({item} - {float_literal(mean)}) * {float_literal(1 / scale)}"
            for item, mean, scale in zip(inputs, scaler.mean_, scaler.scale_, strict=True)
        ]
    # m2cgen recurses once for each tree or support vector.
    sys.setrecursionlimit(100_000)
    code = m2cgen.export_to_c(estimator)
    count = len(getattr(estimator, "classes_", [0]))
    call = "*out = score(INPUT);"
    if count > 1:
        keep = "if (p[k] > p[*out]) *out = k;" if classifies else "out[k] = p[k];"
        call = f"double p[{count}]; score(INPUT, p); *out = 0; for (int k = 0; k < {count}; k++) {keep}"
    body = f"double input[] = {{{', '.join(inputs)}}};\n{call.replace('INPUT', 'input')}"
    if not (is_scaled or copies):
        # No copy is needed where a double is a float.
        body = f"if (sizeof(double) == sizeof(float)) {{ {call.replace('INPUT', '(double *)x')} }} else {{ {body} }}"
    if in_float:
        code = re.sub(r"\b(exp|pow)\(", r"\1f(", _DOUBLE_LITERAL.sub(r"\1f", code))
        code, body = code.replace("double", "float"), body.replace("double", "float")
    return _function(code, body, outputs=count, classifies=classifies)


def _emlearn_trees(estimator: Any, classifies: bool, dtype: str) -> Function:
    code = emlearn.convert(estimator, method="inline", dtype=dtype).save(name="model")
    inputs, count = estimator.n_features_in_, len(getattr(estimator, "classes_", [0]))
    if count > 1 and not classifies:
        return _function(code, f"model_predict_proba(x, {inputs}, out, {count});", outputs=count)
    return _function(code, f"*out = model_predict(x, {inputs});", classifies=classifies)


def _emlearn_network(network: Network) -> Function:
    """The scaling is already folded into the weights, so it costs the peer nothing."""
    code = emlearn.net.c_generate_net_loadable(
        [network.activation] * len(network.weights) + ["identity"],
        [*network.weights, network.output_weights[:, None]],
        [*network.biases, [network.intercept]],
        "model",
    )
    body = f"*out = model_regress1(x, {len(network.weights[0])});"
    return _function(code, body, f"-I{Path(emlearn.includedir)}")


def with_range_checks(peer: Function, model: Model) -> Function:
    """The peer behind the least code that gives our statuses: two comparisons for each usual input."""
    checks = ["int status = 0;"]
    for j, limits in enumerate(model.guard.limits):
        low, high, trained_low, trained_high = map(float_literal, limits)
        if model.input_type.is_integer:
            unusual, refused = (model.guard.outside(j, trained) or "0" for trained in (True, False))
            checks.append(
                f"if (__builtin_expect({unusual}, 0)) {{ if ({refused}) return {Status.OUT_OF_RANGE:d}; status = 1; }}"
            )
            continue
        checks += [
            f"if (__builtin_expect(!(x[{j}] >= {trained_low} && x[{j}] <= {trained_high}), 0)) {{",
            f"  if (x[{j}] != x[{j}]) return {Status.MISSING_INPUT:d};" * (not model.accepts_missing),
            f"  if (x[{j}] < {low} || x[{j}] > {high}) return {Status.OUT_OF_RANGE:d};",
            f"  status = {Status.OUTSIDE_TRAINING:d};",
            "}",
        ]
    code, start, entry = peer.files["peer.c"].rpartition("\nint peer(")
    entry = entry.replace("{", "\n".join(["{", *checks]), 1).replace("return 0;", "return status;")
    return replace(peer, files={"peer.c": code + start + entry})


def int16_peers_of(estimator: Any) -> dict[str, Function]:
    """emlearn's int16 mode where it takes the model, and otherwise m2cgen, which converts each input to float."""
    if type(estimator).__name__ in emlearn.trees.SUPPORTED_ESTIMATORS:
        name, peer = "emlearn int16", _emlearn_trees(estimator, False, "int16_t")
    else:
        name, peer = "m2cgen", _m2cgen(estimator, in_float=True, classifies=False, copies=True)
    code = peer.files["peer.c"].replace("int peer(const float", "#include <stdint.h>\nint peer(const int16_t")
    return {name: replace(peer, files={"peer.c": code}, input_type="int16")}


def peers_of(estimator: Any, in_float: bool, classifies: bool) -> dict[str, Function]:
    """Each peer that takes this model. emlearn computes in float, and m2cgen is changed to if asked."""
    term, *_ = terms_of(estimator)
    if isinstance(term, Network):
        return {"emlearn": _emlearn_network(term)}
    peers = {"m2cgen": _m2cgen(estimator, in_float, classifies)}
    if type(estimator).__name__ in emlearn.trees.SUPPORTED_ESTIMATORS:
        peers["emlearn"] = _emlearn_trees(estimator, classifies, "float")
    return peers
