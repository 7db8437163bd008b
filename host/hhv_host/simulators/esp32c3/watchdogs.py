"""The three watchdogs that run after a boot from flash."""

from hhv_host.simulators.esp32c3 import registers as r

_KEY, _SUPER_KEY = 0x50D83AA1, 0x8F1D312A
_MAIN, _PRESCALE, _MAIN_TIMEOUT, _MAIN_FEED, _MAIN_LOCK = (
    r.TIMER_GROUP + at for at in (0x48, 0x4C, 0x50, 0x60, 0x64)
)
_RTC, _RTC_TIMEOUT, _RTC_FEED, _RTC_LOCK, _SUPER, _SUPER_LOCK = (
    r.RTC + at for at in (0x90, 0x94, 0xA4, 0xA8, 0xAC, 0xB0)
)
_MAIN_GUARDS_BOOT, _MAIN_UPDATE, _RTC_GUARDS_BOOT, _SUPER_OFF = 1 << 14, 1 << 22, 1 << 12, 1 << 30
_SUPER_SECONDS = 3.3
# As the chip numbers the causes of a reset.
_MAIN_CAUSE, _RTC_CAUSE, _SUPER_CAUSE = 7, 16, 18
ADDRESSES = frozenset((*range(_MAIN, _MAIN_LOCK + 4, 4), *range(_RTC, _SUPER_LOCK + 4, 4)))


class Watchdogs:
    def __init__(self, registers: r.Registers, now: float, boots_from_flash: bool) -> None:
        self._registers = registers
        self._started = self._main_fed = self._rtc_fed = now
        registers.update({_MAIN: 0x48000, _PRESCALE: 0x10000, _MAIN_TIMEOUT: 0x18CBA80, _MAIN_LOCK: _KEY})
        registers.update({_RTC: 0x12214, _RTC_TIMEOUT: 0x30D40, _RTC_LOCK: _KEY})
        registers.update({_SUPER: 0x04B00000 | _SUPER_OFF, _SUPER_LOCK: _SUPER_KEY})
        if boots_from_flash:
            registers[_MAIN] |= _MAIN_GUARDS_BOOT
            registers[_RTC] |= _RTC_GUARDS_BOOT
            registers[_SUPER] &= ~_SUPER_OFF
        self._main_seconds = self._main_period()

    def write(self, now: float, address: int, value: int) -> None:
        registers = self._registers
        lock = _MAIN_LOCK if address >= _MAIN else _SUPER_LOCK if address >= _SUPER else _RTC_LOCK
        if address != lock and registers[lock] != (_SUPER_KEY if lock == _SUPER_LOCK else _KEY):
            return
        if address == _MAIN_FEED:
            self._main_fed = now
        elif address == _RTC_FEED or (address == _RTC and not registers[_RTC] >> 31):
            self._rtc_fed = now
        registers[address] = value & ~_MAIN_UPDATE if address == _MAIN else value
        if address == _MAIN and value & _MAIN_UPDATE:
            self._main_seconds = self._main_period()

    def biting(self, now: float) -> int | None:
        """The cause of the reset that is due, if one is."""
        registers = self._registers
        rtc = registers[_RTC]
        if now - self._main_fed > self._main_seconds:
            return _MAIN_CAUSE
        rtc_resets = rtc & _RTC_GUARDS_BOOT or (rtc >> 31 and rtc >> 28 & 7 > 1)
        if rtc_resets and now - self._rtc_fed > 2 * registers[_RTC_TIMEOUT] / r.SLOW_CLOCK_HZ:
            return _RTC_CAUSE
        if registers[_SUPER] < _SUPER_OFF and now - self._started > _SUPER_SECONDS:
            return _SUPER_CAUSE
        return None

    def _main_period(self) -> float:
        registers = self._registers
        main = registers[_MAIN]
        if not (main & _MAIN_GUARDS_BOOT or main >> 30 == 3):
            return float("inf")
        clock = r.CRYSTAL_HZ if main >> 21 & 1 else r.bus_hz(registers)
        return registers[_MAIN_TIMEOUT] * (registers[_PRESCALE] >> 16) / clock
