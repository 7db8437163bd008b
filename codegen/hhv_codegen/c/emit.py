"""Writing a program as C. Only the helpers and tables that its code uses are included."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hhv_codegen.arrays import Ints
from hhv_codegen.c.comments import Comments, wrapped
from hhv_codegen.c.jinja_environment import environment
from hhv_codegen.fixed_point.constant_arrays import ConstantArray, table
from hhv_codegen.fixed_point.formulas import indexed, real, span
from hhv_codegen.fixed_point.inputs import FixedInputs, lower_inputs
from hhv_codegen.fixed_point.numbers import short_hash
from hhv_codegen.fixed_point.words import WIDTHS
from hhv_codegen.integer.program import Program
from hhv_codegen.model.input_checks import Guard
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status

# On a chip with more than 64 KB, tables of more than this go where they cannot crowd out the near ones.
_MAX_NEAR_TABLE_BYTES = 8192
# The near tables of this many models leave room in the first 64 KB for the Arduino core's own.
MAX_NEAR_MODELS = 6
_MAIN_FLOW = "\nstatic int8_t evaluate("
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w+")


@dataclass(frozen=True, eq=False)
class Code:
    """A model's C under any name: from an integer program, or else around a floating-point function `score`."""

    model: Model
    program: Program | None
    function: str = ""
    # One of so many models that even small tables must go far.
    crowded: bool = False

    @property
    def guard(self) -> Guard:
        return self.model.guard

    @cached_property
    def inputs(self) -> FixedInputs:
        low, high = self.guard.limits[:, :2].T
        return (
            self.program.inputs if self.program else lower_inputs(low, high, WIDTHS[0], self.model.input_type)
        )

    @cached_property
    def tables(self) -> list[ConstantArray]:
        checks_in_code = self.model.input_type.is_integer and self.program and self.program.checks_in_code
        tables = [] if checks_in_code else [self.guard.table]
        if self.guard.gaps.changes_inputs:
            tables.append(self.guard.gaps.table)
        if (classes := self.model.classes) and not classes.codes_are_positions:
            tables.append(
                table("class_labels", "Each class's label.", classes.codes, "uint16_t", 2, classes.names)
            )
        if self.guard.gaps.unusual.any() and not self.guard.gaps.unusual.all():
            tables.append(self.guard.gaps.unusual_table)
        if self.guard.sums and not self.guard.sums.unrolled(self._context["unrolled"]):
            tables += self.guard.sums.tables(self.inputs.width)
        if "input_formats" in self._evaluation_names:
            tables.append(self.inputs.table)
        return tables + [
            item for part in (self.program.all_parts if self.program else ()) for item in part.tables
        ]

    @property
    def program_id(self) -> str:
        """Floating-point code computes with the model's own parameters."""
        return self.program.id if self.program else short_hash(("floating point", self.model.id))

    def source(self, name: str, known_answers: Ints | None) -> str:
        """`known_answers`, for a self-test, has the bits of the inputs and then of the answers in each row."""
        body = self._body(name, known_answers).strip()

        def with_contents(main_line: int) -> str:
            return self._render("model.c.j2", name=name, body=body, main_line=main_line)

        draft = with_contents(0)
        return with_contents(draft.count("\n", 0, draft.rindex(_MAIN_FLOW)) + 2)

    def header(self, name: str, max_error: float, recipe: str, self_test: bool) -> str:
        absent = []
        if not any(rule.accepted for rule in self.model.constraints):
            absent.append(Status.INCONSISTENT)
        never_missing = self.model.accepts_missing or self.model.input_type.is_integer
        if never_missing or all(item.fill is not None for item in self.model.inputs):
            absent.append(Status.MISSING_INPUT)
        statuses = [status for status in Status if status >= Status.INCONSISTENT]
        if not self.model.classes:
            statuses.remove(Status.TOO_CLOSE)
        if self_test:
            statuses.append(Status.SELF_TEST_FAILED)
        return self._render(
            "model.h.j2",
            name=name,
            max_error=max_error,
            recipe=recipe,
            self_test=self_test,
            program_id=self.program_id,
            statuses=statuses,
            absent=absent,
        )

    @cached_property
    def _context(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "program": self.program,
            "function": self.function,
            "proven": self.program is not None,
            "unrolled": self.program is not None and self.program.layout.unrolled,
            "guard": self.guard,
            "inputs": self.inputs,
            "input_type": self.model.input_type,
            "width": self.inputs.width,
            "Status": Status,
            "comments": Comments(self.model),
            "real": real,
            "span": span,
            "wrapped": wrapped,
            "indexed": indexed,
            "total": ("totals[{}]" if self.model.sum_count > 1 else "total").format,
        }

    @cached_property
    def _far(self) -> bool:
        return self.crowded or sum(item.avr_bytes for item in self.tables) > _MAX_NEAR_TABLE_BYTES

    @cached_property
    def _evaluation(self) -> str:
        return self._render("integer.c.j2" if self.program else "plain.c.j2")

    @cached_property
    def _table_text(self) -> str:
        return self._render("tables.c.j2", tables=self.tables, far=self._far)

    @cached_property
    def _evaluation_names(self) -> frozenset[str]:
        return frozenset(_names(self._evaluation))

    def _body(self, name: str, known_answers: Ints | None) -> str:
        entry_points, table_text = self._render("entry_points.c.j2", name=name), self._table_text
        if known_answers is not None:
            purpose = "For the self-test: the bits of some inputs, and of their answers."
            known = table("known_answers", purpose, known_answers, "uint32_t", 4)
            table_text += self._render("tables.c.j2", tables=[known], far=self._far)
            entry_points += self._render(
                "self_test.c.j2", name=name, checked=self.tables, known_rows=len(known_answers)
            )
        used = _names(entry_points) | self._evaluation_names | {item.c_type for item in self.tables}
        functions = self._runtime(("integers", "floats", "arithmetic", "limits"), used)
        sections = {
            "Macros and types for each compiler": self._runtime(("platform",), used),
            "Tables": table_text,
            "Helpers": functions + self._evaluation,
            "The public functions": entry_points.lstrip(),
        }
        return "".join(f"/* ==== {title} ==== */\n\n{text.rstrip()}\n\n" for title, text in sections.items())

    def _runtime(self, files: tuple[str, ...], used: set[str]) -> str:
        """The blocks that `used` names, in order. It gains the names that they use in turn."""
        templates = environment("hhv_codegen.c")
        macros = vars(templates.get_template("runtime/reader.j2").module)
        readers = {name: macros[name] for name in ("reader", "taker")}
        text = ""
        for file in reversed(files):
            template = templates.get_template(f"runtime/{file}.j2")
            context = template.new_context({**self._context, "far": self._far, **readers})
            for name, block in reversed(template.blocks.items()):
                if name in used:
                    definition = "".join(block(context))
                    used |= _names(definition)
                    text = f"{definition}\n{text}"
        return text

    def _render(self, template: str, **values: Any) -> str:
        return environment("hhv_codegen.c").get_template(template).render(self._context, **values)


def _names(code: str) -> set[str]:
    return set(_NAME.findall(_COMMENT.sub("", code)))
