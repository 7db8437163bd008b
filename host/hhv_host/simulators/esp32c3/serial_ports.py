"""The chip's two UARTs and its USB serial port, each wired to a pseudo-terminal."""

from collections import deque
from dataclasses import dataclass

from hhv_host.simulators.esp32c3 import registers as r
from hhv_host.simulators.esp32c3.pins import Pins
from hhv_host.simulators.esp32c3.serial_line import Line, Parity, Terminal, heard

FIFO_BYTES = 128
_USB_PACKET_BYTES = 64
_PARITIES: tuple[Parity, ...] = ("N", "N", "E", "O")
_MEMORY_CLOCK = 1 << 24
_CLOCK_BITS, _CLOCK_RUNS = 0x03C00000, 0x03400000
_RECEIVE_FIFO_RESET, _DROP_BAD_BYTES = 1 << 17, 1 << 26
NEVER = float("inf")


@dataclass(frozen=True)
class Wiring:
    base: int
    # Its bit in the registers of clocks and resets, and its number in the matrix.
    module: int
    signal: int
    receive_pin: int
    transmit_pin: int
    # Of an RS-485 transceiver, which sends only while this is high and hears only while it is not.
    enable_pin: int | None = None


BRIDGE = Wiring(r.UART0, 1 << 2, 6, 20, 21)
BUS = Wiring(r.UART1, 1 << 5, 9, 6, 7, enable_pin=5)


class Uart:
    def __init__(self, wiring: Wiring, terminal: Terminal, registers: r.Registers) -> None:
        self.wiring, self.terminal, self._registers, self._pins = wiring, terminal, registers, Pins(registers)
        self.received: deque[int] = deque()
        self.lost = 0
        # Bytes on their way, each with the time of its last bit.
        self._coming: deque[tuple[float, int, bool]] = deque()
        self._going: deque[tuple[float, int]] = deque()

    def line(self) -> Line:
        clock, divider, frame = (self._register(offset) for offset in (0x78, 0x14, 0x20))
        source = (1, r.bus_hz(self._registers), 17.5e6, r.CRYSTAL_HZ)[clock >> 20 & 3]
        baud = source / ((clock >> 12 & 255) + 1) / ((divider & 0xFFF) + (divider >> 20 & 15) / 16 or 1)
        return Line(baud, _PARITIES[frame & 3], 2 if frame >> 5 & 1 else 1, 5 + (frame >> 2 & 3))

    def set_baud(self, baud: int) -> None:
        whole, sixteenths = divmod(round(16 * r.CRYSTAL_HZ / baud), 16)
        self._registers[self.wiring.base + 0x78] = 0x03700000
        self._registers[self.wiring.base + 0x14] = whole | sixteenths << 20

    def is_powered(self) -> bool:
        """Otherwise its registers read as zero and take no writes."""
        on = self._registers[r.PERIPHERAL_CLOCKS] & ~self._registers[r.PERIPHERAL_RESETS]
        return bool(on & self.wiring.module)

    def hear(self, now: float, data: bytes) -> None:
        own = self.line()
        host = self.terminal.host_line(own)
        start = max(now, self._coming[-1][0]) if self._coming else now
        found = heard(data, host, own)
        for index, (byte, sound) in enumerate(found, 1):
            self._coming.append((start + host.seconds_a_byte * len(data) * index / len(found), byte, sound))

    def send(self, now: float, byte: int) -> None:
        if len(self._going) <= FIFO_BYTES:
            start = max(now, self._going[-1][0]) if self._going else now
            self._going.append((start + self.line().seconds_a_byte, byte))

    def unsent(self) -> int:
        return len(self._going)

    def next_event(self) -> float:
        return min(self._coming[0][0] if self._coming else NEVER, self._going[0][0] if self._going else NEVER)

    def run_until(self, now: float) -> None:
        if not (self._coming or self._going) or self.next_event() > now:
            return
        wiring, runs = self.wiring, self._runs()
        driving = wiring.enable_pin is not None and self._pins.driven(wiring.enable_pin) == 1
        listening = runs and not driving and self._pins.feeds(wiring.receive_pin, wiring.signal)
        while self._coming and self._coming[0][0] <= now:
            _, byte, sound = self._coming.popleft()
            if listening and (sound or not self._register(0x20) & _DROP_BAD_BYTES):
                if len(self.received) < FIFO_BYTES:
                    self.received.append(byte)
                else:
                    self.lost += 1
        gone = bytearray()
        while self._going and self._going[0][0] <= now:
            gone.append(self._going.popleft()[1])
        on_the_wire = self._pins.carries(wiring.transmit_pin, wiring.signal) and (
            driving or not wiring.enable_pin
        )
        if gone and runs and on_the_wire:
            own = self.line()
            self.terminal.write(
                bytes(byte for byte, _ in heard(bytes(gone), own, self.terminal.host_line(own)))
            )

    def raw_interrupts(self) -> int:
        waiting = len(self.received)
        return 0x4002 | (waiting >= max(self._register(0x24) & 0x1FF, 1)) | bool(waiting) << 8

    def read(self, offset: int) -> int:
        if not self.is_powered():
            return 0
        match offset:
            case 0x00:
                return self.received.popleft() if self.received else 0
            case 0x1C:  # the byte that is leaving is no longer in the FIFO
                return len(self.received) | max(len(self._going) - 1, 0) << 16
            case 0x6C:
                return bool(self._going) << 4
            case 0x04:
                return self.raw_interrupts()
            case 0x08:
                return self.raw_interrupts() & self._register(0x0C)
            # A ROM finds the host's rate from the count of edges and the shortest pulses. These say 115200.
            case 0x30:
                return 1023 * bool(self.received or self._coming)
            case 0x28 | 0x2C:
                return 346
            case 0x70 | 0x74:
                return 693
        return self._register(offset)

    def write(self, now: float, offset: int, value: int) -> None:
        if not self.is_powered():
            return
        if offset == 0:
            self.send(now, value & 255)
        elif offset == 0x20 and value & _RECEIVE_FIFO_RESET:
            self.received.clear()
        # Bit 31 of the last one asks for an update, and clears itself.
        self._registers[self.wiring.base + offset] = value & 0x7FFFFFFF if offset == 0x80 else value

    def _register(self, offset: int) -> int:
        return self._registers[self.wiring.base + offset]

    def _runs(self) -> bool:
        has_memory = bool(self._registers[r.PERIPHERAL_CLOCKS] & _MEMORY_CLOCK)
        return self.is_powered() and has_memory and self._register(0x78) & _CLOCK_BITS == _CLOCK_RUNS


class UsbSerial:
    """It has no baud rate and loses nothing. A packet waits, and blocks the next, until a host is there to take it."""

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.received: deque[int] = deque()
        self._packet = bytearray()
        self._sealed = False

    def hear(self, now: float, data: bytes) -> None:
        self.received.extend(data)

    def read(self, offset: int) -> int:
        if offset == 0:
            return self.received.popleft() if self.received else 0
        self.deliver()
        return (not self._sealed) << 1 | bool(self.received) << 2 if offset == 4 else 0

    def write(self, offset: int, value: int) -> None:
        if offset == 0 and not self._sealed:
            self._packet.append(value & 255)
        self._sealed |= len(self._packet) == _USB_PACKET_BYTES or (offset == 4 and bool(value & 1))
        self.deliver()

    def deliver(self) -> None:
        if self._sealed and self.terminal.is_open():
            self.terminal.write(bytes(self._packet))
            self._packet.clear()
            self._sealed = False
