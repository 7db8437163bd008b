"""What every command shares: `--json`, one message for an expected failure, and the exit status."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click
import msgspec

from hhv_codegen.errors import HhvError
from hhv_trainer.text.progress import telling

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


@dataclass(frozen=True)
class Outcome:
    """A command's result, as an object for `--json` and as text for a person."""

    data: dict[str, Any]
    text: str
    passed: bool = True


def say(message: str) -> None:
    """Progress, which stays off stdout."""
    click.echo(message, err=True)


def print_json(data: dict[str, Any]) -> None:
    """NaN becomes null, and NumPy values and paths become plain ones."""
    click.echo(msgspec.json.encode(data, enc_hook=lambda value: getattr(value, "tolist", value.__str__)()))


def option_group(*options: Decorator) -> Decorator:
    """One decorator that adds all these options, in this order."""
    return lambda body: functools.reduce(lambda function, option: option(function), reversed(options), body)


def command(body: Callable[..., Outcome | None]) -> click.Command:
    """Make a subcommand of a function that returns its `Outcome`.

    A function that streams its own output takes an `as_json` parameter and returns None.
    """
    streams = "as_json" in inspect.signature(body).parameters

    @functools.wraps(body)
    def run(as_json: bool, **arguments: Any) -> None:
        try:
            with telling(say):
                outcome = body(as_json=as_json, **arguments) if streams else body(**arguments)
        except HhvError as error:
            if as_json:
                print_json({"error": str(error)})
            say(f"Error: {error}")
            sys.exit(error.exit_status)
        if outcome is None:
            return
        if as_json:
            print_json(outcome.data)
        elif outcome.text:
            click.echo(outcome.text)
        if not outcome.passed:
            sys.exit(1)

    subcommand = click.command(body.__name__)(run)
    subcommand.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."))
    return subcommand
