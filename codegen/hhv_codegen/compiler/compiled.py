"""A model as C: the files, and what is known about them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from hhv_codegen.arrays import Ints
from hhv_codegen.atomic_write import write_texts
from hhv_codegen.boards import Board
from hhv_codegen.c.emit import Code
from hhv_codegen.c.seal import not_an_export, sealed
from hhv_codegen.compiler import flash_size, stack_size
from hhv_codegen.compiler.probe_vectors import spread_vectors
from hhv_codegen.integer.program import Program
from hhv_codegen.model.model import Model
from hhv_codegen.output_paths import require_output

_KNOWN_ANSWERS = 3
_SELF_TEST_CODE_BYTES = 230


@dataclass(frozen=True, eq=False)
class Compiled:
    name: str
    code: Code
    # The board that `flash_bytes` is for.
    board: Board
    max_error: float
    # The export options, as a device reports them.
    recipe: str
    self_test: bool

    @property
    def model(self) -> Model:
        return self.code.model

    @property
    def twin(self) -> Program | None:
        return self.code.program

    @property
    def proven(self) -> bool:
        """Otherwise `max_error` is only the tolerance that a measured error is held to."""
        return self.twin is not None

    @property
    def layout(self) -> str:
        return self.recipe.partition(",")[0]

    @property
    def program_id(self) -> str:
        return self.code.program_id

    @cached_property
    def source(self) -> str:
        return sealed(self.code.source(self.name, self._known_answers() if self.self_test else None))

    @cached_property
    def header(self) -> str:
        return sealed(self.code.header(self.name, self.max_error, self.recipe, self.self_test))

    @property
    def flash_bytes(self) -> int:
        """What calling the model links in: with its interval, its classes and its self-test, where it has them."""
        return self._measured_bytes or self.estimated_bytes

    @property
    def flash_measured(self) -> bool:
        """Whether `flash_bytes` comes from the board's linker, and not from an estimate."""
        return self._measured_bytes is not None

    @cached_property
    def estimated_bytes(self) -> int:
        self_test = (
            _SELF_TEST_CODE_BYTES
            + 20 * len(self.code.tables)
            + 4 * _KNOWN_ANSWERS * (len(self.model.inputs) + self.model.output_count)
        )
        return flash_size.estimate(self.code, self.board) + (self_test if self.self_test else 0)

    @property
    def stack_bytes(self) -> int:
        """A generous estimate, for AVR at -Os."""
        return stack_size.estimate(self.code, self.self_test)

    def write(self, directory: str | Path, *, force: bool = False) -> tuple[Path, Path]:
        source, header = Path(directory, f"{self.name}.c"), Path(directory, f"{self.name}.h")
        for path in (source, header):
            require_output(path, not_an_export, force=force)
        write_texts({source: self.source, header: self.header})
        return source, header

    @cached_property
    def _measured_bytes(self) -> int | None:
        if flash_size.code_estimate(self.code) > flash_size.MAX_MEASURED_CODE_BYTES:
            return None
        entry_points = [f"{self.name}_predict{'_interval' if self.model.interval else ''}"]
        if not self.model.input_type.is_float:
            entry_points.append(f"{self.name}_predict_fixed")
        if self.model.classes:
            entry_points.append(f"{self.name}_classify")
        if self.self_test:
            entry_points.append(f"{self.name}_self_test")
        return flash_size.measure(self.name, self.source, self.header, entry_points, self.board)

    def _known_answers(self) -> Ints:
        rows = spread_vectors(self.model, _KNOWN_ANSWERS)
        if self.twin and not self.model.input_type.is_float:
            return np.column_stack([rows.astype(np.int64), self.twin.run_fixed(rows).value])
        answers = self.twin.run(rows).value if self.twin else self.model.reference(rows)
        return np.column_stack([rows, answers]).astype(np.float32).view(np.uint32).astype(np.int64)
