"""Flash as a constraint on training."""

import dataclasses

from msgspec.structs import replace

from hhv_codegen.boards import find_board
from hhv_codegen.compiler.choose_layout import Compiled, Options, compile_model
from hhv_codegen.errors import BudgetError
from hhv_codegen.model.model import Model
from hhv_codegen.model.terms import Term

# A search goes by the code generator's estimate, which is quick and the same on every machine.
_ESTIMATE_MARGIN = 1.08


class FlashBudget:
    """Room for a model optimised for size: on `board` beside any application, and within `max_bytes`.

    `template` is a model with the right inputs and constraints, which take flash too.
    """

    def __init__(self, template: Model, board: str | None, max_bytes: int | None) -> None:
        self.template = template
        self.board = find_board(board or "mega")
        free = self.board.flash_bytes - self.board.firmware_bytes()
        self.limit = min(free, max_bytes or free)

    def _compiled(self, model: Model) -> Compiled:
        compiled = compile_model(model, "model", Options(optimize="size", self_test=True))
        return dataclasses.replace(compiled, board=self.board)

    def __call__(self, terms: tuple[Term, ...]) -> bool:
        return self.holds(replace(self.template, terms=terms))

    def holds(self, model: Model) -> bool:
        try:
            estimate = self._compiled(model).estimated_bytes
        except BudgetError:
            return False
        return estimate * _ESTIMATE_MARGIN <= self.limit

    def flash_bytes(self, model: Model) -> int:
        """By the linker, where there is one."""
        size = self._compiled(model).flash_bytes
        if size > self.limit:
            raise BudgetError(
                f"The model takes {size:,} bytes of flash, and may take {self.limit:,}. "
                "--model auto chooses among the families that fit."
            )
        return size
