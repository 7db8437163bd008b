"""The options of every command that reads a lab's table."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from hhv_host.cli.shared.command import option_group
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.options import DECIMAL_MARKS, TableOptions

Result = TypeVar("Result")


class _ReportPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if Path(value).suffix.lower() not in (".html", ".htm"):
            self.fail(
                f"a report is HTML, so end its name in .html, unlike {value}. A browser can print it to PDF."
            )
        return super().convert(value, param, ctx)


REPORT = _ReportPath(dir_okay=False, path_type=Path)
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
    click.option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
)

# The fields of `TableOptions`: what the numbers mean, and then the above.
table_keywords = option_group(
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


def table_options(body: Callable[..., Result]) -> Callable[..., Result]:
    """Add the options to a command, which receives them as `table: TableOptions`."""

    @functools.wraps(body)
    def run(**arguments: Any) -> Result:
        given = {field.name: arguments.pop(field.name) for field in dataclasses.fields(TableOptions)}
        return body(table=TableOptions(**given), **arguments)

    return table_keywords(run)
