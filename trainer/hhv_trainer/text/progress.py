"""Telling whoever is watching how far a long job has got, with no callback in every estimator."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_reader: ContextVar[Callable[[str], None] | None] = ContextVar("reader", default=None)
_bar: ContextVar["Progress | None"] = ContextVar("bar", default=None)


def tell(message: str) -> None:
    """A line that should not wait for the call to end. Only the command line shows it."""
    if reader := _reader.get():
        reader(message)


@contextmanager
def telling(reader: Callable[[str], None]) -> Iterator[None]:
    token = _reader.set(reader)
    try:
        yield
    finally:
        _reader.reset(token)


def report(stage: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the current stage on stderr, where that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)
        with listening(
            lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
        ):
            token = _bar.set(bar)
            try:
                yield
            finally:
                _bar.reset(token)


@contextmanager
def paused() -> Iterator[None]:
    """Take the bar away, which would draw over a question."""
    bar = _bar.get()
    if bar:
        bar.stop()
    yield
    if bar:
        bar.start()
