"""The comments that let an engineer check generated C against the model, in the inputs' own names."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hhv_codegen.c_literals import comment
from hhv_codegen.fixed_point.constant_arrays import ConstantArray
from hhv_codegen.fixed_point.formulas import real, span, sum_of
from hhv_codegen.model.model import Model

_WIDTH = 104
_INPUT = re.compile(r"\bx\[(\d+)\]")
# A formula may be broken before a sign or after a comma, but not within a product.
_WITHIN_A_TERM = re.compile(r"(?<=[-+*]) | (?=\*)")
_GLUE = "\0"


@dataclass(frozen=True, eq=False)
class Comments:
    model: Model

    @cached_property
    def names(self) -> list[str]:
        """A name that could pass for part of a formula stands in quotes."""
        return [name if name.isidentifier() else f'"{name}"' for name in map(comment, self.model.input_names)]

    def named(self, text: str) -> str:
        """Text of our own, in whose comments `x[j]` stands for an input."""
        return _INPUT.sub(lambda found: self.names[int(found[1])], text)

    def note(self, text: str) -> str:
        """A comment of as many lines as it needs."""
        return "/* " + "\n * ".join(wrapped(self.named(text))) + " */"

    def table_lines(self, table: ConstantArray) -> Iterator[str]:
        for text, lines in table.passages():
            note = self.note(text).splitlines() if text else []
            if len(note) == len(lines) == 1 and len(lines[0] + note[0]) <= _WIDTH:
                yield f"{lines[0]} {note[0]}"
            else:
                yield from note + lines

    @property
    def input_lines(self) -> list[str]:
        rows = [("", "input", "unit", "accepted", "trained")]
        for j, item in enumerate(self.model.inputs):
            trained = span(*item.trained) if item.trained else "not known"
            rows.append((f"x[{j}]", comment(item.name), comment(item.unit), span(*item.accepted), trained))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]

    def rule_lines(self, prefix: str) -> Iterator[str]:
        """Each constraint as a formula, with the statuses that it gives. Their names start with `prefix`."""
        for number, rule in enumerate(self.model.constraints, 1):
            yield f"Rule {number}, {comment(rule.name)}:"
            for line in wrapped(f"sum = {sum_of(rule.weights, self.names)}"):
                yield f"  {line}"
            for limits, status in ((rule.accepted, "INCONSISTENT"), (rule.trained, "OUTSIDE_TRAINING")):
                if limits:
                    yield f"  {prefix}{status} unless {real(limits[0])} <= sum <= {real(limits[1])}"


def wrapped(text: str) -> list[str]:
    glued = _WITHIN_A_TERM.sub(_GLUE, text)
    lines = textwrap.wrap(
        glued, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return [line.replace(_GLUE, " ") for line in lines]
