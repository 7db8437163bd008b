"""Spending spare flash on speed, by turning packed trees into branching code one at a time."""

from dataclasses import replace

import numpy as np

from hhv_codegen.compiler.compiled import Compiled
from hhv_codegen.integer.trees.branches import Branches
from hhv_codegen.integer.trees.mixed import Mixed, best_as_code
from hhv_codegen.integer.trees.nodes import Nodes

# Each runs the compiler.
_TRIALS = 4
# A trial that leaves less than this share of the budget unspent is the last.
_CLOSE = 0.01
# Without a compiler to measure it, the code may be this much larger than it seems.
_ESTIMATE_ERROR = 1.15


def is_faster(code: Compiled, tables: Compiled) -> bool:
    """Whether the `mixed` layout beats `size`. Ranking the inputs can take longer than a walk that needs no ranks."""
    assert code.twin and tables.twin
    return not any(
        isinstance(first, Branches | Mixed) and isinstance(second, Nodes) and first.cycles > second.cycles
        for first, second in zip(code.twin.parts[-1:], tables.twin.parts[-1:], strict=False)
    )


def fastest_within(budget: int, code: Compiled, tables: Compiled) -> Compiled:
    """`code` is the `mixed` layout with every tree as code, and `tables` the `size` layout, which fits."""
    program = code.twin
    assert program is not None
    if not program.parts or not isinstance(walk := program.parts[-1], Branches):
        return tables
    order, further = best_as_code(walk)
    best, fitting, too_many = tables, 0, len(order)
    spent, size, slope = 0.0, float(tables.flash_bytes), 1.0
    for _ in range(_TRIALS):
        wanted = spent + ((1 - _CLOSE / 2) * budget - size) / slope
        count = min(int(np.searchsorted(further, wanted, "right")), too_many - 1)
        if count <= fitting:
            break
        parts = *program.parts[:-1], Mixed(**walk.fields, in_code=order[:count])
        trial = replace(code, code=replace(code.code, program=replace(program, parts=parts)))
        new_size = trial.flash_bytes * (1 if trial.flash_measured else _ESTIMATE_ERROR)
        # The first trial also pays for having both forms, which is no part of the slope.
        if spent:
            slope = max((new_size - size) / (further[count - 1] - spent), 0.25)
        spent, size = further[count - 1], new_size
        if size > budget:
            too_many = count
            continue
        best, fitting = trial, count
        if size > (1 - _CLOSE) * budget:
            break
    return best if best is not tables and is_faster(best, tables) else tables
