"""The virtual AVR boards are no kinder than the chips, and the controller copes."""

import subprocess
import time

import pytest
import serial

from hhv_host.build import build_firmware
from hhv_host.virtual import start_board
from tests.firmware.apps.modbus.rig import HOLDING, INPUT, MODELS, framed, words
from tests.support import require
from tests.support.devices import AVR_TOOLS

READ = framed(b"\x01\x04" + words(INPUT["test_float"], 2))
TEST_FLOAT = framed(bytes.fromhex("01 04 04 449A522B"))
CYCLES_PER_MS = 16_000


@pytest.fixture(scope="module")
def firmware():
    require(*AVR_TOOLS)
    return build_firmware({"dry": MODELS["dry"]}, "mega", "modbus")


@pytest.fixture
def mega(firmware, tmp_path):
    """The board, once started, and the PLC's end of its own UART."""
    with (
        start_board("mega", firmware, [f"eeprom {tmp_path / 'eeprom.bin'}"]) as board,
        serial.Serial(board.ask("bus"), 19200, timeout=0) as bus,
    ):
        assert ms_until_answer(board, bus)
        yield board, bus


def exchange(board, line, request, ms=50):
    line.reset_input_buffer()
    line.write(request)
    time.sleep(0.002)  # for the pseudo-terminal to pass it on
    board.ask(f"wait {ms}")
    time.sleep(0.002)
    return line.read(256)


def ms_until_answer(board, line, limit=3000):
    """In the chip's time, while a PLC polls."""
    start = int(board.ask("cycles"))
    while (passed := (int(board.ask("cycles")) - start) / CYCLES_PER_MS) < limit:
        if exchange(board, line, READ) == TEST_FLOAT:
            return passed + 50
    return None


def test_a_polled_mega_answers_on_its_own_uart_within_two_seconds_of_power_on(mega):
    board, bus = mega
    board.ask("power")
    assert 500 < ms_until_answer(board, bus) < 2000


def test_on_the_usb_uart_polls_hold_the_bootloader_but_old_wiring_works(mega):
    board, bus = mega
    with serial.Serial(board.port, 19200, timeout=0) as usb:
        board.ask("power")
        assert ms_until_answer(board, usb) is None
        board.ask("power")
        assert ms_until_answer(board, bus)
        assert ms_until_answer(board, usb)
        assert bus.read(256) == b""
        usb.write(READ)
        assert exchange(board, bus, READ, 200) == usb.read(256) == TEST_FLOAT


def test_a_wrong_baud_rate_gives_garbage(mega):
    board, bus = mega
    for baud, answers in ((9600, False), (38400, False), (18000, False), (19500, True), (19200, True)):
        bus.baudrate = baud
        assert (exchange(board, bus, READ, 150) == TEST_FLOAT) == answers


@pytest.mark.parametrize(
    ("format_code", "parity", "answers"),
    [(1, "even", True), (1, "odd", False), (0, "even", False), (2, "odd", True)],
)
def test_a_wrong_parity_gives_garbage_and_its_bytes_are_dropped(mega, format_code, parity, answers):
    require("mbpoll")
    board, bus = mega
    assert exchange(board, bus, framed(b"\x01\x06" + words(HOLDING["format"], format_code)), 200)
    command = [
        "mbpoll",
        "-m",
        "rtu",
        "-0",
        "-1",
        "-P",
        parity,
        "-t",
        "3",
        "-r",
        "2",
        "-o",
        "5" if answers else "0.3",
    ]
    assert (subprocess.run([*command, bus.port], capture_output=True).returncode == 0) == answers


def test_a_byte_with_a_framing_error_is_dropped(mega):
    """At a third of the rate, a zero is still low where the chip looks for its stop bit."""
    board, bus = mega
    assert exchange(board, bus, framed(b"\x01\x06" + words(HOLDING["baud"], 12)), 200)
    board.ask("speed 0.02")
    for baud, part in ((1200, READ[:3]), (400, b"\0"), (1200, READ[3:])):
        bus.baudrate = baud
        exchange(board, bus, part, 1)
    board.ask("speed 1")
    board.ask("wait 300")
    assert bus.read(256) == TEST_FLOAT


def test_each_eeprom_write_takes_its_time_and_a_cut_in_one_keeps_the_old_settings(mega, firmware, tmp_path):
    board, bus = mega
    board.ask("writes")
    request = framed(b"\x01\x06" + words(HOLDING["timeout"], 45))
    board.ask("speed 0.2")
    start = int(board.ask("cycles"))
    bus.write(request)
    while not bus.read(1):
        board.ask("wait 2")
    ms, writes = (int(board.ask("cycles")) - start) / CYCLES_PER_MS, len(board.ask("writes").split())
    assert writes > 20 and ms > 3.4 * writes

    board.ask("speed 1")
    board.ask("wait 20")
    board.ask("cut 10")
    assert exchange(board, bus, framed(b"\x01\x06" + words(HOLDING["timeout"], 7)), 200) == b""
    with (
        start_board("mega", firmware, [f"eeprom {tmp_path / 'eeprom.bin'}"]) as other,
        serial.Serial(other.ask("bus"), 19200, timeout=0) as line,
    ):
        assert ms_until_answer(other, line)
        assert exchange(other, line, framed(b"\x01\x03" + words(HOLDING["timeout"], 1)), 200)[3:5] == words(
            45
        )
