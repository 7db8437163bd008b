"""The module's flash chip: a write only clears bits, both writes and erases take time, and power can fail in either."""

import random
from dataclasses import dataclass
from pathlib import Path

SIZE = 4 << 20
SECTOR = 4096
PAGE = 256
# Where ports/esp32c3 keeps its journal.
STORE = slice(0x1F0000, 0x200000)
# The usual and the longest erase of a sector, and the longest write, in the data sheets of such chips.
USUAL_ERASE_SECONDS = 0.045
LONGEST_ERASE_SECONDS = 0.4
_WRITE_SECONDS_A_BYTE = 3e-3 / PAGE


@dataclass(frozen=True)
class _Operation:
    address: int
    result: bytes
    is_erase: bool
    start: float
    end: float


class NorFlash:
    def __init__(self, image: bytes) -> None:
        self.memory = bytearray(image.ljust(SIZE, b"\xff"))
        self.erase_seconds = LONGEST_ERASE_SECONDS
        self.write_enabled = False
        self.history: list[str] = []
        # How many more operations start before the one in which the power fails, and when it then does.
        self.cut_after: int | None = None
        self.cut_time = float("inf")
        self._running: _Operation | None = None
        self._store_file: Path | None = None
        self._chance = random.Random(0)

    def busy_until(self, now: float) -> float:
        """When the chip takes commands again. It ignores all but a read of its status until then."""
        if self._running and now >= self._running.end:
            self._store(self._running.address, self._running.result)
        return self._running.end if self._running else now

    def write(self, now: float, address: int, data: bytes) -> None:
        """Bytes past the end of the page go to its start."""
        page = address & -PAGE
        result = self.memory[page : page + PAGE]
        for index, byte in enumerate(data):
            result[(address + index) % PAGE] &= byte
        self._start(now, page, bytes(result), False, len(data) * _WRITE_SECONDS_A_BYTE)

    def erase(self, now: float, address: int, size: int) -> None:
        # A block takes about four times as long as a sector.
        seconds = self.erase_seconds * (1 if size == SECTOR else 4)
        self._start(now, address & -size, b"\xff" * size, True, seconds)

    def lose_power(self, now: float) -> None:
        """Each bit that was on its way has arrived or not, by chance. The bytes of a write go in order."""
        self.busy_until(now)
        self.write_enabled, self.cut_time = False, float("inf")
        if not (operation := self._running):
            return
        done = (now - operation.start) / (operation.end - operation.start)
        left = self.memory[operation.address : operation.address + len(operation.result)]
        changing = [index for index, byte in enumerate(operation.result) if left[index] != byte]
        for order, index in enumerate(changing):
            odds = done if operation.is_erase else done * len(changing) - order
            arrived = sum((self._chance.random() < odds) << bit for bit in range(8))
            left[index] = left[index] & ~arrived | operation.result[index] & arrived
        self._store(operation.address, bytes(left))

    def keep_store_in(self, file: Path) -> None:
        """Load the store's sectors from `file` if it has them, and keep them there."""
        size = STORE.stop - STORE.start
        file.touch()
        if not file.is_file() or file.stat().st_size not in (0, size):
            raise ValueError(f"{file} is not an image of the {size} bytes of this board's store")
        content = file.read_bytes() or bytes(self.memory[STORE])
        self._store_file = file
        self._store(STORE.start, content)

    def _start(self, now: float, address: int, result: bytes, is_erase: bool, seconds: float) -> None:
        if not self.write_enabled or self.busy_until(now) > now:
            return
        self.write_enabled = False
        self._running = _Operation(address, result, is_erase, now, now + seconds)
        self.history.append(f"{address}:{'erase' if is_erase else 'write'}")
        if self.cut_after == 0:
            self.cut_time = now + seconds / 2
        self.cut_after = self.cut_after - 1 if self.cut_after else None

    def _store(self, address: int, data: bytes) -> None:
        self._running = None
        self.memory[address : address + len(data)] = data
        if self._store_file and address < STORE.stop and address + len(data) > STORE.start:
            with self._store_file.open("r+b") as file:
                file.write(self.memory[STORE])
