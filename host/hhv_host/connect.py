"""From what the user typed for --port to an open connection."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

from numpy.typing import ArrayLike

from hhv_codegen.boards import SMALLEST_FIRST
from hhv_codegen.errors import BudgetError, DeviceError
from hhv_codegen.integer.program import Answers, Labels
from hhv_codegen.model.model import Model
from hhv_host.apps import APPLICATIONS, APPS_WITH_LINE_SETTINGS, DEFAULT_APP, find_application
from hhv_host.client import Client, DeviceModel, LineSettings
from hhv_host.wire.ask_rows import find_model, poll, tell_of_older_built_ins
from hhv_host.wire.serial_ports import find_port

SIMULATED = "sim"


@contextmanager
def connect(
    port: str | None,
    models: Mapping[str, Model],
    app: str | None = None,
    settings: LineSettings | None = None,
    board: str | None = None,
) -> Iterator[Client]:
    """A client for the device on `port`. The port "sim" starts a virtual `board` that holds `models`."""
    settings = settings or LineSettings()
    if app is None and (settings.unit is not None or settings.parity is not None):
        app = APPS_WITH_LINE_SETTINGS[0]
    with ExitStack() as stack:
        if port == SIMULATED:
            app = app or DEFAULT_APP
            port = stack.enter_context(_simulated(models, app, board))
        yield stack.enter_context(closing(_open(find_port(port), app, settings)))


class ModelNotHeldError(DeviceError):
    def __init__(self, message: str, held: Sequence[DeviceModel]) -> None:
        super().__init__(message)
        self.held = held


def predict_on_device(model: Model, port: str, line: LineSettings, x: ArrayLike) -> tuple[Answers, Labels]:
    rows = model.rows(x)
    with connect(port, {"model": model}, settings=line) as client:
        description = client.describe()
        try:
            held = find_model(description, model)
        except DeviceError as error:
            raise ModelNotHeldError(str(error), description.models) from error
        tell_of_older_built_ins([held])
        polled = poll(client, held, rows)
    return polled.answers, polled.classes


def _open(port: str, app: str | None, settings: LineSettings) -> Client:
    if app is not None:
        return find_application(app).protocol.connect(port, settings)
    protocols = list(dict.fromkeys(row.protocol for row in APPLICATIONS.values()))
    silences = []
    for protocol in protocols:
        try:
            return protocol.connect(port, settings)
        except protocol.silence as silence:
            silences.append(silence)
    others = " ".join(f"{protocol.title} got no answer either." for protocol in protocols[1:])
    raise DeviceError(f"{silences[0]} {others}") from silences[0]


@contextmanager
def _simulated(models: Mapping[str, Model], app: str, board: str | None) -> Iterator[str]:
    """The port of the chosen virtual board, or of the smallest one that runs here and holds the models."""
    # A real port needs no toolchain, and these are slow to load.
    from hhv_host.build import build_firmware
    from hhv_host.virtual import require_simulator, start_board, why_unavailable

    by_size = [each.name for each in SMALLEST_FIRST]
    # Where none runs, the smallest says what it lacks.
    usable = [board] if board else [name for name in by_size if not why_unavailable(name)] or by_size[:1]
    for name in usable:
        require_simulator(name)
        try:
            firmware = build_firmware(models, name, app)
        except BudgetError:
            if name == usable[-1]:
                raise
            continue
        with start_board(name, firmware) as running:
            yield running.port
        return
