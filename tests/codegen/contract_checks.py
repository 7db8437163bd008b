"""The numeric contract, as assertions."""

import numpy as np

from hhv_codegen.compiler.probe_vectors import probe_vectors
from tests.codegen.drawn import draw_rows
from tests.support import require
from tests.support.processors import PROCESSORS, Function, run

WARNINGS = "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror"
STRICT_C = "-std=c99", *WARNINGS
SANITIZERS = "-fsanitize=undefined,address", "-fno-sanitize-recover=all"


def files_of(*compiled):
    return {
        f"{item.name}.{suffix}": text
        for item in compiled
        for suffix, text in (("c", item.source), ("h", item.header))
    }


def function_of(compiled, with_interval=False):
    return Function(
        files_of(compiled), f"{compiled.name}_predict{'_interval' if with_interval else ''}", with_interval
    )


def errors_of(compiled, rows):
    """The twin's distance from the reference on each row, and 0 where the row is refused."""
    answers = compiled.twin.run(rows)
    with np.errstate(invalid="ignore"):
        return np.where(answers.status < 0, 0, np.abs(answers.value - compiled.model.reference(rows)))


def assert_within_bound(compiled, count=20_000):
    """Returns rows worth running on a target: a sample, the probes, and those with the largest errors."""
    rows = np.vstack([draw_rows(compiled.model, count), probe_vectors(compiled.model, 50)])
    errors = errors_of(compiled, rows)
    assert errors.max() <= compiled.max_error, f"beyond the bound at {rows[errors.argmax()].tolist()}"
    return np.vstack([rows[:400], rows[count - 50 : count + 100], rows[np.argsort(errors)[-20:]]])


def assert_twins_bits(compiled, rows, target, *flags, with_interval=False):
    require(*PROCESSORS[target].tools)
    result = run(function_of(compiled, with_interval), rows, target, flags or ("-Os", *STRICT_C))
    expected = compiled.twin.run(rows)
    for field in ("status", "value", "low", "high")[: 4 if with_interval else 2]:
        found, wanted = getattr(result, field), getattr(expected, field)
        wrong = np.flatnonzero(
            found != wanted if field == "status" else found.view("u4") != wanted.view("u4")
        )
        assert not len(wrong), (
            f"{field} on {target} {flags[:1]} differs in {len(wrong)} rows: at {rows[wrong[0]].tolist()}, "
            f"{found[wrong[0]]!r} for the twin's {wanted[wrong[0]]!r}"
        )
    assert target == "host" or result.ram_bytes == 0
    if result.stack_bytes is not None and flags[:1] in ((), ("-Os",)):
        assert result.stack_bytes <= compiled.stack_bytes
    return result
