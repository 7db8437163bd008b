"""Loading firmware into a board, and checking that it took."""

import math
import time
from contextlib import closing

from hhv_codegen.errors import DeviceError, ToolError
from hhv_host.apps import find_application
from hhv_host.boards import find_support
from hhv_host.build import Firmware
from hhv_host.client import Client, LineSettings
from hhv_host.image_sources import device_name
from hhv_host.serial_protocol.exchange import BAUD
from hhv_host.simulators.native_and_qemu import load
from hhv_host.toolchain.platformio_project import PlatformIO
from hhv_host.verification.compare import verify_device
from hhv_host.verification.record import Verification
from hhv_host.verification.setup import Expected
from hhv_host.virtual import require_simulator
from hhv_host.wire.retry import retry
from hhv_host.wire.serial_ports import PortError, open_port

_RETRY_WITHIN_SECONDS = 25
_PORT_RETURNS_WITHIN_SECONDS = 10
_NO_BOOTLOADER = (
    "not in sync",
    "not responding",
    "timeout",
    "unable to open programmer",
    "Failed to connect",
)


def upload(firmware: Firmware, port: str) -> None:
    # An uploader's own words for a busy or forbidden port are obscure.
    open_port(port, BAUD).close()
    board = firmware.board
    toolchain = find_support(board.name).toolchain
    if not isinstance(toolchain, PlatformIO):
        require_simulator(board.name)
        load(firmware.image, board.name, port)
        return
    # A bootloader listens for about a second, which a busy computer can miss.
    start = time.monotonic()
    for last_attempt in (False, True):
        try:
            toolchain.upload(board, firmware.app, firmware.sources, port)
            return
        except ToolError as error:
            advice = _advice(str(error), board.name, port)
            if advice is None:
                raise
            if last_attempt or time.monotonic() - start > _RETRY_WITHIN_SECONDS:
                raise DeviceError(advice) from error


def _advice(output: str, board: str, port: str) -> str | None:
    if "expected signature" in output.lower() or "This chip is" in output:
        return f"The board on {port} is not a {board}: it has another chip. Check --board."
    if not any(sign in output for sign in _NO_BOOTLOADER):
        return None
    hint = find_support(board).upload_hint
    return f"No {board} bootloader answers on {port}. Check --board and --port. {hint}"


def verify_firmware(
    firmware: Firmware, port: str, vectors: int, settings: LineSettings | None = None
) -> list[Verification]:
    """Check each model of a board that has just been loaded with `firmware`."""
    with closing(reconnect(firmware.app, port, settings or LineSettings())) as client:
        return verify_models(client, firmware, port, vectors)


def verify_models(
    client: Client, firmware: Firmware, port: str, vectors: int, served_id: str | None = None
) -> list[Verification]:
    """A controller must serve its PLC from the model `served_id`, or without that from any of them."""
    served = client.describe().served
    served_id = served_id or (served.id if served else None)
    return [
        verify_device(
            client,
            item.model,
            name=device_name(item),
            port=port,
            vectors=vectors,
            # The program id already holds it to the tolerance that it was built with.
            expected=Expected(
                offset=None, tolerance=math.inf, served_id=served_id, program_id=item.program_id
            ),
        )
        for item in firmware.compiled
    ]


def reconnect(app: str, port: str, settings: LineSettings) -> Client:
    """A board with native USB leaves the bus as its new firmware starts, and its port goes with it."""
    connect = find_application(app).protocol.connect
    return retry(lambda: connect(port, settings), PortError, _PORT_RETURNS_WITHIN_SECONDS, pause=0.2)
