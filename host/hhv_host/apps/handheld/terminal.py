"""A virtual meter in the terminal."""

import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console, RenderableType
from rich.live import Live
from rich.panel import Panel as Frame
from rich.table import Table
from rich.text import Text

from hhv_host.apps.handheld.virtual_panel import KEY_ROWS, Panel
from hhv_host.client import VirtualBoard

_REFRESH_SECONDS = 0.1
_KEYS = {label.lower(): label for label in "".join(KEY_ROWS)} | {
    ".": "*",
    ",": "*",
    "\n": "#",
    "\r": "#",
    "\x7f": "B",
    "\b": "B",
    "\t": "D",
    " ": "D",
}
_QUIT = ("q", "\x04")
_POWER = "p"
_ESCAPE_SEQUENCE = re.compile(r"\x1b[\[O][0-?]*[@-~]")
_HELP = """\
#  accept          Enter
*  decimal point   .
A  back, menu      a
B  backspace       Backspace
C  cancel          c
D  change, unit    Tab

p  power off and on
q  quit"""


def show_handheld(board: VirtualBoard) -> None:
    """Draw on stderr, so that stdout holds only the port. Keys come from stdin, which may be a pipe."""
    panel = Panel(board)
    console = Console(stderr=True)
    shown = None
    with _key_by_key(), Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        for key in _keys():
            if key in _QUIT:
                return
            if key == _POWER:
                board.ask("power")
            elif key in _KEYS:
                panel.press(_KEYS[key])
            if (lines := panel.lines()) == shown:
                continue
            shown = lines
            if console.is_terminal:
                live.update(_front_panel(lines), refresh=True)
            else:
                console.print(*(f"|{line}|" for line in lines), "", sep="\n", markup=False)


def _keys() -> Iterator[str]:
    """Each key that is typed, and an empty string at each pause. It goes on when the input ends."""
    listening = [sys.stdin]
    while True:
        yield ""
        if select.select(listening, [], [], _REFRESH_SECONDS)[0]:
            typed = os.read(sys.stdin.fileno(), 4096)
            listening = listening if typed else []
            # The codes of arrows and function keys hold letters and digits that nobody pressed.
            yield from _ESCAPE_SEQUENCE.sub("", typed.decode("latin-1")).lower()


@contextmanager
def _key_by_key() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)


def _front_panel(lines: tuple[str, str]) -> RenderableType:
    keypad = Table(show_header=False, show_lines=True, box=box.ROUNDED)
    for row in KEY_ROWS:
        keypad.add_row(*row)
    whole = Table.grid(padding=(0, 3))
    whole.add_row(
        Frame(Text("\n".join(lines), style="black on green"), box=box.HEAVY, expand=False, padding=0)
    )
    whole.add_row(keypad, Text(_HELP))
    return whole
