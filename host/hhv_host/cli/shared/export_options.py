"""The options that `export`, `build` and `flash` share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import click

from hhv_codegen.compiler.choose_layout import Options
from hhv_codegen.model.model import Model
from hhv_host.cli.shared.command import option_group
from hhv_host.cli.shared.inputs_option import unnamed_inputs_option
from hhv_host.cli.shared.table_options import file_options
from hhv_host.model_argument import open_models
from hhv_trainer.tables.options import NO_OPTIONS, TableOptions

export_keywords = option_group(
    click.option(
        "--optimize",
        type=click.Choice(["speed", "size"]),
        help="Branching code, or packed tables. Default: the fastest that fits the board.",
    ),
    click.option(
        "--tolerance",
        type=float,
        help="The largest error allowed, in the target's unit. Default: the model's own.",
    ),
    click.option(
        "--backend",
        type=click.Choice(["integer", "m2cgen"]),
        default="integer",
        help="m2cgen writes plain floating point, whose error is measured, not proven.",
    ),
    click.option(
        "--data",
        type=click.Path(path_type=Path),
        help="For a model saved by XGBoost: a table of its training rows, which gives the inputs' ranges.",
    ),
    unnamed_inputs_option,
    file_options,
)


@dataclass(frozen=True)
class ExportSettings:
    optimize: Literal["speed", "size"] | None = None
    tolerance: float | None = None
    backend: Literal["integer", "m2cgen"] = "integer"
    data: Path | None = None
    inputs: tuple[str, ...] = ()
    table: TableOptions = NO_OPTIONS

    def options(self, board: str | None) -> Options:
        return Options(board=board, optimize=self.optimize, tolerance=self.tolerance, backend=self.backend)

    def models(self, arguments: Sequence[str]) -> dict[str, Model]:
        return open_models(arguments, self.data, self.inputs, self.table)


def export_options(body: Callable[..., Any]) -> Callable[..., Any]:
    """Add the shared options to a command, which receives them as one `settings` parameter."""

    @functools.wraps(body)
    def run(
        *, optimize: Any, tolerance: float | None, backend: Any, data: Any, inputs: Any, **rest: Any
    ) -> Any:
        table = TableOptions(**{name: rest.pop(name) for name in ("sheet", "decimal", "encoding")})
        return body(settings=ExportSettings(optimize, tolerance, backend, data, inputs, table), **rest)

    return export_keywords(run)
