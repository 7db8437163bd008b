"""Building for each board, loading it as a user would, and the virtual boards themselves."""

import re
import runpy
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from platformio.project.config import ProjectConfig

from hhv_codegen.boards import APP_BYTES, BOARDS, Board
from hhv_codegen.errors import InputError
from hhv_host import Device
from hhv_host.apps import APPLICATIONS
from hhv_host.boards import SUPPORT
from hhv_host.build import build_firmware
from hhv_host.image_sources import registry_bytes
from hhv_host.toolchain import platformio_project
from hhv_host.toolchain.avr import SEAL_BYTES
from hhv_host.toolchain.run_and_cache import run_tool
from hhv_host.upload import verify_firmware
from hhv_host.virtual import VIRTUAL_BOARDS, start_board
from tests.support import ROOT, hhv, hhv_json, require
from tests.support.devices import AVR_TOOLS, linear_model, rebuilt, stand_in_port, stumps_model


@pytest.mark.parametrize("board", VIRTUAL_BOARDS)
def test_flash_loads_a_blank_board_and_verifies_it(board, model_file):
    needs = [*SUPPORT[board].toolchain.needs(), *SUPPORT[board].simulator.needs()]
    require(*(need for need in needs if isinstance(need, str)))
    result = hhv_json("flash", model_file(stumps_model()), "--board", board, "--port", "sim")
    [verification] = result["verifications"]
    assert result["passed"]
    assert (verification["device"]["board"], verification["bits_compared"]) == (board, True)


def test_a_second_flash_compiles_only_what_changed(tmp_path, monkeypatch, model_file):
    require(*AVR_TOOLS)
    cache = tmp_path / "a cache, été"
    monkeypatch.setenv("HHV_CACHE", str(cache))

    def objects():
        return {path.name: path.stat().st_mtime_ns for path in cache.rglob("*.o")}

    with start_board("uno") as board:
        hhv("flash", model_file(stumps_model()), "--board", "uno", "--port", board.port)
        first = objects()
        hhv("flash", model_file(stumps_model(1.0)), "--board", "uno", "--port", board.port)
        with Device(board.port) as device:
            assert device.description.models[0].id == stumps_model(1.0).id
    assert {name for name, time in objects().items() if time != first[name]} == {
        "model_stumps.c.o",
        "hhv_registry.c.o",
    }


def test_the_serial_application_adds_at_most_7_kb(uno, models):
    """Measured as the image with its models replaced by functions that the compiler cannot see through."""
    stubs = {
        f"{item.name}.c": f"""
            volatile int {item.name}_unknown;
            int {item.name}_self_test(void) {{ return {item.name}_unknown; }}
            int {item.name}_predict_interval(const float *x, float *value, float *low, float *high)
            {{ *value = x[{item.name}_unknown]; return {item.name}_unknown; }}"""
        for item in uno.compiled
    }
    sizes = subprocess.check_output(["avr-size", rebuilt(uno, stubs).elf], text=True).splitlines()[1].split()
    flash = int(sizes[0]) + int(sizes[1]) + SEAL_BYTES
    assert flash <= 7000
    assert flash <= uno.board.firmware_bytes("serial", registry_bytes(models))
    assert not re.search(
        "strtod|dtostr|printf|malloc|__(add|mul|div)sf3", run_tool("avr-nm", uno.elf, doing="nm")
    )


def test_build_reports_the_sizes_that_avr_size_does(uno, model_file, tmp_path):
    result = hhv_json("build", model_file(stumps_model()), "--board", "uno", "-o", tmp_path / "kept.hex")
    built = build_firmware({"stumps": stumps_model()}, "uno")
    text, data, bss = map(int, run_tool("avr-size", built.elf, doing="size").splitlines()[1].split()[:3])
    assert (result["flash_bytes"], result["ram_bytes"]) == (text + data + SEAL_BYTES, data + bss)
    assert Path(result["image"]).read_bytes() == built.image.read_bytes()


def test_what_does_not_fit_is_refused_with_the_numbers(uno, model_file):
    error = hhv_json("build", model_file(linear_model(256)), "--board", "mega", status=2)["error"]
    assert "256 inputs" in error
    # This model and the static data each fit, but not with the stack.
    error = hhv_json("build", model_file(linear_model(130)), "--board", "uno", status=2)["error"]
    assert re.search(r"needs [\d,]+ bytes of RAM with its stack, and the uno has [\d,]+", error)


def test_the_wrong_bootloader_gets_advice(uno, model_file):
    with stand_in_port(lambda _: b"\x00\xf8\x80" * 4) as port:
        error = hhv_json("flash", model_file(stumps_model()), "--board", "nano", "--port", port, status=3)[
            "error"
        ]
    assert error.endswith("try --board nano-old.")


def test_an_image_is_not_loaded_into_another_kind_of_board(native, model_file):
    with stand_in_port() as port:
        result = hhv_json("flash", model_file(stumps_model()), "--board", "native", "--port", port, status=3)
    assert "is not a virtual native" in result["error"]


