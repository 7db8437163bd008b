"""The comments that let an engineer check generated C against the model, in the inputs' own names."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hhv_codegen.c_literals import comment
from hhv_codegen.fixed_point.constant_arrays import ConstantArray
from hhv_codegen.fixed_point.formulas import exact, real, span, sum_of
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
        return _aligned(rows)

    @property
    def gap_lines(self) -> Iterator[str]:
        for name, item in zip(self.names, self.model.inputs, strict=True):
            if item.missing:
                low, high = map(exact, item.missing)
                nan = "NaN or " * self.model.input_type.is_float
                yield f"{name} is missing if it is {nan}{low if low == high else f'from {low} to {high}'}."
            if item.fill is not None:
                yield f"Where {name} is missing, {exact(item.fill)} stands in for it."

    def output_lines(self, max_errors: Sequence[float]) -> list[str]:
        rows = [("", "output", "unit", "bound")]
        for k, (item, bound) in enumerate(zip(self.model.outputs, max_errors, strict=True)):
            rows.append((f"out[{k}]", comment(item.name), comment(item.unit), f"{bound:g}"))
        return _aligned(rows)

    def destination(self, sums: Sequence[int]) -> str:
        """Where a part adds, if there is a choice."""
        if self.model.sum_count == 1:
            return ""
        return (
            ", to every total"
            if len(sums) == self.model.sum_count
            else f", to total {', '.join(map(str, sums))}"
        )

    @property
    def result(self) -> str:
        """What the totals become."""
        if self.model.has_complement:
            return "1 - p and p, where p is the logistic function of the sum"
        total = "each total" if self.model.outputs else "the total"
        scaled = ", with the link's gain and offset" * bool(self.model.link.gains or self.model.link.offsets)
        return {
            "identity": f"{total} as a float",
            "exp": f"2 to the power of {total}, into which any gain is folded, plus any offset",
            "logistic": f"the logistic function of {total}{scaled}",
            "softmax": "the softmax of the sums",
            "normalised_logistic": "the logistic function of each sum, over the total of those",
        }[self.model.link.function]

    @property
    def class_outputs(self) -> str:
        if self.model.link.function != "identity":
            return "the classes' probabilities"
        if self.model.classes and self.model.classes.votes:
            return "decision values, each above 0 for the first of its pair of classes"
        return (
            "the classes' shares or decision values" if self.model.outputs else "above 0 for the second class"
        )

    def rule_lines(self, prefix: str) -> Iterator[str]:
        """Each constraint as a formula, with the statuses that it gives. Their names start with `prefix`."""
        for number, rule in enumerate(self.model.constraints, 1):
            yield f"Rule {number}, {comment(rule.name)}:"
            for line in wrapped(f"sum = {sum_of(rule.weights, self.names)}"):
                yield f"  {line}"
            for limits, status in ((rule.accepted, "INCONSISTENT"), (rule.trained, "OUTSIDE_TRAINING")):
                if limits:
                    yield f"  {prefix}{status} unless {real(limits[0])} <= sum <= {real(limits[1])}"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def wrapped(text: str) -> list[str]:
    glued = _WITHIN_A_TERM.sub(_GLUE, text)
    lines = textwrap.wrap(
        glued, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return [line.replace(_GLUE, " ") for line in lines]
