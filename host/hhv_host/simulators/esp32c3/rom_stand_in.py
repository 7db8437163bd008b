"""What the firmware asks of the chip's ROM: to load its image, and a few functions."""

import functools
import hashlib
import operator
import struct
from typing import Protocol

from hhv_host.simulators.esp32c3 import registers as r
from hhv_host.simulators.esp32c3.board import Board
from hhv_host.simulators.esp32c3.nor_flash import PAGE, SECTOR

DATA_RAM, CODE_RAM = 0x3FC80000, 0x40380000
_LOADS_BELOW = 0x3FCDC710
# The ROM takes the flash for this size, whatever the image's header says.
_REACH = 2 << 20
_HEADER = struct.Struct("<BBxxI4xH9xB")
_MAGIC, CHIP_ID, CHECKSUM_SEED = 0xE9, 5, 0xEF
_BAUD = 115_200
_READ_SECONDS_A_BYTE = 1e-6
_DELAY, _ERASE, _WRITE, _READ, _UNLOCK, _SET_MHZ = (
    0x40000000 + at for at in (0x50, 0x128, 0x12C, 0x130, 0x140, 0x588)
)


class Memory(Protocol):
    def read(self, address: int, size: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...


class BadImage(Exception):
    pass


def checksum(data: bytes, seed: int = CHECKSUM_SEED) -> int:
    return functools.reduce(operator.xor, data, seed)


class RomStandIn:
    def __init__(self, board: Board) -> None:
        self._board = board
        # What the ROM believes, and times its delays by.
        self._mhz = 20
        board.uarts[0].set_baud(_BAUD)

    def say(self, text: str) -> None:
        board, uart = self._board, self._board.uarts[0]
        while uart.unsent():
            board.spend(uart.line().seconds_a_byte * uart.unsent())
            board.move_bytes()
        for byte in f"{text}\r\n".encode():
            uart.send(board.now, byte)

    def greet(self) -> None:
        reset = self._board.reset
        self.say(
            f"ESP-ROM:esp32c3-stand-in\r\nrst:{reset.cause:#x},boot:{'0x4' if reset.download else '0xc'}"
        )
        self._wait_for_flash()

    def load(self, memory: Memory) -> int:
        """Copy the image to RAM, and return where it starts."""
        flash = self._board.flash.memory
        magic, segments, entry, chip, has_digest = _HEADER.unpack_from(flash)
        if (magic, chip) != (_MAGIC, CHIP_ID):
            raise BadImage(f"invalid header: 0x{flash[3::-1].hex()}")
        at, check = _HEADER.size, CHECKSUM_SEED
        for _ in range(segments):
            address, size = struct.unpack_from("<II", flash, at)
            start = address - CODE_RAM + DATA_RAM if address >= CODE_RAM else address
            if not DATA_RAM <= start <= _LOADS_BELOW - size or at + size > _REACH:
                raise BadImage(f"cannot load {size:#x} bytes at {address:#x}")
            data = bytes(flash[at + 8 : at + 8 + size])
            memory.write(start, data)
            at, check = at + 8 + size, checksum(data, check)
        end = (at | 15) + 1
        self._board.spend(end * _READ_SECONDS_A_BYTE)
        if flash[end - 1] != check or (
            has_digest and hashlib.sha256(flash[:end]).digest() != flash[end : end + 32]
        ):
            raise BadImage("checksum failure")
        self.say(f"entry {entry:#x}")
        return int(entry)

    def call(self, address: int, memory: Memory, first: int, second: int, third: int) -> int | None:
        """The function's result, or None where the stand-in has no function."""
        board = self._board
        if address == _DELAY:
            board.spend(first * self._mhz / r.cpu_hz(board.registers))
        elif address == _SET_MHZ:
            self._mhz = first
        elif address == _ERASE:
            if first >= _REACH // SECTOR:
                return 1
            self.erase(first * SECTOR)
        elif address in (_WRITE, _READ):
            if (first | second | third) % 4 or first + third > _REACH:
                return 1
            self._wait_for_flash()
            if address == _WRITE:
                self.write(first, memory.read(second, third))
            else:
                memory.write(second, bytes(board.flash.memory[first : first + third]))
                board.spend(third * _READ_SECONDS_A_BYTE)
        elif address != _UNLOCK:
            return None
        return 0

    def erase(self, address: int) -> None:
        self._enable_write()
        self._board.flash.erase(self._board.now, address, SECTOR)
        self._wait_for_flash()

    def write(self, address: int, data: bytes) -> None:
        while data:
            size = PAGE - address % PAGE
            self._enable_write()
            self._board.flash.write(self._board.now, address, data[:size])
            address, data = address + size, data[size:]
        self._wait_for_flash()

    def _enable_write(self) -> None:
        self._wait_for_flash()
        self._board.flash.write_enabled = True

    def _wait_for_flash(self) -> None:
        board = self._board
        while (end := board.flash.busy_until(board.now)) > board.now:
            board.spend(end - board.now + 1e-9)
