"""A serial line to the host: its pseudo-terminal, and what one end hears when the other's settings differ."""

import contextlib
import os
import re
import select
import termios
import tty
from typing import Literal, NamedTuple

Parity = Literal["N", "E", "O"]
_BAUDS = {getattr(termios, name): int(name[1:]) for name in dir(termios) if re.fullmatch(r"B[1-9]\d*", name)}
# A rate that has no name is none that the chip uses.
_ODD_BAUD = 31_250


class Line(NamedTuple):
    baud: float
    parity: Parity
    stop_bits: int = 1
    data_bits: int = 8

    @property
    def seconds_a_byte(self) -> float:
        return (1 + self.data_bits + (self.parity != "N") + self.stop_bits) / self.baud

    def levels(self, byte: int) -> list[int]:
        bits = [byte >> place & 1 for place in range(self.data_bits)]
        parity = [] if self.parity == "N" else [(sum(bits) + (self.parity == "O")) % 2]
        return [0, *bits, *parity, *[1] * self.stop_bits]


def heard(data: bytes, sender: Line, receiver: Line) -> list[tuple[int, bool]]:
    """Each byte that the receiver makes of the sender's levels, and whether its parity and stop bit are right."""
    step = sender.baud / receiver.baud
    if abs(step - 1) < 0.03 and (sender.parity, sender.data_bits) == (receiver.parity, receiver.data_bits):
        return [(byte, True) for byte in data]
    levels = [level for byte in data for level in sender.levels(byte)]
    sampled = 2 + receiver.data_bits + (receiver.parity != "N")
    found, edge = [], 0
    while edge < len(levels):
        if levels[edge] or (edge and not levels[edge - 1]):
            edge += 1
            continue
        places = [int(edge + (bit + 0.5) * step) for bit in range(sampled)]
        samples = [levels[place] if place < len(levels) else 1 for place in places]
        byte = sum(level << bit for bit, level in enumerate(samples[1 : 1 + receiver.data_bits]))
        found.append((byte, samples == receiver.levels(byte)[:sampled]))
        edge = places[-1] + 1
    return found


class Terminal:
    def __init__(self) -> None:
        self.descriptor, other_end = os.openpty()
        self.name = os.ttyname(other_end)
        tty.setraw(other_end)
        settings = termios.tcgetattr(other_end)
        settings[tty.ISPEED] = settings[tty.OSPEED] = termios.B115200
        termios.tcsetattr(other_end, termios.TCSANOW, settings)
        os.close(other_end)
        os.set_blocking(self.descriptor, False)
        self._hang_up = select.poll()
        self._hang_up.register(self.descriptor, 0)

    def is_open(self) -> bool:
        return not self._hang_up.poll(0)

    def read(self) -> bytes:
        try:
            return os.read(self.descriptor, 4096)
        except OSError:  # nothing has come, or nobody has it open
            return b""

    def write(self, data: bytes) -> None:
        """As on a wire, what nobody takes is lost."""
        if self.is_open():
            with contextlib.suppress(OSError):
                os.write(self.descriptor, data)

    def host_line(self, chip: Line) -> Line:
        """A pseudo-terminal forgets that parity is on. It shows odd parity, and that a host checks for even."""
        settings = termios.tcgetattr(self.descriptor)
        inputs, control = settings[tty.IFLAG], settings[tty.CFLAG]
        parity = "O" if control & termios.PARODD else "E" if inputs & termios.INPCK else chip.parity
        return Line(_BAUDS.get(settings[tty.OSPEED], _ODD_BAUD), parity, 2 if control & termios.CSTOPB else 1)
