"""Plain floating-point C through m2cgen, for people who want to read the model.

m2cgen is given our terms in its own expression trees, so none of its importers' faults apply. Each summand
is a statement of its own: one expression for the whole sum is what overflows m2cgen's stack.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

import numpy as np
from m2cgen import ast
from m2cgen.assemblers.utils import add, mul, sub
from m2cgen.interpreters import CInterpreter

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import UnsupportedModelError
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import LEAF, Forest, HingeSum, KernelSum, Linear, Network, Polynomial, Term

# C99 promises 127 levels of nested blocks.
MAX_DEPTH = 120


class _Interpreter(CInterpreter):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._feature_array_name = "x"

    def interpret_num_val(self, expr: Any, **_: Any) -> str:
        # m2cgen's own format writes 1e-45 with its 44 zeros.
        return repr(float(expr.value))

    @contextmanager
    def function(self, name: str) -> Iterator[Any]:
        self._cg.add_code_lines([f"static double {name}(const float *x)", "{"])
        self._cg.increase_indent()
        yield self._cg
        self._cg.add_block_termination()
        self._cg.add_code_lines([""])

    def value(self, expression: Any) -> str:
        """Write the statements that `expression` needs, and return the C for its value."""
        return str(self._do_interpret(expression))

    def text(self) -> str:
        includes = "#include <math.h>\n\n" if self.with_math_module else ""
        return f"{includes}{self._cg.finalize_and_get_generated_code().rstrip()}\n"


def plain_function(model: Model, function_name: str) -> str:
    """The C text of `static double function_name(const float *x)`, with its includes and helpers.

    The sum of the interval's terms, if it has any, is a second function, whose name ends in `_half_width`.
    """
    if not model.is_plain:
        what = (
            "a classifier"
            if model.classes
            else "several outputs"
            if model.outputs
            else f"the {model.link.function} link"
        )
        raise UnsupportedModelError(f"The m2cgen backend cannot export {what}. Use the integer backend.")
    interpreter = _Interpreter()
    _write_sum(interpreter, model.terms, function_name)
    if model.interval and model.interval.terms:
        _write_sum(interpreter, model.interval.terms, f"{function_name}_half_width")
    return interpreter.text()


def _write_sum(interpreter: _Interpreter, terms: Sequence[Term], function_name: str) -> None:
    summands = [summand for term in terms for summand in _summands(term)]
    trees = {
        index: f"{function_name}_tree_{index}"
        for index, item in enumerate(summands)
        if isinstance(item, ast.IfExpr)
    }
    for index, name in trees.items():
        with interpreter.function(name) as code:
            code.add_return_statement(interpreter.value(summands[index]))
    with interpreter.function(function_name) as code:
        code.add_code_lines(["double sum = 0.0;", "(void)x;"])
        for index, summand in enumerate(summands):
            code.add_code_lines(
                [f"sum += {f'{trees[index]}(x)' if index in trees else interpreter.value(summand)};"]
            )
        # The intercept comes last: where a double has 32 bits, a small running sum loses less to rounding.
        code.add_return_statement(f"sum + {float(sum(term.intercept for term in terms))!r}")


def _summands(term: Term) -> Iterator[Any]:
    match term:
        case Linear():
            yield from _products(term.weights)
        case Polynomial():
            for weight, powers in zip(term.weights, term.powers, strict=True):
                factors = (
                    _offset(j, term.centres[j]) for j in np.repeat(np.arange(len(powers)), powers).tolist()
                )
                yield reduce(mul, factors, ast.NumVal(weight))
        case KernelSum():
            for weight, centre in zip(term.weights, term.centres, strict=True):
                offsets = (_offset(j, value) for j, value in enumerate(centre))
                squares = [mul(mul(ast.NumVal(-g), d), d) for g, d in zip(term.gammas, offsets, strict=True)]
                yield mul(ast.NumVal(weight), ast.ExpExpr(_sum(squares)))
        case Forest():
            if (depth := sum(1 for _ in term.levels()) - 1) > MAX_DEPTH:
                raise UnsupportedModelError(
                    f"The m2cgen backend nests trees up to depth {MAX_DEPTH}, and this model has depth "
                    f"{depth}. Use the integer backend."
                )
            yield from map(partial(_tree, term), term.roots)
        case HingeSum():
            for weight, signs, knots in zip(term.weights, term.signs, term.knots, strict=True):
                hinges = (
                    _at_least_0(mul(ast.NumVal(signs[j]), _offset(j, knots[j])))
                    for j in np.flatnonzero(signs).tolist()
                )
                yield reduce(mul, hinges, ast.NumVal(weight))
        case Network():
            layer: list[Any] = [
                ast.FeatureRef(j) for j in range(len((*term.weights, term.output_weights)[0]))
            ]
            for weights, biases in zip(term.weights, term.biases, strict=True):
                sums = (
                    _sum([ast.NumVal(bias), *_weighted(column, layer)])
                    for column, bias in zip(weights.T, biases, strict=True)
                )
                layer = [ast.IdExpr(_ACTIVATIONS[term.activation](total), to_reuse=True) for total in sums]
            yield from _weighted(term.output_weights, layer)


def _at_least_0(value: Any) -> Any:
    kept = ast.IdExpr(value, to_reuse=True)
    return mul(ast.NumVal(0.5), add(kept, ast.AbsExpr(kept)))


_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "tanh": ast.TanhExpr,
    "relu": _at_least_0,
    "logistic": lambda z: add(ast.NumVal(0.5), mul(ast.NumVal(0.5), ast.TanhExpr(mul(ast.NumVal(0.5), z)))),
}


def _weighted(weights: Floats, values: list[Any]) -> list[Any]:
    return [mul(ast.NumVal(weights[j]), values[j]) for j in np.flatnonzero(weights)]


def _sum(parts: list[Any]) -> Any:
    """Halving keeps the expression shallow however many inputs there are."""
    middle = (len(parts) + 1) // 2
    return parts[0] if len(parts) == 1 else add(_sum(parts[:middle]), _sum(parts[middle:]))


def _offset(j: int, centre: float) -> Any:
    return sub(ast.FeatureRef(j), ast.NumVal(centre)) if centre else ast.FeatureRef(j)


def _products(weights: Floats) -> list[Any]:
    return _weighted(weights, [ast.FeatureRef(j) for j in range(len(weights))])


def _tree(forest: Forest, node: int) -> Any:
    if forest.feature[node] == LEAF:
        slopes = [] if forest.slopes is None else _products(forest.slopes[node])
        return _sum([ast.NumVal(forest.value[node]), *slopes])
    value, threshold = ast.FeatureRef(forest.feature[node]), ast.NumVal(forest.threshold[node])
    left, right = _tree(forest, forest.left[node]), _tree(forest, forest.right[node])
    # NaN fails every comparison, so the side that it takes is the `else`.
    if forest.missing_left[node]:
        return ast.IfExpr(ast.CompExpr(value, threshold, ast.CompOpType.GT), right, left)
    return ast.IfExpr(ast.CompExpr(value, threshold, ast.CompOpType.LTE), left, right)
