"""How much stack a model's C takes on AVR, where it is scarce. A model has no other RAM."""

from hhv_codegen.c.emit import Code

# Return addresses, saved registers and scalars, down the deepest chain of calls.
_FRAME_BYTES = 150


def estimate(code: Code, self_test: bool) -> int:
    """Generous: the arrays are counted as if all were live at once. The self-test keeps a row of inputs and outputs."""
    program, count = code.program, len(code.model.inputs)
    words = count * code.inputs.width.bits // 8
    coarse = words * bool(code.guard.sums)
    if program is None:
        arrays = 2 * coarse
    else:
        arrays = words * program.shares_words + coarse + sum(part.stack_bytes for part in program.all_parts)
    model = code.model
    arrays += 4 * len(model.outputs) + 4 * count * code.guard.gaps.changes_inputs
    arrays += 6 * len(model.classes.labels) if model.classes and model.classes.votes else 0
    return _FRAME_BYTES + arrays + self_test * 4 * (count + len(model.outputs))
