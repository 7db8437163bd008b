"""A Modbus RTU master: one request, and the one reply that fits it."""

import struct
import time

from serial import Serial

from hhv_codegen.errors import DeviceError
from hhv_host.wire.serial_ports import port_errors

_READ_HOLDING = 3
_READ_INPUT = 4
_WRITE_MANY = 16
_EXCEPTION_FLAG = 0x80
_EXCEPTIONS = {1: "illegal function", 2: "illegal address", 3: "illegal value", 4: "device failure"}
_BITS_PER_CHARACTER = 11
_TURNAROUND_SECONDS = 0.5


class NoReplyError(DeviceError):
    """Nothing came back that fits the request."""


class RefusedError(DeviceError):
    """The server answered with an exception."""


def with_crc(message: bytes) -> bytes:
    crc = 0xFFFF
    for byte in message:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return message + crc.to_bytes(2, "little")


def _find_frame(heard: bytes, head: bytes, size: int) -> bytes | None:
    """Searching passes over an adapter's echo, line noise and late replies to earlier requests."""
    start = -1
    while (start := heard.find(head, start + 1)) >= 0:
        frame = heard[start : start + size]
        if len(frame) == size and with_crc(frame[:-2]) == frame:
            return frame
    return None


class Master:
    def __init__(self, port: Serial, unit: int) -> None:
        self.port = port
        self.unit = unit
        self._character_seconds = _BITS_PER_CHARACTER / port.baudrate

    def read(self, first: int, count: int, starting_with: bytes = b"") -> bytes:
        """Input registers. A reply names no address, so `starting_with` tells it from others of its size."""
        return self._read(_READ_INPUT, first, count, starting_with)

    def read_holding(self, first: int, count: int) -> bytes:
        return self._read(_READ_HOLDING, first, count, b"")

    def _read(self, function: int, first: int, count: int, starting_with: bytes) -> bytes:
        request = struct.pack(">BHH", function, first, count)
        head = bytes([function, 2 * count]) + starting_with
        return self._exchange(request, head, 5 + 2 * count)[3:-2]

    def write(self, first: int, data: bytes) -> None:
        head = struct.pack(">BHH", _WRITE_MANY, first, len(data) // 2)
        self._exchange(head + bytes([len(data)]) + data, head, 8)

    def _exchange(self, request: bytes, reply_head: bytes, reply_size: int) -> bytes:
        unit = bytes([self.unit])
        frame = with_crc(unit + request)
        time.sleep(max(3.5 * self._character_seconds, 0.00175))
        wire_seconds = (len(frame) + reply_size) * self._character_seconds
        heard = b""
        with port_errors(self.port.name or ""):
            self.port.reset_input_buffer()
            self.port.write(frame)
            deadline = time.monotonic() + wire_seconds + _TURNAROUND_SECONDS
            while time.monotonic() < deadline:
                heard += self.port.read(max(1, self.port.in_waiting))
                if reply := _find_frame(heard, unit + reply_head, reply_size):
                    return reply
                if refusal := _find_frame(heard, unit + bytes([request[0] | _EXCEPTION_FLAG]), 5):
                    code = refusal[2]
                    raise RefusedError(
                        f"Modbus unit {self.unit} on {self.port.name} refused a request "
                        f"with exception {code:02d} ({_EXCEPTIONS.get(code, 'not one of ours')})."
                    )
        raise NoReplyError(f"Modbus unit {self.unit} on {self.port.name} did not answer.")
