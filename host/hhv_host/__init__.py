"""Building, flashing and talking to boards. `Device` is the entry point from Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hhv_host.serial_protocol.device import Device

__all__ = ["Device"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts quickly.
    if name == "Device":
        from hhv_host.serial_protocol.device import Device

        return Device
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
