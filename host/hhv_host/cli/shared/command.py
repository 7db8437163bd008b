"""What every command shares: `--json`, one message for an expected failure, and the exit status."""

import functools
import inspect
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NoReturn

import click
import msgspec

from hhv_codegen.errors import HhvError, InputError
from hhv_host.cli.shared.table_questions import terminal_asker, with_commands
from hhv_trainer.tables.questions import AmbiguousError, asking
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


@contextmanager
def _tidy_when_killed() -> Iterator[None]:
    """`kill` unwinds a command as Ctrl-C does, which stops its boards and removes its scratch files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _fail(error: HhvError, as_json: bool) -> NoReturn:
    facts: dict[str, Any] = {"error": str(error)}
    if isinstance(error, AmbiguousError) and error.choices:
        facts = with_commands(error)
    with suppress(OSError):
        say(f"Error: {facts['error']}")
    try:
        if as_json:
            print_json(facts)
        sys.stdout.flush()
    except OSError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(error.exit_status)


def command(body: Callable[..., Outcome | None]) -> click.Command:
    """Make a subcommand of a function that returns its `Outcome`.

    A function that streams its own output takes an `as_json` parameter and returns None.
    """
    streams = "as_json" in inspect.signature(body).parameters

    @functools.wraps(body)
    def run(as_json: bool, **arguments: Any) -> None:
        try:
            with _tidy_when_killed(), telling(say), asking(terminal_asker(as_json)):
                outcome = body(as_json=as_json, **arguments) if streams else body(**arguments)
            if outcome and as_json:
                print_json(outcome.data)
            elif outcome and outcome.text:
                click.echo(outcome.text)
        except HhvError as error:
            _fail(error, as_json)
        except BrokenPipeError:
            raise  # the reader has seen enough, and click ends quietly
        except OSError as error:
            # Such as a full disk under redirected output, or under a library's temporary files.
            place = f"Cannot use {error.filename}" if error.filename else "Cannot go on"
            _fail(InputError(f"{place}: {error.strerror or error}."), as_json)
        if outcome and not outcome.passed:
            sys.exit(1)

    subcommand = click.command(body.__name__)(run)
    subcommand.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."))
    return subcommand
