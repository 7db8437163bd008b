"""What each model would cost on a board, according to the compiler."""

from collections.abc import Mapping

from hhv_codegen.boards import SMALLEST_FIRST
from hhv_codegen.compiler.choose_layout import Options, compile_model
from hhv_codegen.errors import BudgetError
from hhv_codegen.model.model import Model
from hhv_trainer.report.blocks import Cell, Section, Table
from hhv_trainer.text import progress
from hhv_trainer.text.phrases import bound_text, unit_and_basis


def device_cost(models: Mapping[str, Model]) -> Section:
    rows: list[list[Cell]] = []
    for name, model in models.items():
        progress.report("Compiling for the report", len(rows), len(models))
        rows.append([name, *_cost(model)])
    unit = unit_and_basis(next(iter(models.values())).target)
    text = (
        "The flash is for integer C on AVR, exported with --optimize size. The bound is proven: for every "
        "accepted input, the device's answer is at most that far from the model's."
    )
    headers = ["Model", "Flash (bytes)", "Counted by", f"Bound ({unit})", "Room beside any application"]
    return Section("The cost on a device", [text, Table(headers, rows)])


def _cost(model: Model) -> list[Cell]:
    try:
        compiled = compile_model(model, "model", Options(optimize="size"))
    except BudgetError as error:
        return [None, None, None, str(error)]
    boards = [
        board.name
        for board in SMALLEST_FIRST
        if board.architecture != "host" and compiled.flash_bytes + board.firmware_bytes() <= board.flash_bytes
    ]
    return [
        compiled.flash_bytes,
        "the linker" if compiled.flash_measured else "an estimate",
        bound_text(compiled.max_error),
        ", ".join(boards) or "none",
    ]
