import textwrap

import hhv_host
from hhv_host.api.doctor import MODEL, Trial
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.device_text import columns
from hhv_host.virtual import VIRTUAL_BOARDS

_TOOLCHAIN = {"system": "the system's, offline", "platformio": "PlatformIO's"}
_IMAGE = {True: "built", False: "FAILED", None: "not tried"}
_VIRTUAL_BOARD = {True: "ready", False: "FAILED", None: "not tried"}


@command
def doctor() -> Outcome:
    """It builds an image for each board and has each virtual board answer. It uses no network, and opens no
    real port, so it resets no board.
    """
    found = hhv_host.doctor()
    boards = [
        (
            name,
            _TOOLCHAIN[found.toolchains[name]],
            _IMAGE[trial.built],
            _VIRTUAL_BOARD[trial.answered] if name in VIRTUAL_BOARDS else "none",
        )
        for name, trial in found.boards.items()
    ]
    ports = columns([("port", "description"), *found.ports.items()])
    sections = [
        columns([*found.versions.items(), ("cache", str(found.cache))]),
        found.xgboost_problem,
        columns([("tool", "path"), *((tool, path or "not found") for tool, path in found.tools.items())]),
        columns([("board", "toolchain", "image", "virtual board"), *boards]),
        _reasons(found.boards),
        ports if found.ports else "No USB serial port is attached.",
        f"The image is the serial application with {MODEL}. Not tried: the other applications, an upload, "
        "and any real port.",
    ]
    return Outcome(found.summary(), "\n\n".join(filter(None, sections)))


def _reasons(trials: dict[str, Trial]) -> str:
    boards_by_reason: dict[str, list[str]] = {}
    for name, trial in trials.items():
        if trial.why:
            boards_by_reason.setdefault(trial.why, []).append(name)
    return "\n".join(
        f"{', '.join(names)}: {textwrap.indent(why, '  ').lstrip()}"
        for why, names in boards_by_reason.items()
    )
