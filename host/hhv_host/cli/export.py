"""`hhv export`"""

from pathlib import Path
from typing import Any

import click

import hhv_host
from hhv_codegen.boards import BOARDS
from hhv_codegen.compiler.choose_layout import Compiled
from hhv_codegen.fixed_point.input_types import INPUT_TYPES
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.export_options import export_options
from hhv_host.cli.shared.force_option import force_option
from hhv_trainer.chemistry.quantities import is_fuel_model


@command
@click.argument("model")
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The folder to write to."
)
@click.option("--name", help="The name of the files and the prefix in C. Default: the model's.")
@click.option(
    "--board", type=click.Choice(list(BOARDS)), help="Fit this board or core, beside a small program."
)
@click.option("--max-flash", type=click.IntRange(1), metavar="BYTES", help="Fit this much flash instead.")
@click.option(
    "--input-type",
    type=click.Choice(list(INPUT_TYPES)),
    default="float",
    help="The C type of the inputs. An integer type adds NAME_predict_fixed.",
)
@click.option("--library", is_flag=True, help="Write an Arduino and PlatformIO library, with a self-test.")
@click.option("--link", is_flag=True, help="Add the serial protocol to it, to verify a board of your own.")
@force_option
@export_options
def export(board: str | None, **keywords: Any) -> Outcome:
    """MODEL is a model file, another library's saved model, or a built-in name."""
    result = hhv_host.export(board=board, **keywords)
    compiled, model = result.compiled, result.compiled.model
    data = {
        "name": compiled.name,
        "files": result.files,
        "inputs": model.input_names,
        "input_type": model.input_type.name,
        "outputs": model.output_names,
        "classes": model.classes.labels if model.classes else None,
        "max_error": compiled.max_error,
        "proven": compiled.proven,
        "unit": model.target.unit,
        "basis": model.target.basis,
        "flash_bytes": compiled.flash_bytes,
        "flash_measured": compiled.flash_measured,
        "stack_bytes": compiled.stack_bytes,
        "board": board,
        "recipe": compiled.recipe,
        "model_id": model.id,
        "program_id": compiled.program_id,
    }
    return Outcome(data, _summary(compiled, result.files, board))


def _summary(compiled: Compiled, paths: list[Path], board: str | None) -> str:
    target = compiled.model.target
    error = " ".join(filter(None, [f"{compiled.max_error:g}", target.unit, target.basis]))
    where = f"of the {compiled.board.flash_bytes:,} on {board}" if board else "on an AVR"
    if compiled.board.is_core:
        how = "by its linker" if compiled.flash_measured else "by an estimate that errs high"
        where = f"on {board} at -Os, {how}"
    model, name = compiled.model, compiled.name
    calls = [f"{name}_predict(x, {'results' if model.outputs else '&result'})"]
    if not model.input_type.is_float:
        calls.append(f"{name}_predict_fixed(x, {'integers' if model.outputs else '&integer'})")
    calls += [f"{name}_classify(x, &label)"] if model.classes else []
    lines = [
        *(f"Wrote {path}" for path in paths),
        *([] if is_fuel_model(model) or not model.description else [f"Model:  {model.description}"]),
        f"Call:   {' or '.join(calls)}",
        f"Inputs: {', '.join(model.input_names)}"
        + f", as {model.input_type.public_type}" * (not model.input_type.is_float),
        *([f"Gives:  {', '.join(model.output_names)}"] if model.outputs else []),
        f"Error:  at most {error}, proven" if compiled.proven else f"Error:  {error}, measured, not proven",
        f"Flash:  about {compiled.flash_bytes:,} bytes {where}",
        f"RAM:    none static; allow {compiled.stack_bytes:,} bytes of stack on an AVR",
    ]
    return "\n".join(lines)
