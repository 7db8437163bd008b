"""Trying again while a board restarts."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def retry(attempt: Callable[[], T], passing: type[Exception], seconds: float, pause: float = 0) -> T:
    """The result of the first attempt that does not raise `passing`, which is let through after `seconds`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except passing:
            if time.monotonic() > deadline:
                raise
            time.sleep(pause)
