import platform
import shutil
from importlib.metadata import version

from hhv_host.boards import SUPPORT
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.device_text import columns
from hhv_host.toolchain.run_and_cache import cache_folder
from hhv_host.virtual import VIRTUAL_BOARDS, why_unavailable
from hhv_host.wire.serial_ports import usb_ports


@command
def doctor() -> Outcome:
    """It opens no port, so it resets no board."""
    versions = {"hhvkit": version("hhvkit"), "python": platform.python_version()}
    versions["platformio"] = version("platformio")
    parts = [part for row in SUPPORT.values() for part in (row.toolchain, row.simulator) if part]
    tools = {need: shutil.which(need) for part in parts for need in part.needs() if isinstance(need, str)}
    toolchains = {
        board: "platformio" if row.toolchain.downloads() else "system" for board, row in SUPPORT.items()
    }
    missing = {board: why_unavailable(board) for board in VIRTUAL_BOARDS}
    ports = {port.device: port.description for port in usb_ports()}
    data = {
        "versions": versions,
        "cache": str(cache_folder()),
        "tools": tools,
        "toolchains": toolchains,
        "virtual_boards": {board: {"ready": not why, "missing": why} for board, why in missing.items()},
        "ports": ports,
    }
    source = {"system": "the system's, offline", "platformio": "PlatformIO downloads it"}
    boards = [(board, source[toolchains[board]], missing.get(board, "none") or "ready") for board in SUPPORT]
    sections = [
        columns([*versions.items(), ("cache", str(cache_folder()))]),
        columns([("tool", "path"), *((tool, path or "not found") for tool, path in tools.items())]),
        columns([("board", "toolchain", "virtual board"), *boards]),
        columns([("port", "description"), *ports.items()]) if ports else "No USB serial port is attached.",
    ]
    return Outcome(data, "\n\n".join(sections))
