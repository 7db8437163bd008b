"""The store in flash: whole after any power cut, and never deaf."""

import struct
import zlib

import pytest
import serial

from hhv_host.apps.handheld.log import download_log
from hhv_host.apps.handheld.virtual_panel import Panel
from hhv_host.serial_protocol.device import Device
from tests.firmware.apps.handheld.rig import COAL_KEYS, START_COAL
from tests.firmware.apps.modbus.rig import HOLDING, framed, words
from tests.support.esp32c3 import coal_and_its_answer, image, running

FIRST, SECOND = START_COAL + COAL_KEYS, START_COAL + "70#5#1##1#9#6#"
READ_TIMEOUT = framed(bytes([1, 3]) + words(HOLDING["timeout"], 1))
SECTOR, SECTORS = 4096, 16
# Long enough for the spare sector to be erased and marked.
SETTLE = "wait 1100"


def without_the_spare(store):
    """The store with old data in every blank sector, as it has once the ring has gone round."""
    sectors = [store[at : at + SECTOR] for at in range(0, len(store), SECTOR)]
    return b"".join(bytes(SECTOR) if sector[4] == 0xFF else sector for sector in sectors)


def logged(board):
    with Device(board.port) as device:
        log = download_log(device)
    assert not log.unreadable
    return [reading["hhv_pred"] for reading in log.readings]


@pytest.mark.parametrize("begins_a_sector", [True, False])
def test_a_keyed_sample_survives_a_power_cut_at_every_flash_write(tmp_path, begins_a_sector):
    """One sample is safe, and the power fails in each write and erase that a second one brings."""
    answer = pytest.approx(coal_and_its_answer()[1], abs=0.001)
    file = tmp_path / "store"
    with running(image("handheld"), f"eeprom {file}", "speed 50") as board:
        panel = Panel(board)
        panel.press(FIRST)
        board.ask(SETTLE)
        before = without_the_spare(file.read_bytes())

        def key_the_second(cut):
            file.write_bytes(before)
            board.ask(f"eeprom {file}")
            board.ask("power")
            if not begins_a_sector:
                with Device(board.port) as device:
                    device.command("offset biomass 0.1")
            board.ask(SETTLE)
            panel.press(SECOND[:-1])
            board.ask("writes")
            if cut:
                board.ask(f"cut {cut}")
            panel.press(SECOND[-1])
            board.ask(SETTLE)
            return board.ask("writes").split()

        writes = key_the_second(None)
        both = logged(board)
        assert both[0] == answer != both[1]
        assert any("erase" in write for write in writes) == begins_a_sector
        kept = []
        for cut in range(1, len(writes) + 1):
            key_the_second(cut)
            assert panel.lines()[0].startswith("Fuel"), "the power did not fail"
            kept.append(len(found := logged(board)))
            assert found in ([answer], both)
            # And the store still takes more.
            with Device(board.port) as device:
                device.command("offset biomass 0.25")
                board.ask("power")
                assert "0.25" in device.command("model biomass")
    assert kept == sorted(kept) and (kept[0], kept[-1]) == (1, 2 if begins_a_sector else 1)


def test_an_erase_loses_no_byte_and_delays_no_reply():
    # Into the erase that follows the first start, where time then all but stands still, however slow the host is.
    into_the_erase = ("wait 700", "writes", "wait 400", "speed 0.03")
    with running(image("modbus"), *into_the_erase) as board, serial.Serial(board.ask("bus"), 19200) as bus:
        assert board.ask("writes").endswith(":erase")
        bus.write(READ_TIMEOUT)
        board.ask("wait 30")
        assert bus.in_waiting == 7
        assert (board.ask("writes"), board.ask("lost")) == ("", "0"), "the erase had ended"


def test_the_ring_goes_round_and_each_record_is_as_documented(tmp_path):
    file = tmp_path / "store"
    with (
        running(image("modbus"), f"eeprom {file}", "speed 50", SETTLE) as board,
        serial.Serial(board.ask("usb"), timeout=10) as usb,
    ):
        for turn in range(SECTORS + 1):
            # The first burst outruns the spare sector.
            for step in range(130 if turn == 0 else 1):
                value = words(200 * turn + step + 1)
                usb.write(request := framed(bytes([1, 6]) + words(HOLDING["timeout"]) + value))
                assert usb.read(8) == request
            board.ask("power")
            board.ask(SETTLE)
            usb.write(READ_TIMEOUT)
            assert usb.read(7) == framed(bytes([1, 3, 2]) + value)
    store, numbers = file.read_bytes(), []
    for at in range(0, len(store), SECTOR):
        mark, kind, start, size = struct.unpack_from("<4sIHH", store, at)
        assert mark == b"HHVJ"
        if kind != 0xFFFFFFFF:
            assert (kind & 255, start, size) == (0xD1, 0, 1024)
            assert store[at + 1036 : at + 1040] == struct.pack("<I", zlib.crc32(store[at + 4 : at + 1036]))
            numbers.append(kind >> 8)
    assert len(numbers) == SECTORS - 1 and max(numbers) > SECTORS
