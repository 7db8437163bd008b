"""Plain floating-point C through m2cgen, for people who want to read the model.

m2cgen is given our terms in its own expression trees, so none of its importers' faults apply. Each summand
is a statement of its own: one expression for the whole sum is what overflows m2cgen's stack.
"""

from collections.abc import Iterator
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
from hhv_codegen.model.terms import LEAF, Forest, KernelSum, Linear, Network, Polynomial, Term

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
    """The C text of `static double function_name(const float *x)`, with its includes and helpers."""
    interpreter = _Interpreter()
    values = []
    for index, summand in enumerate(summand for term in model.terms for summand in _summands(term)):
        if isinstance(summand, ast.IfExpr):
            with interpreter.function(f"{function_name}_tree_{index}") as code:
                code.add_return_statement(interpreter.value(summand))
            values.append(f"{function_name}_tree_{index}(x)")
        else:
            values.append(interpreter.value(summand))
    with interpreter.function(function_name) as code:
        code.add_code_lines(["double sum = 0.0;", "(void)x;", *(f"sum += {value};" for value in values)])
        # The intercept comes last: where a double has 32 bits, a small running sum loses less to rounding.
        code.add_return_statement(f"sum + {float(sum(term.intercept for term in model.terms))!r}")
    return interpreter.text()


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
        case _:
            kind = "a neural network" if isinstance(term, Network) else "a hinge sum (MARS)"
            raise UnsupportedModelError(
                f"m2cgen cannot export {kind}, which this model has. Use the integer backend."
            )


def _sum(parts: list[Any]) -> Any:
    """Halving keeps the expression shallow however many inputs there are."""
    middle = (len(parts) + 1) // 2
    return parts[0] if len(parts) == 1 else add(_sum(parts[:middle]), _sum(parts[middle:]))


def _offset(j: int, centre: float) -> Any:
    return sub(ast.FeatureRef(j), ast.NumVal(centre)) if centre else ast.FeatureRef(j)


def _products(weights: Floats) -> list[Any]:
    return [mul(ast.NumVal(weights[j]), ast.FeatureRef(j)) for j in np.flatnonzero(weights)]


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
