"""The options that say which board, which application and which serial line."""

import click

from hhv_host.apps import APPLICATIONS
from hhv_host.boards import SUPPORT
from hhv_host.cli.shared.command import option_group
from hhv_host.client import PARITIES

BOARD = click.Choice(list(SUPPORT), case_sensitive=False)
APP = click.Choice(list(APPLICATIONS), case_sensitive=False)

line_options = option_group(
    click.option("--baud", type=int, help="Default: 115200, or 19200 for Modbus."),
    click.option("--parity", type=click.Choice(PARITIES), help="For Modbus. Default: even."),
    click.option("--address", type=int, help="The Modbus unit address, 1 to 247. Default: 1."),
)
