"""The chip's core and memory, on unicorn. An instruction counts as one cycle."""

import ctypes
from typing import Any, NoReturn

import unicorn
from unicorn import riscv_const as riscv

from hhv_host.simulators.esp32c3 import registers as r
from hhv_host.simulators.esp32c3.board import ROM_BYTES, Reset
from hhv_host.simulators.esp32c3.nor_flash import SIZE
from hhv_host.simulators.esp32c3.peripherals import Peripherals
from hhv_host.simulators.esp32c3.rom_stand_in import CODE_RAM, DATA_RAM, RomStandIn

ROM = 0x40000000
# The ROM's last third is also seen as data.
_ROM_DATA, _ROM_DATA_FROM = 0x3FF00000, 0x40000
_RAM_BYTES, _CODE_ONLY_BYTES = 0x60000, 0x4000
_RTC_RAM, _RTC_RAM_BYTES = 0x50000000, 0x2000
_FLASH_WINDOW, _FLASH_PAGE = 0x3C000000, 0x10000
_ROM_STACK = 0x3FCDE600
_SLICE, _SLICE_BEFORE_INTERRUPT = 1000, 200
_ILLEGAL_INSTRUCTION = 2
_CYCLE_COUNTERS = (0x7E2, 0x802)
_WORD = 0xFFFFFFFF


