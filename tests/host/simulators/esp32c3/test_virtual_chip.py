"""The virtual ESP32-C3 is no kinder than the chip: firmware with a fault in it fails here too."""

import dataclasses
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
import serial

from hhv_codegen.errors import InputError
from hhv_host.simulators.esp32c3.nor_flash import SECTOR, NorFlash
from hhv_host.simulators.esp32c3.serial_line import Line, heard
from hhv_host.toolchain.run_and_cache import run_tool
from tests.firmware.apps.modbus.rig import framed, words
from tests.support import hhv_json, require
from tests.support.esp32c3 import edited, image, running

READ = framed(bytes([1, 4]) + words(2, 1))


def reply(board, port, request, baud=115200, milliseconds=100):
    board.ask("wait 600")  # the first start of a blank store takes an erase
    with serial.Serial(port, baud, timeout=0) as line:
        line.write(request)
        board.ask(f"wait {milliseconds}")
        return line.read(4096)


def said_at_power_on(board, milliseconds, baud=115200):
    with serial.Serial(board.port, baud, timeout=0) as line:
        board.ask("power")
        board.ask(f"wait {milliseconds}")
        return line.read(4096)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("c3_serial.c", "|= UART1_MODULE | UART_MEMORY_MODULE", "|= 0"),
        ("c3_serial.c", "THROUGH_MATRIX | BUS_RX_PIN", "BUS_RX_PIN"),
        ("c3_serial.c", "GPIO_OUT_SEL(BUS_TX_PIN) = UART1_SIGNAL;", ""),
        ("modbus_pins.h", "BUS_ENABLE_PIN 5", "BUS_ENABLE_PIN 10"),
    ],
    ids=["unclocked", "receiver unrouted", "transmitter unrouted", "transceiver off"],
)
def test_a_uart_that_is_not_set_up_is_silent(file, old, new):
    with running(edited("modbus", file, old, new)) as board:
        assert len(reply(board, board.port, READ, 19200)) == 7
        assert reply(board, board.ask("bus"), READ, 19200) == b""


def test_wrong_settings_give_garbage():
    require("mbpoll")
    with running(image("modbus")) as board:
        bus = board.ask("bus")
        assert len(reply(board, bus, READ, 19200)) == 7
        assert reply(board, bus, READ, 9600) == b""
        odd = ["mbpoll", "-m", "rtu", "-b", "19200", "-P", "odd", "-1", "-t", "3", bus]
        assert "timed out" in subprocess.run(odd, capture_output=True, text=True).stderr
        banner = said_at_power_on(board, 100, baud=57600)
        assert banner and b"ROM" not in banner


def test_what_a_receiver_makes_of_other_settings():
    # At twice the rate, the start bit and four low bits of 0xF0 fill a byte and spoil its stop bit.
    assert heard(b"\xf0", Line(9600, "N"), Line(19200, "N")) == [(0x00, False)]
    assert heard(b"\x01\x03", Line(9600, "O"), Line(9600, "E")) == [(1, False), (3, False)]
    assert heard(b"\x01\x03", Line(9600, "E"), Line(9700, "E")) == [(1, True), (3, True)]


def test_the_roms_erase_blocks_and_the_fifo_overflows():
    erase = "((int (*)(uint32_t))0x40000128)(0x100);"
    with running(edited("serial", "c3_chip.c", "    c3_journal_tend();", erase)) as board:
        reply(board, board.port, b" " * 3000, milliseconds=300)
        assert int(board.ask("lost")) > 2000


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    stop_boot_watchdogs();", "rom_delay_us(4000000);", 7),
        ("RTC_WDT_CONFIG = 0;", "", 16),
        ("|= SUPER_WDT_FEEDS_ITSELF", "|= 0", 18),
    ],
)
def test_each_boot_watchdog_bites(old, new, cause):
    firmware = edited("serial", "c3_chip.c", old, new)
    with running(firmware, "speed 20") as board:
        assert f"rst:{cause:#x},".encode() in said_at_power_on(board, 4000)


