"""The protocols that the applications speak."""

from dataclasses import dataclass
from typing import Protocol

from hhv_codegen.errors import DeviceError
from hhv_host.client import Client, LineSettings
from hhv_host.modbus.client import connect_modbus
from hhv_host.modbus.rtu import NoReplyError
from hhv_host.serial_protocol.device import connect_serial
from hhv_host.serial_protocol.exchange import SilentDeviceError


class Connect(Protocol):
    def __call__(self, port: str, settings: LineSettings, patience: float | None = None) -> Client:
        """`patience` is about how many seconds to wait for a first answer."""


@dataclass(frozen=True)
class WireProtocol:
    title: str
    connect: Connect
    # What `connect` raises when nothing answers, so that another protocol is worth a try.
    silence: type[DeviceError]
    # Whether a device keeps an address, a baud rate and a parity of its user's choice.
    has_line_settings: bool


SERIAL = WireProtocol("The serial protocol", connect_serial, SilentDeviceError, has_line_settings=False)
MODBUS = WireProtocol("Modbus", connect_modbus, NoReplyError, has_line_settings=True)
