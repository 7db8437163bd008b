"""The options of every command that reads a lab's table."""

from pathlib import Path

import click

from hhv_host.cli.shared.command import option_group
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.options import DECIMAL_MARKS

FILE = click.Path(dir_okay=False, path_type=Path)
BASIS = click.Choice(list(BASES), case_sensitive=False)
ENERGY_UNIT = click.Choice(list(ENERGY_UNITS), case_sensitive=False)

# How to get numbers out of a file.
file_options = option_group(
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--decimal",
        type=click.Choice(list(DECIMAL_MARKS)),
        help="The decimal mark, where 1,234 could be either.",
    ),
    click.option(
        "--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16, Windows-1252 or GB2312."
    ),
    click.option("--profile", type=FILE, help="Take the table's options from this file."),
    click.option("--save-profile", type=FILE, help="Keep the table's options and your answers in this file."),
)

# The fields of `TableOptions`: what the numbers mean, and then the above.
table_options = option_group(
    click.option("--basis", type=BASIS, help="The basis of columns that do not state their own."),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="HEADER=QUANTITY[:BASIS][:UNIT]",
        help="Say what a column holds, as in 'CV=hhv:ad:kcal/kg' or 'Notes=ignore'. Repeatable.",
    ),
    click.option(
        "--h-includes-moisture",
        type=bool,
        default=None,
        metavar="yes|no",
        help="Whether H and O count the moisture, where mass closure cannot tell.",
    ),
    click.option("--unit", type=ENERGY_UNIT, help="The unit of heating values that do not state their own."),
    click.option("--fractions", is_flag=True, help="The composition is in parts of one, not in per cent."),
    file_options,
)
