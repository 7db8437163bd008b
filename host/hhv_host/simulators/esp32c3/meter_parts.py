"""The meter's HD44780 display and 4 × 4 keypad, wired as in docs/handheld.md, so the firmware is checked against it."""

from hhv_host.simulators.esp32c3.pins import Pins

_SELECT_PIN, ENABLE_PIN, _DATA_PINS = 0, 1, (4, 5, 6, 7)
_ROW_PINS, _COLUMN_PINS = (4, 5, 6, 7), (2, 3, 8, 10)
KEYS = "123A456B789C*0#D"
_COLUMNS, _SECOND_LINE, _SHOWN_GLYPH = 16, 0x40, slice(16, 24)
# At the slowest oscillator of the data sheet.
_POWER_UP_SECONDS, _CLEAR_SECONDS, _COMMAND_SECONDS = 0.04, 2.2e-3, 53e-6


class Display:
    """It keeps its state through a reset of the chip, as far as half a byte."""

    def __init__(self, now: float) -> None:
        self.overruns = 0
        self._cells, self._glyphs = bytearray(b" " * 128), bytearray(64)
        self._memory, self._address = self._cells, 0
        self._on = self._two_lines = self._four_bits = self._enabled = False
        self._high_nibble: int | None = None
        self._busy_until = now + _POWER_UP_SECONDS

    def watch(self, now: float, pins: Pins) -> None:
        """It reads its lines as E falls."""
        was_enabled, self._enabled = self._enabled, bool(pins.level(ENABLE_PIN))
        if self._enabled or not was_enabled:
            return
        if now < self._busy_until:
            self.overruns += 1
            return
        nibble = sum(pins.level(pin) << bit for bit, pin in enumerate(_DATA_PINS))
        if self._four_bits and self._high_nibble is None:
            self._high_nibble = nibble
            return
        byte = nibble << 4 if self._high_nibble is None else self._high_nibble << 4 | nibble
        self._high_nibble, self._busy_until = None, now + _COMMAND_SECONDS
        if pins.level(_SELECT_PIN):
            self._memory[self._address % len(self._memory)] = byte
            self._address += 1
        else:
            self._obey(now, byte)

    def screen(self) -> bytes:
        """The 32 cells, and then the user-defined character 2."""
        cells = self._cells if self._on and self._two_lines else bytearray(b" " * 128)
        return bytes(cells[:_COLUMNS] + cells[_SECOND_LINE:][:_COLUMNS] + self._glyphs[_SHOWN_GLYPH])

    def _obey(self, now: float, command: int) -> None:
        if command & 0x80:
            self._memory, self._address = self._cells, command & 0x7F
        elif command & 0x40:
            self._memory, self._address = self._glyphs, command & 0x3F
        elif command & 0x20:
            self._four_bits, self._two_lines = not command & 0x10, bool(command & 0x08)
        elif command & 0x18 == 0x08:
            self._on = bool(command & 0x04)
        elif 0 < command < 4:
            if command == 1:
                self._cells[:] = b" " * 128
            self._memory, self._address, self._busy_until = self._cells, 0, now + _CLEAR_SECONDS


def pulled_low(closed: set[str], pins: Pins) -> set[int]:
    """The columns that a closed key joins to a row that is driven low."""
    places = (divmod(KEYS.index(key), len(_COLUMN_PINS)) for key in closed)
    return {_COLUMN_PINS[column] for row, column in places if pins.driven(_ROW_PINS[row]) == 0}
