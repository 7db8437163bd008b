"""The ROM's download protocol, as far as esptool uses it without its stub."""

import hashlib
import struct
import zlib
from typing import NoReturn

from hhv_host.simulators.esp32c3 import registers as r
from hhv_host.simulators.esp32c3.nor_flash import SECTOR, SIZE
from hhv_host.simulators.esp32c3.peripherals import Peripherals
from hhv_host.simulators.esp32c3.rom_stand_in import CHIP_ID, RomStandIn, checksum
from hhv_host.simulators.esp32c3.serial_ports import Uart, UsbSerial

_BEGIN, _DATA, _END, _SYNC, _WRITE_REGISTER, _READ_REGISTER, _SET_FLASH = (
    0x02,
    0x03,
    0x04,
    0x08,
    0x09,
    0x0A,
    0x0B,
)
_ATTACH, _READ, _SET_BAUD, _BEGIN_PACKED, _DATA_PACKED, _END_PACKED, _MD5, _SECURITY = range(0x0D, 0x15)
_INVALID, _FAILED, _BAD_CHECKSUM, _BAD_DEFLATE = 0x05, 0x06, 0x07, 0x0B
_SYNC_REPLIES, _SYNC_VALUE = 8, 0x20120707
_READ_BYTES = 64
_EDGE = 0xC0


class _Refused(Exception):
    """Its argument is the ROM's code for the reason."""


class Download:
    def __init__(self, peripherals: Peripherals, rom: RomStandIn) -> None:
        self._peripherals, self._board, self._rom = peripherals, peripherals.board, rom
        self._attached = False
        self._flash_bytes = 2 << 20
        # The write that is under way.
        self._address = self._next_block = self._blocks = 0
        self._unpacker = zlib.decompressobj()

    def serve(self) -> NoReturn:
        board = self._board
        self._rom.say("waiting for download")
        packets = {port: bytearray() for port in (board.uarts[0], board.usb)}
        while True:
            board.idle()
            for port, packet in packets.items():
                while port.received:
                    if (byte := port.received.popleft()) != _EDGE:
                        packet.append(byte)
                    elif packet:
                        self._answer(
                            port, bytes(packet).replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
                        )
                        packet.clear()

    def _answer(self, port: Uart | UsbSerial, packet: bytes) -> None:
        if len(packet) < 8 or packet[0] != 0:
            return
        command, size, check = struct.unpack_from("<xBHI", packet)
        body, value, data, status = packet[8:], 0, b"", bytes(4)
        try:
            if size != len(body):
                raise _Refused(_INVALID)
            value, data = self._obey(command, body, check)
        except (_Refused, struct.error) as error:
            status = bytes([1, error.args[0] if isinstance(error, _Refused) else _INVALID, 0, 0])
        reply = struct.pack("<BBHI", 1, command, len(data) + len(status), value) + data + status
        framed = b"\xc0" + reply.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"
        for _ in range(_SYNC_REPLIES if command == _SYNC else 1):
            self._send(port, framed)
        if command == _SET_BAUD and not status[0] and isinstance(port, Uart):
            port.set_baud(max(struct.unpack_from("<I", body)[0], 9600))

    def _send(self, port: Uart | UsbSerial, data: bytes) -> None:
        if isinstance(port, UsbSerial):
            port.terminal.write(data)
            return
        for byte in data:
            port.send(self._board.now, byte)
        while port.unsent():
            self._board.spend(port.unsent() * port.line().seconds_a_byte)
            self._board.move_bytes()

    def _obey(self, command: int, body: bytes, check: int) -> tuple[int, bytes]:
        """The reply's value and data."""
        if command == _SYNC:
            return _SYNC_VALUE, b""
        if command == _SECURITY:
            return 0, struct.pack("<12xII", CHIP_ID, 3)
        if command == _READ_REGISTER:
            [address] = struct.unpack("<I", body)
            return self._peripherals.read(address) if address in r.PERIPHERALS else 0, b""
        if command in (_MD5, _READ):
            address, size = struct.unpack_from("<II", body)
            self._require_flash(address, size)
            data = bytes(self._board.flash.memory[address : address + size])
            if command == _READ:
                return 0, data[:_READ_BYTES].ljust(_READ_BYTES, b"\0")
            return 0, hashlib.md5(data, usedforsecurity=False).hexdigest().encode()
        if command == _WRITE_REGISTER:
            for address, value, mask, _ in struct.iter_unpack("<4I", body):
                self._peripherals.write(address, self._peripherals.registers[address] & ~mask | value & mask)
        elif command == _ATTACH:
            self._attached = True
        elif command == _SET_FLASH:
            self._flash_bytes = min(struct.unpack("<6I", body)[1], SIZE)
        elif command in (_BEGIN, _BEGIN_PACKED):
            self._begin(body)
        elif command in (_DATA, _DATA_PACKED):
            self._write_block(body, check, packed=command == _DATA_PACKED)
        elif command == _SET_BAUD:
            struct.unpack("<II", body)
        elif command not in (_END, _END_PACKED):  # the stub would call ROM functions that have no stand-in
            raise _Refused(_INVALID)
        return 0, b""

    def _require_flash(self, address: int, size: int) -> None:
        if not self._attached or address + size > self._flash_bytes:
            raise _Refused(_FAILED)

    def _begin(self, body: bytes) -> None:
        size, blocks, _, address, _ = struct.unpack("<5I", body)
        self._require_flash(address, size)
        self._address, self._next_block, self._blocks, self._unpacker = (
            address,
            0,
            blocks,
            zlib.decompressobj(),
        )
        for sector in range(address & -SECTOR, address + size, SECTOR):
            self._rom.erase(sector)

    def _write_block(self, body: bytes, check: int, packed: bool) -> None:
        size, number = struct.unpack_from("<II", body)
        data = body[16:]
        if size != len(data) or number != self._next_block or number >= self._blocks:
            raise _Refused(_INVALID)
        if checksum(data) != check:
            raise _Refused(_BAD_CHECKSUM)
        try:
            data = self._unpacker.decompress(data) if packed else data
        except zlib.error:
            raise _Refused(_BAD_DEFLATE) from None
        self._require_flash(self._address, len(data))
        self._rom.write(self._address, data)
        self._address, self._next_block = self._address + len(data), number + 1
