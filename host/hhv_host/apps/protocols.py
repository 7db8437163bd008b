"""The protocols that the applications speak."""

from collections.abc import Callable
from dataclasses import dataclass

from hhv_codegen.errors import DeviceError
from hhv_host.client import Client, LineSettings
from hhv_host.modbus.client import connect_modbus
from hhv_host.modbus.rtu import NoReplyError
from hhv_host.serial_protocol.device import connect_serial
from hhv_host.serial_protocol.exchange import SilentDeviceError


@dataclass(frozen=True)
class WireProtocol:
    title: str
    connect: Callable[[str, LineSettings], Client]
    # What `connect` raises when nothing answers, so that another protocol is worth a try.
    silence: type[DeviceError]
    # Whether a device keeps an address, a baud rate and a parity of its user's choice.
    has_line_settings: bool


SERIAL = WireProtocol("The serial protocol", connect_serial, SilentDeviceError, has_line_settings=False)
MODBUS = WireProtocol("Modbus", connect_modbus, NoReplyError, has_line_settings=True)
