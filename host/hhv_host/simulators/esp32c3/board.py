"""What outlasts a reset: time, the flash, the parts, the pseudo-terminals and the control channel.

reset, power             pull the reset pin, or switch off and on
wait MS                  answer once the chip has run for that long
speed FACTOR             run that many times as fast as the wall clock, if the host can
cycles                   the time since the start, in cycles of 40 MHz
bus, usb                 the pseudo-terminal of the RS-485 bus, or of the chip's own USB port
rom FILE                 run this copy of the chip's ROM in place of the stand-in
eeprom FILE              load the store's sectors from FILE if it exists, and keep them there
writes                   the flash's writes and erases since the last call, as ADDRESS:write or ADDRESS:erase
cut N                    lose power for a moment, half-way through the Nth write or erase from now
lost                     how many bytes have met a full receive FIFO since the last reset
hang                     send the firmware into an endless loop
press KEY, release KEY, scanning, screen, overruns     as in sim/handheld_parts.c
"""

import math
import os
import select
import sys
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from hhv_host.simulators.esp32c3 import registers as r
from hhv_host.simulators.esp32c3.meter_parts import KEYS, Display
from hhv_host.simulators.esp32c3.nor_flash import LONGEST_ERASE_SECONDS, USUAL_ERASE_SECONDS, NorFlash
from hhv_host.simulators.esp32c3.serial_line import Terminal
from hhv_host.simulators.esp32c3.serial_ports import BRIDGE, BUS, NEVER, Uart, UsbSerial
from hhv_host.simulators.esp32c3.watchdogs import Watchdogs

ROM_BYTES = 0x60000
# The chip gives this cause for its reset pin too.
POWER_ON = 1
# How esptool's first packet begins.
_SYNC = bytes.fromhex("c0 0008 2400 00000000 07071220")
_LOOK_EVERY_SECONDS = 1e-3
_LONGEST_NAP_SECONDS = 0.02
# On a busy machine the chip falls behind. It gives up that time, so that it does not time out on the host.
_LONGEST_LAG_SECONDS = 0.02
# A program that only polls is left to sleep in steps, which are short for a while after anything has happened.
_ALERT_SECONDS, _STEP_AFTER_BYTE, _STEP_AFTER_COMMAND = 0.05, 0.3e-3, 1e-3


class Reset(Exception):
    """Ends whatever the chip was doing."""

    def __init__(self, cause: int = POWER_ON, download: bool = False) -> None:
        self.cause, self.download = cause, download


