"""`hhv export`"""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import click

from hhv_codegen.api import compile_export, write_export
from hhv_codegen.boards import BOARDS
from hhv_codegen.compiler.choose_layout import Compiled
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.export_options import ExportSettings, export_options
from hhv_host.model_argument import model_name
from hhv_trainer.api.load import load
from hhv_trainer.chemistry.quantities import is_fuel_model


@command
@click.argument("model")
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The folder to write to."
)
@click.option("--name", help="The name of the files and the prefix in C. Default: the model's.")
@click.option("--board", type=click.Choice(list(BOARDS)), help="Fit this board, beside a small program.")
@click.option("--max-flash", type=click.IntRange(1), metavar="BYTES", help="Fit this much flash instead.")
@click.option("--library", is_flag=True, help="Write an Arduino and PlatformIO library, with a self-test.")
@export_options
def export(
    model: str,
    output: Path,
    name: str | None,
    board: str | None,
    max_flash: int | None,
    library: bool,
    settings: ExportSettings,
) -> Outcome:
    """MODEL is a model file, a model saved by XGBoost (JSON or UBJ), or a built-in name."""
    opened = load(model, data=settings.data, inputs=settings.inputs, options=settings.table)
    options = replace(settings.options(board), self_test=library, max_flash=max_flash)
    compiled = compile_export(opened, name or model_name(model), options)
    extra_sources = _fuel_arithmetic() if library and is_fuel_model(opened) else {}
    paths = write_export(compiled, output, library, extra_sources)
    data = {
        "name": compiled.name,
        "files": paths,
        "inputs": opened.input_names,
        "max_error": compiled.max_error,
        "proven": compiled.proven,
        "unit": opened.target.unit,
        "basis": opened.target.basis,
        "flash_bytes": compiled.flash_bytes,
        "stack_bytes": compiled.stack_bytes,
        "board": board,
        "recipe": compiled.recipe,
        "model_id": opened.id,
        "program_id": compiled.program_id,
    }
    return Outcome(data, _summary(compiled, paths, board))


def _fuel_arithmetic() -> dict[str, str]:
    sources = sorted((files("hhv_firmware") / "fuel").iterdir(), key=lambda source: source.name)
    return {
        source.name: source.read_text("utf-8") for source in sources if source.name.endswith((".c", ".h"))
    }


def _summary(compiled: Compiled, paths: list[Path], board: str | None) -> str:
    target = compiled.model.target
    error = " ".join(filter(None, [f"{compiled.max_error:g}", target.unit, target.basis]))
    where = f"of the {compiled.board.flash_bytes:,} on {board}" if board else "on an AVR"
    lines = [
        *(f"Wrote {path}" for path in paths),
        f"Call:   {compiled.name}_predict(x, &result)",
        f"Inputs: {', '.join(compiled.model.input_names)}",
        f"Error:  at most {error}, proven" if compiled.proven else f"Error:  {error}, measured, not proven",
        f"Flash:  about {compiled.flash_bytes:,} bytes {where}",
        f"RAM:    none static; allow {compiled.stack_bytes:,} bytes of stack on an AVR",
    ]
    return "\n".join(lines)
