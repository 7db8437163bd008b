"""The pads, and the matrix that joins them to the peripherals."""

from hhv_host.simulators.esp32c3.registers import GPIO, IO_MUX, Registers

OUT, ENABLE = GPIO + 4, GPIO + 0x20
_PLAIN_OUTPUT, _THROUGH_MATRIX = 0x80, 1 << 6
_INPUT_ENABLED, _PULL_UP = 1 << 9, 1 << 8
_UART0_SIGNAL, _UART0_PADS = 6, (20, 21)


class Pins:
    def __init__(self, registers: Registers) -> None:
        self._registers = registers

    def driven(self, pin: int) -> int | None:
        """The level that the program gives the pin, if it does."""
        registers = self._registers
        if registers[ENABLE] >> pin & 1 and self.carries(pin, _PLAIN_OUTPUT):
            return registers[OUT] >> pin & 1
        return None

    def level(self, pin: int) -> int:
        """A floating pin is taken to be low, so that a forgotten pull-up shows."""
        driven = self.driven(pin)
        return int(bool(self._pad(pin) & _PULL_UP)) if driven is None else driven

    def is_input(self, pin: int) -> bool:
        return bool(self._pad(pin) & _INPUT_ENABLED)

    def carries(self, pin: int, signal: int) -> bool:
        if self._function(pin) == 0:
            return (pin, signal) == (_UART0_PADS[1], _UART0_SIGNAL)
        return self._function(pin) == 1 and self._registers[GPIO + 0x554 + 4 * pin] & 0x1FF == signal

    def feeds(self, pin: int, signal: int) -> bool:
        choice = self._registers[GPIO + 0x154 + 4 * signal]
        if choice & _THROUGH_MATRIX:
            return choice & 0x3F == pin and self.is_input(pin)
        return (pin, signal) == (_UART0_PADS[0], _UART0_SIGNAL) and self._function(pin) == 0

    def _pad(self, pin: int) -> int:
        return self._registers[IO_MUX + 4 + 4 * pin]

    def _function(self, pin: int) -> int:
        return self._pad(pin) >> 12 & 7
