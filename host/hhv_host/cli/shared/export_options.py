"""The options that `export`, `build`, `flash` and `sim` share."""

from pathlib import Path

import click

from hhv_host.cli.shared.command import option_group
from hhv_host.cli.shared.import_options import import_options, unit_option
from hhv_host.cli.shared.table_options import file_options

export_options = option_group(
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
        help="For another library's model: a table of its training rows, which gives the inputs' ranges.",
    ),
    import_options,
    unit_option,
    file_options,
)
