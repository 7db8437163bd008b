"""Requests and their replies over an unreliable serial line. The host does all the retrying."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import serial

from hhv_codegen.errors import DeviceError
from hhv_host.serial_protocol.frames import MAX_WRITE, FrameReader, reply_body, request_frame
from hhv_host.wire.serial_ports import port_errors

BAUD = 115_200
# A bootloader may hold the board for two seconds after the port is opened.
FIRST_PATIENCE = 5.0
PATIENCE = 10.0
_SHORTEST_WAIT, _FIRST_WAIT, _LONGEST_WAIT = 0.03, 0.15, 0.6
_REMEMBERED_BYTES = 2048
# How many requests go one at a time after the first fault. Each further fault doubles it.
_FIRST_CAUTION = 4

# STK500v2's "leave programming mode". A Mega's bootloader stays for as long as bytes keep coming, unless it
# hears this. The others give up on it as nonsense, and the firmware discards it at the next frame.
LEAVE_BOOTLOADER = bytes.fromhex("1b 00 0001 0e 11 05")
MAX_FRAME = MAX_WRITE - len(LEAVE_BOOTLOADER)


class SilentDeviceError(DeviceError):
    """The port opened, but nothing on it speaks this protocol."""


class Link:
    def __init__(self, port: serial.Serial, patience: float | None = None) -> None:
        """`patience` is the seconds to wait for the first answer."""
        self._first_patience = patience or FIRST_PATIENCE
        self._port = port
        self._name = str(port.port)
        self._reader = FrameReader()
        self._sequence = 0
        self._wait = _FIRST_WAIT
        self._answered = False
        self._heard = b""
        # Frames that came in one read with the last reply.
        self._unread: list[bytes] = []
        self.retries = 0

    def exchange(self, request: bytes) -> bytes:
        """The body of the device's reply. The request may reach the device more than once."""
        return self._reply_to(self._numbered(request))

    def exchanges(self, requests: Iterable[bytes]) -> Iterator[bytes]:
        """The same for many. Each travels while the device answers the one before, which its buffer allows.

        A line or a board that cannot listen as it talks loses some, and soon gets one at a time.
        """
        sent, one_at_a_time, caution = False, 0, _FIRST_CAUTION
        for payload, following in pairwise(chain(map(self._numbered, requests), [b""])):
            overlap, retries = bool(following) and not one_at_a_time, self.retries
            if overlap:
                with port_errors(self._name):
                    for unsent in (following,) if sent else (payload, following):
                        self._write(request_frame(unsent))
            body = self._reply_to(payload, sent or overlap)
            if self.retries > retries and (sent or overlap):
                sent, one_at_a_time, caution = False, caution, 2 * caution
            else:
                sent, one_at_a_time = overlap, max(one_at_a_time - 1, 0)
            yield body

    def _numbered(self, request: bytes) -> bytes:
        self._sequence = (self._sequence + 1) % 256
        return bytes([self._sequence]) + request

    def _reply_to(self, payload: bytes, on_its_way: bool = False) -> bytes:
        frame = request_frame(payload)
        deadline = time.monotonic() + (PATIENCE if self._answered else self._first_patience)
        wait, preamble = self._wait, b""
        self._heard = b""
        with port_errors(self._name):
            while (sent := time.monotonic()) < deadline:
                if preamble or not on_its_way:
                    self._unread = []
                    self._write(preamble + frame)
                body = self._listen(payload, wait, deadline)
                if body is not None:
                    if not preamble:
                        self._learn_wait(time.monotonic() - sent)
                    self._answered = True
                    return body
                self.retries += 1
                wait, preamble = min(2 * wait, max(_LONGEST_WAIT, self._wait)), LEAVE_BOOTLOADER
        if self._answered:
            raise DeviceError(
                f"The device on {self._name} stopped answering. Check its cable and power, and try again."
            )
        raise SilentDeviceError(_diagnosis(self._name, self._heard, frame, self._port.baudrate))

    def close(self) -> None:
        self._port.close()

    def _write(self, data: bytes) -> None:
        for start in range(0, len(data), MAX_WRITE):
            self._port.write(data[start : start + MAX_WRITE])

    def _listen(self, payload: bytes, wait: float, deadline: float) -> bytes | None:
        """The reply, or None when it is time to ask again."""
        until = time.monotonic() + wait
        while True:
            # The clock is read first, so that a host that was kept waiting still looks once more.
            late = time.monotonic() > min(until, deadline)
            data = b"" if self._unread else self._port.read(self._port.in_waiting or 1)
            self._heard = (self._heard + data)[-_REMEMBERED_BYTES:]
            frames, self._unread = self._unread + self._reader.feed(data), []
            for count, frame in enumerate(frames, 1):
                if (body := reply_body(frame, payload)) is not None:
                    self._unread = frames[count:]
                    return body
            # A rejection, or this reply damaged. A late reply to an earlier request is no reason to repeat.
            if self._answered and any(frame[:1] in (b"", payload[:1]) for frame in frames):
                return None
            if data and self._reader.in_frame and time.monotonic() < deadline:
                until = max(until, time.monotonic() + _SHORTEST_WAIT)
            elif late:
                return None

    def _learn_wait(self, round_trip: float) -> None:
        self._wait += (max(4 * round_trip, _SHORTEST_WAIT) - self._wait) / 8


def _diagnosis(port: str, heard: bytes, sent: bytes, baud: int) -> str:
    """Why there was no answer, judging by what did come."""
    flash = "Load the firmware with `hhv flash`."
    lines = [line.strip() for line in heard.decode("ascii", "replace").splitlines() if line.strip()]
    readable = [line for line in lines if len(line) > 3 and line.isascii() and line.isprintable()]
    if not heard:
        return (
            f"Nothing answers on {port} at {baud} baud. Check that this is the board's port and baud rate; "
            "a new board needs `hhv flash` first."
        )
    if sent in heard:
        return f"{port} only echoes what it is sent, so it is looped back or runs other firmware. {flash}"
    if b"hhvkit ready" in heard:
        return f"The device on {port} starts but never answers. Check its power and the wire to its RX pin."
    if b"waiting for download" in heard:
        return (
            f"The ESP32 on {port} is in its bootloader. Release its BOOT button and press its reset button."
        )
    if 2 * sum(map(len, readable)) > sum(map(len, lines)):
        return f"The board on {port} runs other firmware, which says {max(readable, key=len)[:60]!r}. {flash}"
    return (
        f"{port} sends only noise at {baud} baud, so the baud rate is probably wrong. "
        f"hhvkit's serial firmware uses {BAUD}: check --baud, or load it with `hhv flash`."
    )
