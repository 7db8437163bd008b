"""The real image in simavr, with simavr's HD44780 model and a simulated key matrix."""

import contextlib
import csv
import io
import re
import subprocess

import pytest

from hhv_codegen.boards import find_board
from hhv_host.apps.handheld.log import download_log
from hhv_host.apps.handheld.virtual_panel import Panel
from hhv_host.build import build_firmware
from hhv_host.image_sources import registry_bytes
from hhv_host.serial_protocol.device import Device
from hhv_host.virtual import start_board
from hhv_trainer.chemistry.net_value import net_dry, net_moist
from tests.firmware.apps.handheld.rig import COAL_KEYS, START_COAL, press
from tests.support import ROOT, hhv, hhv_json
from tests.support.devices import with_flipped_bit
from tests.support.handheld import picture, work_hard

COAL = [69.7, 4.52, 1.4, 8.1, 1.28, 9, 6]
HOME = "Fuel: coal | #:OK D:> A:menu"
BUILT_IN_BUDGET = 6 * 1024


@contextlib.contextmanager
def running(firmware, *commands):
    with start_board(firmware.board.name, firmware, commands) as board:
        yield board, Panel(board)


def test_two_built_ins_of_6_kb_each_fit_an_uno_and_the_usual_two_a_nano(uno, built_ins):
    reserved = uno.board.firmware_bytes("handheld", registry_bytes(built_ins))
    assert uno.flash_bytes - sum(item.flash_bytes for item in uno.compiled) <= reserved
    assert reserved + 2 * BUILT_IN_BUDGET <= uno.board.flash_bytes
    assert reserved + sum(item.flash_bytes for item in uno.compiled) <= find_board("nano").flash_bytes
    assert uno.ram_bytes <= 1400


def test_the_stack_leaves_200_bytes_and_the_display_is_never_hurried(uno):
    with running(uno) as (board, _):
        work_hard(board)
        room = uno.board.ram_bytes - uno.ram_bytes
        assert 200 <= room - uno.stack_bytes <= int(board.ask("free")) < room - 100
        assert board.ask("overruns") == "0"


@pytest.mark.parametrize("name", ["uno", "mega"])
def test_a_keyed_in_sample_shows_the_python_answer_and_comes_back_in_the_log(uno, built_ins, name):
    firmware = build_firmware(built_ins, name, "handheld")
    coal, compiled = built_ins["coal"], firmware.compiled[0]
    value = float(compiled.twin.run(coal.rows(COAL)).value[0])
    assert value == pytest.approx(coal.predict(COAL)[0], abs=compiled.max_error)
    net = net_moist(net_dry(value / 0.94, 4.52 / 0.94, 8.1 / 0.94, 1.4 / 0.94), 6)

    with running(firmware) as (board, panel):
        title, figures = press(panel, START_COAL + COAL_KEYS).split(" | ")
        shown, half_width = figures.split("±")
        assert (title, shown) == ("HHV ar MJ/kg", f"{value:.2f}")
        assert float(half_width) == pytest.approx(coal.half_width(COAL)[0], abs=0.01)
        assert press(panel, "#").startswith(f"Net ar MJ/kg | {net:.2f}±")
        (row,) = csv.DictReader(io.StringIO(hhv("log", "--port", board.port).stdout))
    assert [float(row[name]) for name in ("C", "H", "N", "O", "S", "ash", "moisture_ar")] == COAL
    assert [float(row[name]) for name in ("hhv_pred", "net_pred", "offset")] == pytest.approx(
        [value, net, 0], abs=0.00051
    )
    labels = [row[name] for name in ("number", "model", "model_id", "basis", "unit", "status")]
    assert labels == ["1", "coal", coal.id, "ar", "MJ/kg", "ok"]


def test_verify_checks_the_field_image_and_prints_the_offset(uno):
    with running(uno) as (board, panel):
        hhv("offset", "coal", "--set", "-0.12", "--port", board.port)
        board.ask("power")
        assert press(panel, START_COAL + COAL_KEYS).endswith(" adj")
        assert "-0.120 MJ/kg ar" in hhv("verify", "coal", "--port", board.port, "--offset", -0.12).stdout
        (reading,) = hhv_json("log", "--port", board.port)["readings"]
        assert (reading["offset"], reading["offset_basis"]) == (-0.12, "ar")


def test_a_power_cut_after_any_of_the_chips_own_writes_keeps_the_earlier_reading(uno, eeprom):
    with running(uno, f"eeprom {eeprom}") as (board, panel), Device(board.port) as device:
        press(panel, START_COAL + COAL_KEYS + "###")
        before, image = download_log(device).readings, bytearray(eeprom.read_bytes())
        board.ask("writes")
        press(panel, COAL_KEYS.replace("69.7", "68.75"))
        after = download_log(device).readings
        writes = [tuple(map(int, write.split(":"))) for write in board.ask("writes").split()]
        assert (len(before), len(after)) == (1, 2) and len(writes) > 30

        for done, (address, value) in enumerate(writes, 1):
            image[address] = value
            eeprom.write_bytes(image)
            board.ask(f"eeprom {eeprom}")
            board.ask("power")
            assert press(panel, "") == HOME
            assert download_log(device).readings == (after if done == len(writes) else before)


def test_the_watchdog_restarts_a_meter_that_hangs(uno):
    with running(uno, "speed 4") as (board, panel):
        assert press(panel, START_COAL + "6") == "Carbon ar | 6_ wt%"
        board.ask("hang")
        assert press(panel, "9") == "Carbon ar | 6_ wt%"
        board.ask("wait 2500")
        assert press(panel, "") == HOME


def test_a_meter_with_one_wrong_bit_in_a_models_tables_shows_no_numbers(uno, tmp_path):
    symbols = subprocess.run(["avr-nm", "--size-sort", "-S", uno.elf], capture_output=True, text=True).stdout
    source = uno.compiled[0].source
    tables = [
        line.split()
        for line in symbols.splitlines()
        if re.search(rf"\b{line.split()[-1].split('.')[0]}\[", source)
    ]
    start, size = (int(field, 16) for field in tables[-1][:2])
    with running(with_flipped_bit(uno, tmp_path, lambda flash: start + size // 2)) as (board, panel):
        assert press(panel, START_COAL + COAL_KEYS) == "SELF-TEST FAILED | Flash it again"
        with Device(board.port) as device:
            assert not device.description.self_test_passed
            assert download_log(device).readings == []


def test_the_picture_in_the_docs_is_the_simulators(uno):
    """The heating values are left out, so that retraining a built-in model does not outdate it."""
    with running(uno, "speed 4") as (board, _):
        pictures = picture(board), (ROOT / "docs" / "handheld-screens.svg").read_text(encoding="utf-8")
    fresh, published = (re.sub(r"[\d.]+±[^<]*", "", each) for each in pictures)
    assert fresh == published