class Board:
    def __init__(self, image: bytes, has_meter: bool, commands: Sequence[str]) -> None:
        self.now = 0.0
        self.flash = NorFlash(image)
        self.rom: bytes | None = None
        self.display = Display(self.now) if has_meter else None
        self.closed_keys: set[str] = set()
        self.terminals = {name: Terminal() for name in ("bridge", "bus", "usb")}
        self._commands, self._unfinished_line = deque(commands), b""
        self._speed, self._wall_origin = 1.0, time.monotonic()
        self._next_look = self._last_byte = self._last_command = 0.0
        self._wait_until = NEVER
        self._uploader: Terminal | None = None
        self.restart(Reset())

    def restart(self, reset: Reset) -> None:
        self.reset, self.registers = reset, r.after_reset()
        self.uarts = (
            Uart(BRIDGE, self.terminals["bridge"], self.registers),
            Uart(BUS, self.terminals["bus"], self.registers),
        )
        self.usb = UsbSerial(self.terminals["usb"])
        self.watchdogs = Watchdogs(self.registers, self.now, boots_from_flash=not reset.download)
        # esptool allows for a usual flash chip. The firmware must allow for the slowest.
        self.flash.erase_seconds = USUAL_ERASE_SECONDS if reset.download else LONGEST_ERASE_SECONDS
        self.key_reads, self.hung = 0, False
        if not reset.download:
            self._uploader = None

    def spend(self, seconds: float) -> None:
        """Let time pass while the chip is at work."""
        end = self.now + seconds
        while end >= self._next_look or end >= self.flash.cut_time:
            self._look(end)
            if self.now >= end:
                return
        self.now = end

    def idle(self, longest: float = NEVER) -> None:
        """Let time pass until something may have changed for a program that polls."""
        if self.usb.received or any(uart.received for uart in self.uarts):
            return
        step = _LONGEST_NAP_SECONDS
        if self.now < self._last_byte + _ALERT_SECONDS:
            step = _STEP_AFTER_BYTE
        elif self.now < self._last_command + _ALERT_SECONDS:
            step = _STEP_AFTER_COMMAND
        event = min(uart.next_event() for uart in self.uarts)
        if event < NEVER:
            self._last_byte = self.now
        end = max(self.now, min(self.now + min(step, longest), event))
        if end < min(self._next_look, self.flash.cut_time):
            self.now = end
        else:
            self._look(end)
        self.move_bytes()

    def move_bytes(self) -> None:
        for uart in self.uarts:
            uart.run_until(self.now)

    def obey_commands(self) -> None:
        while self._commands and self._wait_until == NEVER:
            self._last_command = self.now
            name, _, argument = self._commands.popleft().partition(" ")
            try:
                answer = self._obey(name, argument)
            except (ValueError, OSError) as error:
                answer = f"error: {error}"
            except Reset:
                print("ok", flush=True)
                raise
            if answer is not None:
                print(answer, flush=True)

    def _look(self, end: float) -> None:
        """Sleep until the wall clock reaches `end`, or until the host does something."""
        end = max(self.now, min(end, self._wait_until, self.flash.cut_time))
        end = min(end, self.now + _LONGEST_NAP_SECONDS)
        if (lag := self._wall_time() - end - _LONGEST_LAG_SECONDS) > 0:
            self._wall_origin += lag / self._speed
        ports = [port for port in (*self.uarts, self.usb) if port.terminal.is_open()]
        sources = [sys.stdin.fileno(), *(port.terminal.descriptor for port in ports)]
        ready = select.select(sources, [], [], max(0, end - self._wall_time()) / self._speed)[0]
        self.now = min(end, max(self.now, self._wall_time())) if ready else end
        self._next_look = self.now + _LOOK_EVERY_SECONDS
        self.move_bytes()
        if self.now >= self.flash.cut_time:
            raise self._power_cycle()
        self.flash.busy_until(self.now)
        if cause := self.watchdogs.biting(self.now):
            raise Reset(cause)
        if self.now >= self._wait_until:
            self._wait_until = NEVER
            print("ok", flush=True)
        if sys.stdin.fileno() in ready:
            self._read_commands()
        self.obey_commands()
        self._listen()

    def _listen(self) -> None:
        """A pseudo-terminal has no DTR or RTS. What esptool does with them is done at its first word and its close."""
        if self._uploader and not self._uploader.is_open():
            raise Reset
        for port in (*self.uarts, self.usb):
            if data := port.terminal.read():
                self._last_byte = self.now
                if data.startswith(_SYNC) and not self.reset.download and port is not self.uarts[1]:
                    self._uploader = port.terminal
                    raise Reset(download=True)
                port.hear(max(self.now, min(self._wall_time(), self.now + _LONGEST_LAG_SECONDS)), data)

    def _wall_time(self) -> float:
        return (time.monotonic() - self._wall_origin) * self._speed

    def _read_commands(self) -> None:
        if not (data := os.read(sys.stdin.fileno(), 4096)):
            self.flash.busy_until(NEVER)
            os._exit(0)  # this may be inside the emulator, which would swallow an exception
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        self._commands.extend(os.fsdecode(line) for line in lines)

    def _power_cycle(self) -> Reset:
        self.flash.lose_power(self.now)
        self.display = self.display and Display(self.now)
        return Reset()

    def _obey(self, name: str, argument: str) -> str | None:
        match name:
            case "reset":
                raise Reset
            case "power":
                raise self._power_cycle()
            case "wait":
                self._wait_until = self.now + _number(argument, lowest=0) / 1000
                return None
            case "speed":
                self._speed = _number(argument, lowest=1e-3)
                self._wall_origin = time.monotonic() - self.now / self._speed
            case "cycles":
                return str(int(self.now * r.CRYSTAL_HZ))
            case "bus" | "usb":
                return self.terminals[name].name
            case "rom":
                self.rom = _read_rom(Path(argument))
                raise Reset
            case "eeprom":
                self.flash.keep_store_in(Path(argument))
            case "writes":
                history, self.flash.history = self.flash.history, []
                return " ".join(history)
            case "cut":
                self.flash.cut_after = int(_number(argument, lowest=1)) - 1
            case "lost":
                return str(sum(uart.lost for uart in self.uarts))
            case "hang":
                self.hung = True
            case "press" if self.display and argument in list(KEYS):
                self.closed_keys.add(argument)
            case "release" if self.display and argument in list(KEYS):
                self.closed_keys.discard(argument)
            case "scanning" if self.display:
                return str(int(self.key_reads > len(KEYS)))
            case "screen" if self.display:
                return self.display.screen().hex()
            case "overruns" if self.display:
                return str(self.display.overruns)
            case _:
                raise ValueError(f"no command '{name}'")
        return "ok"


def _number(text: str, lowest: float) -> float:
    if not lowest <= (number := float(text)) < math.inf:
        raise ValueError(f"it needs a number from {lowest:g} up")
    return number


def _read_rom(file: Path) -> bytes:
    if not file.is_file() or not 0 < file.stat().st_size <= ROM_BYTES:
        raise ValueError(f"{file} is not a file of the ROM's bytes, of which there are {ROM_BYTES:,}")
    if (content := file.read_bytes()).startswith(b"\x7fELF"):
        raise ValueError(f"{file} is an ELF file, and it needs the ROM's plain bytes")
    return content.ljust(ROM_BYTES, b"\0")
