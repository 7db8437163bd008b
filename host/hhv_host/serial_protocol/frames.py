"""The serial protocol's frames, as bytes (docs/protocol.md)."""

import re
import zlib

START, END, ESCAPE, FLIP = b"\xc0", b"\xc1", b"\xfd", 0x40
CRC_BYTES = 4
# An AVR's receive buffer holds 63 bytes, and a write of exactly 64 stalls native USB.
MAX_WRITE = 63
_LONGEST_REPLY = 1 << 16

# Besides the framing bytes, those that would mean something to the bootloader of a board that has just been
# reset. To Optiboot "d" means "erase a page" and a space ends a command; ESC and "!" hold a Mega's attention.
_TO_ESCAPE = re.compile(rb"[\xc0\xc1\xfdd \x1b!]")
_ESCAPED = re.compile(rb"\xfd(.)", re.DOTALL)


def request_frame(payload: bytes) -> bytes:
    checked = payload + zlib.crc32(payload).to_bytes(CRC_BYTES, "little")
    return START + _TO_ESCAPE.sub(lambda match: ESCAPE + bytes([match[0][0] ^ FLIP]), checked) + END


def reply_body(frame: bytes, request: bytes) -> bytes | None:
    """What follows the sequence number, if `frame` is whole and answers this very request."""
    payload, check = frame[:-CRC_BYTES], frame[-CRC_BYTES:]
    if payload and zlib.crc32(request + payload) == int.from_bytes(check, "little"):
        return payload[1:]
    return None


class FrameReader:
    """Picks frames out of a stream that may also hold greetings, boot logs and noise."""

    def __init__(self) -> None:
        self._unfinished = b""

    @property
    def in_frame(self) -> bool:
        return bool(self._unfinished)

    def feed(self, data: bytes) -> list[bytes]:
        """The frames that `data` completes, unescaped but unchecked."""
        *pieces, rest = (self._unfinished + data).split(END)
        start = rest.rfind(START)
        self._unfinished = rest[start:] if start >= 0 and len(rest) < _LONGEST_REPLY else b""
        frames = (piece.rpartition(START)[2] for piece in pieces if START in piece)
        return [_ESCAPED.sub(lambda match: bytes([match[1][0] ^ FLIP]), frame) for frame in frames]