def test_a_damaged_image_does_not_start(tmp_path):
    content = bytearray(image("serial").image.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "damaged.bin").write_bytes(content)
    with running(dataclasses.replace(image("serial"), image=tmp_path / "damaged.bin")) as board:
        assert reply(board, board.port, b"info\n") == b""
        assert b"checksum failure" in said_at_power_on(board, 100)


def test_flash_only_clears_bits_and_a_cut_leaves_work_half_done():
    flash, data = NorFlash(b"\x0f"), random.Random(1).randbytes(256)
    for now, address, written in ((0, 0, b"\xf3"), (1, 256, data)):
        flash.write_enabled = True
        flash.write(now, address, written)
    flash.lose_power(1.0015)
    assert flash.memory[0] == 0x03
    assert flash.memory[256:356] == data[:100] and flash.memory[412:512] == b"\xff" * 100
    flash.erase(2, 0, SECTOR)
    assert flash.busy_until(2) == 2, "it erased without leave"
    flash.write_enabled = True
    flash.erase(2, 0, SECTOR)
    flash.lose_power(2.2)
    assert flash.memory[256:356] not in (data[:100], b"\xff" * 100)


def test_esptool_writes_and_reads_back_and_is_refused_its_stub(tmp_path):
    data = random.Random(2).randbytes(1500)
    (tmp_path / "in.bin").write_bytes(data)
    with running(image("serial")) as board:
        esptool = [sys.executable, "-m", "esptool", "--port", board.port]
        for command in (
            ["write-flash", "--no-compress", "0x20000", "in.bin"],
            ["read-flash", "0x20000", "1500", "out.bin"],
        ):
            run_tool(*esptool, "--no-stub", *command, doing="Running esptool", folder=tmp_path)
        assert subprocess.run([*esptool, "flash-id"], capture_output=True).returncode
        assert b"coal" in reply(board, board.port, b"info\n")
    assert (tmp_path / "out.bin").read_bytes() == data


def test_a_rom_file_runs_in_place_of_the_stand_in(tmp_path):
    """With a small ROM built here. Espressif's is not ours to ship."""
    firmware = image("handheld")
    flags = ["-Os", "-march=rv32imc", "-mabi=ilp32", "-ffreestanding", "-nostdlib"]
    layout = "-Wl,--section-start=.table=0x40000000,-Ttext=0x40001000,--no-relax,-e,boot"
    source = Path(__file__).with_name("small_rom.c")
    run_tool("riscv64-unknown-elf-gcc", *flags, layout, source, doing="Building", folder=tmp_path)
    run_tool("riscv64-unknown-elf-objcopy", "-O", "binary", "a.out", "rom", doing="Building", folder=tmp_path)
    with running(firmware, f"rom {tmp_path / 'rom'}") as board:
        assert hhv_json("verify", "coal", "--port", board.port, "--vectors", 10)["passed"]
        reply(board, board.port, b"offset coal 0.25\n", milliseconds=600)
        assert b"a small ROM" in said_at_power_on(board, 300)
        assert b"0.25" in reply(board, board.port, b"model coal\n")
        assert bytes.fromhex(board.ask("screen")).startswith(b"Fuel: coal")


@pytest.mark.parametrize(
    "command", ["rom nowhere", "rom .", "eeprom .", "cut 0", "wait soon", "speed nan", "press 1"]
)
def test_a_bad_command_is_refused(command):
    with pytest.raises(InputError, match="refused"), running(None, command):
        pass


@pytest.mark.parametrize("app", [None, "serial", "handheld", "modbus"])
def test_an_idle_chip_sleeps(app):
    def busy_seconds():
        return int(Path(f"/proc/{board.process.pid}/schedstat").read_text().split()[0]) / 1e9

    with running(app and image(app)) as board:
        board.ask("wait 1100")
        before = busy_seconds()
        time.sleep(1)
        assert busy_seconds() - before < 0.2
