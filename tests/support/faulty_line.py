"""A bad serial line, for the tests and the benchmark of the link."""

import random
from collections.abc import Callable
from typing import Any
from unittest import mock

import serial

from hhv_host import Device


class FaultyLine:
    """A serial port that drops or corrupts bytes both ways, and resets the board in the middle of requests."""

    def __init__(
        self, port: serial.Serial, rate: float, reset: Callable[[], object], reset_every: int
    ) -> None:
        self._port, self._rate, self._reset, self._reset_every = port, rate, reset, reset_every
        self._random = random.Random(0)
        self.writes = self.faults = self.resets = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._port, name)

    def read(self, size: int) -> bytes:
        return self._damage(self._port.read(size))

    def write(self, data: bytes) -> None:
        data = self._damage(data)
        self.writes += 1
        if self.writes % self._reset_every == 0:
            cut = self._random.randint(0, len(data))
            self._port.write(data[:cut])
            self._reset()
            self.resets += 1
            data = data[cut:]
        self._port.write(data)

    def _damage(self, data: bytes) -> bytes:
        damaged = bytearray()
        for byte in data:
            if self._random.random() >= self._rate:
                damaged.append(byte)
                continue
            self.faults += 1
            if self._random.random() < 0.5:
                damaged.append(byte ^ self._random.randint(1, 255))
        return bytes(damaged)


def device_on(line: Any) -> Device:
    """A `Device` that talks through this stand-in for its serial port."""
    with mock.patch("hhv_host.serial_protocol.device.open_port", return_value=line):
        return Device(line.port)