class Cpu:
    """One run, from a reset to the next."""

    def __init__(self, peripherals: Peripherals, stand_in: RomStandIn | None) -> None:
        self._peripherals, self._board, self._stand_in = peripherals, peripherals.board, stand_in
        self._reset: Reset | None = None
        self._own_csrs: dict[int, int] = {}
        # Real RAM does not start as zeros.
        self._ram = ctypes.create_string_buffer(b"\xa5" * (_CODE_ONLY_BYTES + _RAM_BYTES))
        core: Any = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        core.ctl_set_cpu_model(riscv.UC_CPU_RISCV32_SIFIVE_E31)
        core.ctl_set_tcg_buffer_size(32 << 20)
        ram, readable = ctypes.addressof(self._ram), unicorn.UC_PROT_READ
        core.mem_map_ptr(CODE_RAM - _CODE_ONLY_BYTES, _CODE_ONLY_BYTES + _RAM_BYTES, unicorn.UC_PROT_ALL, ram)
        core.mem_map_ptr(DATA_RAM, _RAM_BYTES, readable | unicorn.UC_PROT_WRITE, ram + _CODE_ONLY_BYTES)
        core.mem_map(_RTC_RAM, _RTC_RAM_BYTES)
        core.mem_map(ROM, ROM_BYTES, readable | unicorn.UC_PROT_EXEC)
        core.mem_map(_ROM_DATA, ROM_BYTES - _ROM_DATA_FROM, readable)
        core.mem_map(_FLASH_WINDOW, len(r.MMU_PAGES) * _FLASH_PAGE, readable)
        core.mmio_map(r.PERIPHERALS.start, len(r.PERIPHERALS), self._on_read, None, self._on_write, None)
        core.hook_add(unicorn.UC_HOOK_INTR, self._on_trap)
        core.reg_write(riscv.UC_RISCV_REG_SP, _ROM_STACK)
        if rom := self._board.rom:
            core.mem_write(ROM, rom)
            core.mem_write(_ROM_DATA, rom[_ROM_DATA_FROM:])
        self._core = core

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._core.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._core.mem_write(address, data)

    def run(self, counter: int) -> NoReturn:
        core, board, interrupt = self._core, self._board, self._peripherals.interrupt
        while not board.hung:
            count = _SLICE_BEFORE_INTERRUPT if interrupt() else _SLICE
            try:
                core.emu_start(counter, _WORD - 1, count=count)
            except unicorn.UcError:  # it touched memory that is not there
                board.hung = True
            if self._reset:
                raise self._reset
            counter = core.reg_read(riscv.UC_RISCV_REG_PC)
            board.spend(count / r.cpu_hz(board.registers))
            if (line := interrupt()) and core.reg_read(riscv.UC_RISCV_REG_MSTATUS) & 8:
                counter = self._enter_handler(counter, 1 << 31 | line, line)
        while True:
            board.spend(1)

    def _stop(self, reset: Reset) -> None:
        """An exception cannot pass through the emulator, which may also run a few instructions more."""
        self._reset = reset
        self._core.emu_stop()

    def _on_read(self, core: Any, offset: int, size: int, _: None) -> int:
        try:
            word = 0 if self._reset else self._peripherals.read(r.PERIPHERALS.start + (offset & ~3))
        except Reset as reset:
            self._stop(reset)
            return 0
        return word >> 8 * (offset & 3) & (1 << 8 * size) - 1

    def _on_write(self, core: Any, offset: int, size: int, value: int, _: None) -> None:
        if self._reset:
            return
        address = r.PERIPHERALS.start + (offset & ~3)
        if size < 4:
            shift = 8 * (offset & 3)
            value = self._board.registers[address] & ~((1 << 8 * size) - 1 << shift) | value << shift
        try:
            self._peripherals.write(address, value)
        except Reset as reset:
            self._stop(reset)
        if address >= r.MMU and (page := (address - r.MMU) // 4) in r.MMU_PAGES and not value & r.MMU_INVALID:
            start = (value & 0xFF) * _FLASH_PAGE % SIZE
            self.write(
                _FLASH_WINDOW + page * _FLASH_PAGE, bytes(self._board.flash.memory[start:][:_FLASH_PAGE])
            )

    def _on_trap(self, core: Any, cause: int, _: None) -> None:
        counter = core.reg_read(riscv.UC_RISCV_REG_PC) - 4  # unicorn has already stepped over it
        try:
            if self._reset or self._call_stand_in(counter):
                return
            if cause != _ILLEGAL_INSTRUCTION or not self._access_own_csr(counter):
                core.reg_write(riscv.UC_RISCV_REG_PC, self._enter_handler(counter, cause, 0))
        except Reset as reset:
            self._stop(reset)

    def _call_stand_in(self, counter: int) -> bool:
        """Without a ROM its addresses hold zeros, which are illegal instructions."""
        core = self._core
        if not self._stand_in or not ROM <= counter < ROM + ROM_BYTES:
            return False
        arguments = (core.reg_read(riscv.UC_RISCV_REG_A0 + index) for index in range(3))
        if (result := self._stand_in.call(counter, self, *arguments)) is None:
            return False
        core.reg_write(riscv.UC_RISCV_REG_A0, result)
        core.reg_write(riscv.UC_RISCV_REG_PC, core.reg_read(riscv.UC_RISCV_REG_RA))
        return True

    def _access_own_csr(self, counter: int) -> bool:
        """The control registers that this chip has and unicorn's core lacks."""
        core, board, word = self._core, self._board, int.from_bytes(self.read(counter, 4), "little")
        csr, operation, target, source = word >> 20, word >> 12 & 7, word >> 7 & 31, word >> 15 & 31
        if word & 0x7F != 0x73 or not operation & 3 or not (csr >> 5 in (0x3D, 0x3F, 0x40) or csr < 8):
            return False
        old = self._own_csrs.get(csr, 0)
        if csr in _CYCLE_COUNTERS:
            board.spend(5e-6)  # only a delay reads it
            old = int(board.now * r.cpu_hz(board.registers)) & _WORD
        value = source if operation & 4 else core.reg_read(riscv.UC_RISCV_REG_X0 + source)
        self._own_csrs[csr] = (value, old | value, old & ~value)[(operation & 3) - 1]
        if target:
            core.reg_write(riscv.UC_RISCV_REG_X0 + target, old)
        return True

    def _enter_handler(self, counter: int, cause: int, slot: int) -> int:
        core = self._core
        status = core.reg_read(riscv.UC_RISCV_REG_MSTATUS)
        core.reg_write(riscv.UC_RISCV_REG_MSTATUS, status & ~0x88 | (status & 8) << 4 | 0x1800)
        core.reg_write(riscv.UC_RISCV_REG_MEPC, counter)
        core.reg_write(riscv.UC_RISCV_REG_MCAUSE, cause)
        return int(core.reg_read(riscv.UC_RISCV_REG_MTVEC) & ~0xFF) + 4 * slot
