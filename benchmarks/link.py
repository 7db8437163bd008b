"""Vectors a second over the serial protocol, on a virtual Uno that runs in real time at 115200 baud.

python -m benchmarks.link             a clean line
python -m benchmarks.link --faults    one byte in 500 dropped or corrupted; a reset every 1,000 frames
"""

import random
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import click
import serial

import hhv_trainer
from hhv_host import Device
from hhv_host.build import build_firmware
from hhv_host.verification.compare import verify_device
from hhv_host.virtual import start_board
from hhv_host.wire.serial_ports import open_port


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


@click.command(help=__doc__)
@click.option("--model", "name", default="coal")
@click.option("--vectors", type=int, help="Default: 2,000, or 10,000 with --faults.")
@click.option("--faults", is_flag=True)
def main(name: str, vectors: int | None, faults: bool) -> None:
    model = hhv_trainer.load(name)
    firmware = build_firmware({name: model}, "uno")
    added = firmware.flash_bytes - firmware.compiled[0].flash_bytes
    print(f"{name} on an Uno: {firmware.flash_bytes:,} B of flash, of which the application adds {added:,}")
    print(f"static RAM: {firmware.ram_bytes} B")
    with start_board("uno", firmware) as board:
        port = open_port(board.port, 115_200)
        line = FaultyLine(port, 1 / 500, lambda: board.ask("reset"), 1000)
        with device_on(line if faults else port) as device:
            start = time.perf_counter()
            record = verify_device(device, model, vectors=vectors or (10_000 if faults else 2000)).record
            seconds = time.perf_counter() - start
    print(f"{record['rows']:,} vectors in {seconds:.1f} s: {record['rows'] / seconds:.0f} a second")
    print(f"{record['mismatches']} mismatches; {line.faults:,} faults, {line.resets} resets, ", end="")
    print(f"{device.link.retries:,} retries")
    raise SystemExit(not record["passed"])


if __name__ == "__main__":
    main()
