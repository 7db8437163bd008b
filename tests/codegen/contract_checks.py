"""The numeric contract, as assertions."""

import subprocess
import tempfile

import numpy as np

from hhv_codegen.boards import find_board
from hhv_codegen.c.emit import Code
from hhv_codegen.compiler.compiled import Compiled
from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.compiler.recipe import Recipe
from hhv_codegen.integer.layouts import LAYOUTS
from tests.codegen.drawn import draw_rows
from tests.support import require
from tests.support.processors import PROCESSORS, Function, run

WARNINGS = "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror"
STRICT_C = "-std=c99", *WARNINGS
SANITIZERS = "-fsanitize=undefined,address", "-fno-sanitize-recover=all"


def in_layout(model, layout, tolerance, self_test=False):
    program = Recipe(LAYOUTS[layout], tolerance).lower(model)
    recipe = str(Recipe(LAYOUTS[layout], tolerance, program.leaf_scale))
    return Compiled("drawn", Code(model, program), find_board("mega"), program.max_error, recipe, self_test)


def assert_clean_in_clang(*compiled):
    require("clang")
    for item in compiled:
        with tempfile.TemporaryDirectory() as folder:
            source, _ = item.write(folder)
            done = subprocess.run(
                ["clang", "-fsyntax-only", *STRICT_C, source], capture_output=True, text=True
            )
        assert done.returncode == 0, done.stderr[:2000]


def files_of(*compiled):
    return {
        f"{item.name}.{suffix}": text
        for item in compiled
        for suffix, text in (("c", item.source), ("h", item.header))
    }


def numpy_type(compiled):
    return "float32" if compiled.model.input_type.is_float else compiled.model.input_type.name


def function_of(compiled, with_interval=False):
    return Function(
        files_of(compiled),
        f"{compiled.name}_predict{'_interval' if with_interval else ''}",
        with_interval,
        output_count=compiled.model.output_count,
        input_type=numpy_type(compiled),
    )


def errors_of(compiled, rows):
    """The twin's distance from the reference on each row, and 0 where the row is refused."""
    answers = compiled.twin.run(rows)
    with np.errstate(invalid="ignore"):
        return np.where(answers.status < 0, 0, np.abs(answers.value - compiled.model.reference(rows)).T).T


def assert_within_bound(compiled, count=20_000):
    """Returns rows worth running on a target: a sample, the probes, and those with the largest errors."""
    rows = np.vstack([draw_rows(compiled.model, count), probe_vectors(compiled.model, 50)])
    errors = errors_of(compiled, rows)
    bounds = np.minimum(compiled.twin.bounds(compiled.model.predict(rows)), compiled.max_error)
    shares = (errors / bounds).reshape(len(rows), -1).max(axis=1)
    assert shares.max() <= 1, f"beyond the bound at {rows[shares.argmax()].tolist()}"
    return np.vstack([rows[:400], rows[count - 50 : count + 100], rows[-60:], rows[np.argsort(shares)[-20:]]])


def assert_twins_bits(compiled, rows, target, *flags, with_interval=False):
    require(*PROCESSORS[target].tools)
    result = run(function_of(compiled, with_interval), rows, target, flags or ("-Os", *STRICT_C))
    expected = compiled.twin.run(rows)
    for field in ("status", "value", "low", "high")[: 4 if with_interval else 2]:
        found, wanted = getattr(result, field), getattr(expected, field)
        wrong = np.nonzero(found != wanted if field == "status" else found.view("u4") != wanted.view("u4"))[0]
        assert not len(wrong), (
            f"{field} on {target} {flags[:1]} differs in {len(wrong)} rows: at {rows[wrong[0]].tolist()}, "
            f"{found[wrong[0]]!r} for the twin's {wanted[wrong[0]]!r}"
        )
    if compiled.model.classes:
        classify = Function(
            files_of(compiled), f"{compiled.name}_classify", classifies=True, input_type=numpy_type(compiled)
        )
        found = run(classify, rows, target, flags or ("-Os", *STRICT_C))
        np.testing.assert_array_equal([found.status, found.label], compiled.twin.classify(rows))
    assert target == "host" or result.ram_bytes == 0
    if result.stack_bytes is not None and flags[:1] in ((), ("-Os",)):
        assert result.stack_bytes <= compiled.stack_bytes
    return result
