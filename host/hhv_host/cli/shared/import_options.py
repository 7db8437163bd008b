"""The options that supply what another library's model file does not record."""

from pathlib import Path

import click

from hhv_host.cli.shared.command import option_group
from hhv_host.cli.shared.inputs_option import inputs_option

trees_option = click.option(
    "--trees",
    type=click.Choice(["best", "all"]),
    help="For an XGBoost file that stopped early: the trees up to its best iteration, or all of them.",
)
import_options = option_group(
    inputs_option("For another library's model that was saved without its inputs' names: those, in order."),
    click.option(
        "--missing",
        type=float,
        metavar="VALUE",
        help="For another library's model: the number that stands for a missing input, or nan if none does.",
    ),
    trees_option,
)
ranges_option = click.option(
    "--ranges",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="For another library's model on a device: the --data that it was flashed or exported with.",
)
unit_option = click.option(
    "--output-unit", metavar="UNIT", help="For another library's model: the unit of its answer."
)
