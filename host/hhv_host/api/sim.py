"""The call behind `hhv sim`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Unpack

from hhv_host.api.export_keywords import ExportKeywords, ExportSettings, Models, listed
from hhv_host.apps import DEFAULT_APP, find_application
from hhv_host.build import build_firmware
from hhv_host.client import VirtualBoard
from hhv_host.virtual import require_simulator, start_board


@contextmanager
def sim(
    models: Models = (),
    *,
    board: str = "uno",
    app: str | None = None,
    parts: Sequence[str] = (),
    **export: Unpack[ExportKeywords],
) -> Iterator[VirtualBoard]:
    """A virtual board, which runs until the `with` block ends. With neither models nor `app` it is blank.

    `parts` are commands that set up its parts, such as "eeprom FILE".
    """
    require_simulator(board)
    application, settings = find_application(app or DEFAULT_APP), ExportSettings(**export)
    firmware = None
    if listed(models) or app:
        opened = settings.open(models if listed(models) else application.default_models)
        firmware = build_firmware(opened, board, application.name, settings.options())
    with start_board(board, firmware, parts) as running:
        yield running
