"""`--port`, apart from the other device options so that `hhv predict` starts without the firmware's tools."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Body = TypeVar("Body", bound=Callable[..., Any])


def port_option(default: str = "the only attached board") -> Callable[[Body], Body]:
    return click.option(
        "--port", help=f"Such as /dev/ttyACM0 or COM3, or 'sim' for a virtual board. Default: {default}."
    )
