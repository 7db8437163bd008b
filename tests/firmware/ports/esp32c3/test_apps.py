"""The three applications on the bare ESP32-C3: built offline, uploaded by esptool, and run on the virtual chip."""

import re
import subprocess
import sys

import pytest

import hhv_host
from hhv_host.apps.handheld.log import download_log
from hhv_host.apps.handheld.virtual_panel import Panel
from hhv_host.image_sources import registry_bytes
from hhv_host.serial_protocol.device import Device
from hhv_host.toolchain.run_and_cache import ImageTooLargeError
from tests.firmware.apps.handheld.rig import COAL_KEYS, START_COAL
from tests.firmware.apps.modbus.rig import HOLDING, INPUT, STATUS, floats, words
from tests.support import hhv_json, require
from tests.support.esp32c3 import BOARD, coal_and_its_answer, edited, image, running

APPS = ["serial", "handheld", "modbus"]


@pytest.mark.parametrize("app", APPS)
def test_flash_passes_with_no_network(app):
    firmware = image(app)
    # A container may forbid namespaces. Any attempt to download then meets a proxy that is not there.
    offline = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*offline, "true"], capture_output=True).returncode:
        offline = ["env", "HTTP_PROXY=http://127.0.0.1:0", "HTTPS_PROXY=http://127.0.0.1:0"]
    flash = ["flash", "coal", "biomass", "--board", BOARD, "--port", "sim", "--app", app]
    done = subprocess.run(
        [*offline, sys.executable, "-m", "hhv_host", *flash], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.count("PASSED")) == (0, 2), done.stdout + done.stderr
    registry = registry_bytes({item.name: item.model for item in firmware.compiled})
    models = sum(item.flash_bytes for item in firmware.compiled)
    assert firmware.flash_bytes - models <= firmware.board.firmware_bytes(app, registry)


def test_an_overflow_is_told_from_other_failures_so_that_the_build_can_step_down():
    with pytest.raises(ImageTooLargeError):
        edited("serial", "c3_serial.c", "INBOX_BYTES 8192u", "INBOX_BYTES 262144u")


def test_mbpoll_reads_the_twins_value_on_the_bus():
    require("mbpoll")
    row, answer = coal_and_its_answer()
    with running(image("modbus")) as board:
        bus = board.ask("bus")
        board.ask("wait 1000")
        mbpoll = ["mbpoll", "-m", "rtu", "-b", "19200", "-P", "even", "-0", "-1", "-o", "5", "-B"]
        first_input, result = str(HOLDING["analysis"]), str(INPUT["hhv"])
        subprocess.run([*mbpoll, "-t", "4:float", "-r", first_input, bus, *map(str, row)], check=True)
        said = subprocess.check_output([*mbpoll, "-t", "3:hex", "-r", result, "-c", "3", bus], text=True)
    high, low, status = (int(word, 16) for word in re.findall(r"^\[\d+\]:\s+(\S+)", said, re.M))
    assert (words(high, low), status) == (floats(answer), STATUS["ok"])


@pytest.mark.parametrize("app", ["serial", "modbus"])
def test_it_answers_on_the_chips_own_usb_port(app):
    with running(image(app)) as board:
        assert hhv_json("verify", "coal", "--port", board.ask("usb"), "--app", app, "--vectors", 10)["passed"]


def test_a_keyed_sample_is_shown_and_outlasts_a_new_image():
    _, answer = coal_and_its_answer()
    with running(image("handheld")) as board:
        panel = Panel(board)
        panel.press(START_COAL + COAL_KEYS)
        assert f"{answer:.2f}±" in panel.lines()[1]
        assert board.ask("overruns") == "0"
        assert hhv_host.flash(["biomass", "coal"], board=BOARD, app="handheld", port=board.ask("usb")).passed
        with Device(board.port) as device:
            [reading] = download_log(device).readings
    assert reading["hhv_pred"] == pytest.approx(answer, abs=0.001)


def test_the_watchdog_restarts_a_hung_meter():
    with running(image("handheld"), "speed 20") as board:
        panel = Panel(board)
        panel.wait_until_ready()
        home = panel.lines()
        panel.press("#")
        board.ask("hang")
        board.ask("wait 1800")
        assert panel.lines() != home
        board.ask("wait 600")
        assert panel.lines() == home
