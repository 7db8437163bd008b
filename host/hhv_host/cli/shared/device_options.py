"""The options that say which board, which application and which serial line."""

import functools
from collections.abc import Callable
from typing import Any

import click

from hhv_host.apps import APPLICATIONS
from hhv_host.boards import SUPPORT
from hhv_host.client import LineSettings

BOARD = click.Choice(list(SUPPORT), case_sensitive=False)
APP = click.Choice(list(APPLICATIONS), case_sensitive=False)

_LINE_OPTIONS = (
    click.option("--baud", type=click.IntRange(min=1), help="Default: 115200, or 19200 for Modbus."),
    click.option("--parity", type=click.Choice(["none", "even", "odd"]), help="For Modbus. Default: even."),
    click.option("--address", type=click.IntRange(1, 247), help="The Modbus unit address. Default: 1."),
)


def line_options(body: Callable[..., Any]) -> Callable[..., Any]:
    """Add the serial line's options to a command, which receives them as `line: LineSettings`."""

    @functools.wraps(body)
    def run(*, baud: int | None, parity: Any, address: int | None, **rest: Any) -> Any:
        return body(line=LineSettings(baud, parity, address), **rest)

    decorated: Callable[..., Any] = run
    for option in reversed(_LINE_OPTIONS):
        decorated = option(decorated)
    return decorated
