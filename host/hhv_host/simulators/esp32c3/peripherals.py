"""Reads and writes of the chip's registers. One that nothing here acts on keeps what it is given."""

import os

from hhv_host.simulators.esp32c3 import pins, sha, spi, watchdogs
from hhv_host.simulators.esp32c3 import registers as r
from hhv_host.simulators.esp32c3.board import Board, Reset
from hhv_host.simulators.esp32c3.meter_parts import ENABLE_PIN, pulled_low

_SYSTIMER_HZ = 16e6
_BOOT_STRAPS, _DOWNLOAD_STRAPS = 0xC, 0x4
_ALL_PINS = (1 << len(r.PINS)) - 1
_RANDOM = 0x600260B0
_UART0_INTERRUPT = 21
_SYSTEM_RESET, _CPU_RESET = 3, 12
# Registers that set or clear bits of another.
_SETS = {r.GPIO + 0x08: pins.OUT, r.GPIO + 0x24: pins.ENABLE}
_CLEARS = {r.GPIO + 0x0C: pins.OUT, r.GPIO + 0x28: pins.ENABLE}
_PIN_OF = {first + 4 * pin: 1 << pin for first in (r.IO_MUX + 4, r.GPIO + 0x554) for pin in r.PINS}
# A program is taken to be waiting once it has looked at the UARTs, or at them and the clock, this often in vain.
_STATUS_LOOKS, _CLOCK_LOOKS = 4, 2


class Peripherals:
    def __init__(self, board: Board) -> None:
        self.board, self.registers, self.pins = board, board.registers, pins.Pins(board.registers)
        self._uarts = {uart.wiring.base: uart for uart in board.uarts}
        self._status_looks = self._clock_looks = 0
        # A bit for each pin that reads high unless a key pulls it low, and the pins that may have changed since.
        self._levels, self._stale_pins = 0, _ALL_PINS

    def read(self, address: int) -> int:
        board, registers, block = self.board, self.registers, address & ~0xFFF
        if uart := self._uarts.get(block):
            if address == block:
                self._status_looks = self._clock_looks = 0
            elif address == block + 0x1C:
                self._status_looks += 1
                if self._status_looks > _STATUS_LOOKS:
                    board.idle()
            uart.run_until(board.now)
            return uart.read(address - block)
        if block == r.SYSTIMER:
            return registers[address] | r.ALWAYS_DONE.get(address, 0)
        if block == r.USB:
            return board.usb.read(address - block)
        if address == r.GPIO + 0x3C:
            return self._read_pins()
        return self._read_for_rom(address)

    def write(self, address: int, value: int) -> None:
        board, block = self.board, address & ~0xFFF
        if address in (r.SYSTIMER + 4, r.SYSTIMER + 8):
            self._latch_timer(r.SYSTIMER + 0x40 + 2 * (address - r.SYSTIMER - 4))
            return
        self._status_looks = self._clock_looks = 0
        if address in watchdogs.ADDRESSES:
            board.watchdogs.write(board.now, address, value)
            return
        board.move_bytes()
        if uart := self._uarts.get(block):
            uart.write(board.now, address - block, value)
        elif block == r.USB:
            board.usb.write(address - block, value)
        elif block in (r.GPIO, r.IO_MUX):
            self._write_pins(address, value)
        elif address in (r.SPI1, r.SPI0):
            spi.run_command(self.registers, address, value, board.flash, board.now)
            # A loop that asks whether the flash is still busy makes headway.
            board.spend(min(board.flash.busy_until(board.now) - board.now, 100e-6))
        else:
            self._write_other(address, value)

    def interrupt(self) -> int:
        """The line that asks for the CPU, or 0. A ROM takes UART0's bytes that way, and uses no other."""
        registers = self.registers
        if not registers[r.UART0 + 0x0C] & self.board.uarts[0].raw_interrupts():
            return 0
        line = registers[r.INTERRUPTS + 4 * _UART0_INTERRUPT]
        urgent = registers[r.INTERRUPTS + 0x114 + 4 * line] >= registers[r.INTERRUPTS + 0x194]
        return line if urgent and registers[r.INTERRUPTS + 0x104] >> line & 1 else 0

    def _latch_timer(self, result: int) -> None:
        if self._status_looks:
            self._clock_looks += 1
            if self._clock_looks >= _CLOCK_LOOKS:
                self.board.idle()
        self._status_looks = 0
        self.registers[result], self.registers[result + 4] = divmod(
            int(self.board.now * _SYSTIMER_HZ), 1 << 32
        )

    def _read_pins(self) -> int:
        self.board.key_reads += 1
        while self._stale_pins:
            pin = self._stale_pins.bit_length() - 1
            self._levels = (
                self._levels & ~(1 << pin) | (self.pins.is_input(pin) & self.pins.level(pin)) << pin
            )
            self._stale_pins ^= 1 << pin
        return self._levels & ~sum(1 << pin for pin in pulled_low(self.board.closed_keys, self.pins))

    def _write_pins(self, address: int, value: int) -> None:
        touched = value if address in _SETS or address in _CLEARS else _PIN_OF.get(address, _ALL_PINS)
        self._stale_pins |= touched & _ALL_PINS
        if address in _SETS:
            self.registers[_SETS[address]] |= value
        elif address in _CLEARS:
            self.registers[_CLEARS[address]] &= ~value
        else:
            self.registers[address] = value
        if self.board.display and touched >> ENABLE_PIN & 1:
            self.board.display.watch(self.board.now, self.pins)

    def _read_for_rom(self, address: int) -> int:
        registers = self.registers
        if address == r.GPIO + 0x38:
            return _DOWNLOAD_STRAPS if self.board.reset.download else _BOOT_STRAPS
        if address == r.RTC + 0x38:
            return self.board.reset.cause
        if address == r.TIMER_GROUP + 0x6C:  # the crystal's cycles in so many of a slow clock's
            asked = registers[r.TIMER_GROUP + 0x68]
            slow_hz = (r.SLOW_CLOCK_HZ, 68.4e3, 32768, 1)[asked >> 13 & 3]
            return (int((asked >> 16 & 0x7FFF) * r.CRYSTAL_HZ / slow_hz) << 7 | 1) & 0xFFFFFFFF
        if address == r.CACHE + 0xCC:  # frozen as soon as it is asked to be
            return registers[address] & 3 | (registers[address] & 1) << 2
        if address == _RANDOM:
            return int.from_bytes(os.urandom(4))
        return registers[address] | r.ALWAYS_DONE.get(address, 0)

    def _write_other(self, address: int, value: int) -> None:
        registers = self.registers
        if address == r.RTC and value & (1 << 31 | 1 << 5):
            raise Reset(_SYSTEM_RESET if value >> 31 else _CPU_RESET)
        if address == r.RTC + 0x0C:
            registers[r.RTC + 0x14], registers[r.RTC + 0x10] = divmod(
                int(self.board.now * r.SLOW_CLOCK_HZ), 1 << 32
            )
        elif address in (sha.START, sha.CONTINUE):
            sha.hash_block(registers, first=address == sha.START)
        elif address == r.PERIPHERAL_RESETS:
            for base, uart in self._uarts.items():
                if value & uart.wiring.module:
                    registers.update({base + offset: held for offset, held in r.UART_AFTER_RESET.items()})
        # The command to read the fuses clears itself.
        registers[address] = 0 if address == r.EFUSE + 0x1D4 else value
