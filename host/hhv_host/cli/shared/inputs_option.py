"""`--inputs`, a list of column names."""

from collections.abc import Callable
from typing import Any

import click


def inputs_option(help_text: str, metavar: str = "A,B,...") -> Callable[..., Any]:
    """The command receives `inputs: tuple[str, ...]`, which is empty if the option is not given."""
    return click.option("--inputs", metavar=metavar, callback=_split_names, help=help_text)


def _split_names(context: click.Context, parameter: click.Parameter, names: str | None) -> tuple[str, ...]:
    return tuple(name.strip() for name in (names or "").split(",") if name.strip())