def test_verification_waits_for_a_port_that_went_away_with_the_upload(native, tmp_path):
    port = tmp_path / "ttyACM0"
    with start_board("native", native) as board:
        threading.Timer(0.5, port.symlink_to, [board.port]).start()
        assert [result.passed for result in verify_firmware(native, str(port), 5)] == [True, True]


@pytest.mark.parametrize("option", [("--address", 3), ("--baud", 9600)])
def test_line_settings_that_the_image_cannot_have_are_refused_before_the_upload(tmp_path, option):
    result = hhv_json("flash", "coal", "--board", "uno", "--port", tmp_path / "absent", *option, status=2)
    assert "for --app modbus" in result["error"]


def test_there_is_no_virtual_esp32():
    assert "The virtual boards are uno" in hhv_json("sim", "--board", "esp32", status=2)["error"]


@pytest.mark.parametrize("board", ["uno", "native"])
def test_sim_prints_its_port_and_ends_cleanly(board, model_file, uno):
    command = [sys.executable, "-m", "hhv_host", "sim", model_file(stumps_model()), "--board", board]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = process.stdout.readline().strip()
            assert hhv_json("verify", model_file(stumps_model()), "--port", port, "--vectors", 10)["passed"]
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


@pytest.mark.parametrize("loaded", [True, False])
def test_an_idle_uno_does_not_spin(uno, loaded):
    with start_board("uno", uno if loaded else None) as board:
        time.sleep(1)
        busy_nanoseconds = int(Path(f"/proc/{board.process.pid}/schedstat").read_text().split()[0])
    assert busy_nanoseconds < 0.3e9


def test_platformio_ini_has_each_real_board_as_the_table_does():
    written = runpy.run_path(str(ROOT / "firmware/regenerate.py"))["platformio_ini"]()
    assert (ROOT / "platformio.ini").read_text() == written, "run `python firmware/regenerate.py`"
    config = ProjectConfig(str(ROOT / "platformio.ini"))
    assert config.envs() == ["uno", "nano", "nano-old", "mega", "esp32", "esp32-c3"]
    assert all(re.fullmatch(r"\w+@[\d.]+", config.get(f"env:{name}", "platform")) for name in config.envs())
    assert config.get("env:nano", "board") == "nanoatmega328new"


def test_the_host_has_rows_only_for_what_the_code_generator_knows():
    assert set(SUPPORT) <= set(BOARDS)
    assert set(APPLICATIONS) == set(APP_BYTES)


def test_a_board_without_firmware_is_sent_to_export(monkeypatch, models):
    monkeypatch.setitem(BOARDS, "bare", Board("bare", "rv32", "rv32imc", 65_536, 8_192))
    with pytest.raises(InputError, match="hhv export --board bare"):
        build_firmware(models, "bare")


def test_the_committed_c_is_current():
    generated = runpy.run_path(str(ROOT / "firmware/regenerate.py"))["generated_sources"]()
    committed = {
        path.name: path.read_text(encoding="utf-8") for path in (ROOT / "firmware/generated").iterdir()
    }
    assert committed == generated, "run `python firmware/regenerate.py`"


def test_a_clone_uploads_with_platformio_alone(tmp_path):
    """The system's toolchain stands in for the stock platform, which needs the network."""
    require(*AVR_TOOLS)
    shutil.copytree(ROOT / "firmware", tmp_path / "firmware")
    stock = (ROOT / "platformio.ini").read_text()
    toolchain = SUPPORT["uno"].toolchain
    toolchain.write_platform(BOARDS["uno"], tmp_path / "platform")
    (tmp_path / "platformio.ini").write_text(stock.replace(toolchain.platform, str(tmp_path / "platform")))
    with start_board("uno") as board:
        command = (sys.executable, "-m", "platformio", "run", "-e", "uno", "-t", "upload", "--upload-port")
        run_tool(
            *command,
            board.port,
            doing="Uploading",
            folder=tmp_path,
            environment=toolchain.environment(tmp_path),
        )
        assert hhv_json("verify", "coal", "--port", board.port, "--vectors", 30)["device"]["board"] == "uno"


def test_platformio_never_runs_with_telemetry_and_explains_a_missing_network(
    monkeypatch, model_file, tmp_path
):
    seen = []

    def offline(*command, doing, folder, environment):
        seen.append(environment)
        raise platformio_project.ToolError("Building failed:\nHTTPClientError:")

    monkeypatch.setattr(platformio_project, "run_tool", offline)
    error = hhv_json("build", model_file(stumps_model()), "--board", "esp32", status=3)["error"]
    assert "download its espressif32 toolchain" in error
    for environment in (*seen, platformio_project.offline_environment(tmp_path)):
        assert environment["PLATFORMIO_SETTING_ENABLE_TELEMETRY"] == "no"
        assert environment["PLATFORMIO_DISABLE_UPGRADE_CHECK"] == "true"
