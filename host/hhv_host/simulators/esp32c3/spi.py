"""The controller through which the chip talks to its flash."""

import struct

from hhv_host.simulators.esp32c3.nor_flash import SECTOR, SIZE, NorFlash
from hhv_host.simulators.esp32c3.registers import Registers

_USER_COMMAND = 1 << 18
_READ_STATUS, _WRITE = 0x05, 0x02
# The flash's command for each bit of the controller's command register.
_BUILT_IN = {
    31: 0x03,
    30: 0x06,
    29: 0x04,
    28: 0x9F,
    27: 0x05,
    26: 0x01,
    25: 0x02,
    24: 0x20,
    23: 0xD8,
    22: 0xC7,
}
_READS = (0x03, 0x0B, 0x3B, 0xBB, 0x6B, 0xEB)
_ERASES = {0x20: SECTOR, 0x52: 0x8000, 0xD8: 0x10000, 0xC7: SIZE, 0x60: SIZE}
# Its maker and size, and the second status byte.
_FIXED_REPLIES = {0x9F: b"\xc8\x40\x16", 0x35: b"\x02"}
_BUFFER_BYTES = 64


def run_command(registers: Registers, base: int, bits: int, flash: NorFlash, now: float) -> None:
    buffer = range(base + 0x58, base + 0x58 + _BUFFER_BYTES, 4)
    address, size = registers[base + 4] % SIZE, registers[base + 4] >> 24
    command = _BUILT_IN.get(bits.bit_length() - 1, 0)
    if bits & _USER_COMMAND:
        command, size = registers[base + 0x20] & 0xFF, (registers[base + 0x24] + 1) // 8
    busy, reply = flash.busy_until(now) > now, None
    if command == _READ_STATUS:
        registers[base + 0x2C] = flash.write_enabled << 1 | busy
        reply = bytes([registers[base + 0x2C]])
    elif busy:
        reply = b"\xff" * _BUFFER_BYTES if command in _READS else None
    elif command in _READS:
        reply = bytes(flash.memory[address : address + _BUFFER_BYTES])
    elif command in (
        0x06,
        0x04,
        0x01,
        0x31,
    ):  # writing its status changes nothing here, but uses up the leave
        flash.write_enabled = command == 0x06
    elif command == _WRITE:
        flash.write(now, address, struct.pack("<16I", *(registers[word] for word in buffer))[:size])
    elif command in _ERASES:
        flash.erase(now, address, _ERASES[command])
    else:
        reply = _FIXED_REPLIES.get(command, b"")
    if reply is not None:
        registers.update(zip(buffer, struct.unpack("<16I", reply.ljust(_BUFFER_BYTES, b"\0")), strict=True))
