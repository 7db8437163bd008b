"""`hhv log`, `hhv offset`, and the meter in a terminal."""

import contextlib
import csv
import os
import re
import select
import subprocess
import sys
from types import SimpleNamespace

import pytest

from hhv_codegen.errors import InputError
from hhv_codegen.model_file import save_model
from hhv_host.apps.handheld.log import download_log, extend_log_file, log_csv
from hhv_host.build import build_firmware
from hhv_host.virtual import start_board
from tests.firmware.apps.handheld.rig import COAL_KEYS, MODELS, START_COAL, HostMeter, fuel_model
from tests.support import hhv, hhv_json, require

SIM = [sys.executable, "-m", "hhv_host", "sim", "--board", "uno", "--app", "handheld"]


def log_of(meter, named=True):
    held = [SimpleNamespace(id=model.id, name=name) for name, model in MODELS.items() if named]
    return download_log(SimpleNamespace(command=meter.command, description=SimpleNamespace(models=held)))


def test_each_value_of_a_reading_is_in_a_column_that_names_its_basis(meter):
    meter.press("DD#DDD#80#5#1.5#.9#10#20#")
    (reading,) = log_of(meter).readings
    # 28 + 5.9 - 0.03 + 0.09 daf, of which 0.9 * 0.8 is left as received. The oxygen is 12.6 by difference.
    assert {name: value for name, value in reading.items() if value is not None} == pytest.approx(
        {"number": 1, "model": "pure", "model_id": MODELS["pure"].id, "basis": "daf", "unit": "MJ/kg"}
        | {"h_includes_moisture": "no", "C": 80, "H": 5, "N": 1.5, "S": 0.9, "ash_dry": 10, "moisture_ar": 20}
        | {"hhv_pred": 33.96, "hhv_low": 33.66, "hhv_high": 34.26, "net_pred": 32.888}
        | {"hhv_pred_ar": 24.451, "net_pred_ar": 23.191, "offset": 0, "offset_basis": "daf", "status": "ok"},
        abs=0.003,
    )


def test_a_damaged_reading_is_named(program, eeprom):
    with HostMeter(program, eeprom) as meter:
        meter.press(START_COAL + (COAL_KEYS + "###") * 2)
    image = bytearray(eeprom.read_bytes())
    image[170] ^= 1
    eeprom.write_bytes(image)
    with HostMeter(program, eeprom) as meter:
        log = log_of(meter)
    assert ([reading["number"] for reading in log.readings], log.unreadable) == ([2], [1])


def test_a_log_file_keeps_what_the_meter_has_dropped(meter, tmp_path):
    path = tmp_path / "log.csv"
    assert extend_log_file(path, log_of(meter).readings) == 0
    meter.press(START_COAL + (COAL_KEYS + "###") * 15)
    assert extend_log_file(path, log_of(meter).readings) == 15
    # As a spreadsheet on Windows might leave it.
    path.write_bytes(
        b"\xef\xbb\xbf" + path.read_bytes().replace(b".0,", b",").replace(b"\n", b"\r\n").rstrip()
    )
    meter.press((COAL_KEYS + "###") * 10)
    assert extend_log_file(path, log_of(meter, named=False).readings) == 10
    assert extend_log_file(path, log_of(meter).readings) == 0
    with path.open(newline="", encoding="utf-8-sig") as file:
        assert [int(row["number"]) for row in csv.DictReader(file)] == list(range(1, 26))


@pytest.mark.parametrize("decimal", [",", "."])
def test_a_log_saved_again_with_semicolons_goes_on_in_that_form(meter, tmp_path, decimal):
    def saved_again():
        return log_csv(log_of(meter).readings).replace(",", ";").replace(".", decimal)

    path = tmp_path / "log.csv"
    meter.press(START_COAL + COAL_KEYS + "###")
    path.write_text(saved_again())
    meter.press(COAL_KEYS)
    assert extend_log_file(path, log_of(meter).readings) == 1
    assert path.read_text() == saved_again()


def test_a_download_that_comes_too_late_says_what_was_lost(meter, tmp_path, monkeypatch):
    device = SimpleNamespace(command=meter.command, description=SimpleNamespace(models=[]))
    monkeypatch.setattr("hhv_host.api.log.open_handheld", lambda port: contextlib.nullcontext(device))
    meter.press(START_COAL + (COAL_KEYS + "###") * 23)
    hhv("log")
    assert meter.press("C").endswith("LOG FULL")
    assert "dropped those up to number 3" in hhv("log", "-o", tmp_path / "log.csv").stdout
    assert "FULL" not in meter.press("")
    meter.press(START_COAL + COAL_KEYS)
    assert "dropped" not in hhv("log", "-o", tmp_path / "log.csv").stdout.replace(str(tmp_path), "")


def test_a_log_of_mixed_bases_with_a_calorimeter_column_can_be_checked(meter, tmp_path):
    meter.press(START_COAL + COAL_KEYS)
    meter.press("C#D#D#" + "62#5.5#1.2#21.3#1#9#9#20#")
    meter.press("C#D#" + "70#5#1.3#12.7#1#10#15#")
    meter.press("C#D#" + "80#5#1.5#12.6#.9#10#20#")
    readings = log_of(meter).readings
    assert [reading["basis"] for reading in readings] == ["ar", "ad", "dry", "daf"]
    cells = ["HHV MJ/kg", *(reading["hhv_pred"] for reading in readings)]
    lines = zip(log_csv(readings).splitlines(), cells, strict=True)
    (tmp_path / "log.csv").write_text("".join(f"{line},{cell}\n" for line, cell in lines))
    save_model(MODELS["coal"], tmp_path / "coal.json")
    result = hhv_json("check", tmp_path / "coal.json", tmp_path / "log.csv")
    assert result["rows"] == 4 and result["rmse"] < 0.002


@pytest.mark.parametrize("content", [b"Sample,C\n1,70\n", b"\xff\xfen\0u\0", b"number;model;model_id\n"])
def test_another_file_is_not_overwritten(tmp_path, content):
    path = tmp_path / "log.csv"
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a log"):
        extend_log_file(path, [])
    assert path.read_bytes() == content


@pytest.fixture
def native(tmp_path):
    require("cc")
    for name, model in (MODELS | {"retrained": fuel_model("C H N", "dry")}).items():
        save_model(model, tmp_path / f"{name}.json")
    with start_board("native", build_firmware(MODELS, "native", "handheld")) as board:
        yield board.port


def test_an_offset_is_set_on_the_model_with_that_id_alone(native, tmp_path):
    wood = tmp_path / "wood.json"
    said = hhv("offset", wood, "--set", "-0.1204", "--port", native).stdout
    assert said == f"wood ({MODELS['wood'].id}): -0.120 MJ/kg dry\n"
    (tmp_path / "retrained.json").replace(wood)
    assert "not this model" in hhv("offset", wood, "--set", "1", "--port", native, status=3).stderr
    assert [each["offset"] for each in hhv_json("offset", "--port", native)["offsets"]] == [0, -0.12, 0, 0]
    assert hhv_json("offset", "wood", "--set", "0.3", "--port", native)["offsets"][0]["offset"] == 0.3
    assert "not a model 'peat'" in hhv("offset", "peat", "--port", native, status=3).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("offset coal --set 120", "in MJ/kg and at most 5"),
        ("offset coal --set nan", "in MJ/kg and at most 5"),
        ("offset --set 0.1", "belongs to one model"),
        ("log -o log.xlsx", "written as CSV"),
    ],
)
def test_bad_arguments_are_refused_before_a_port_is_opened(tmp_path, arguments, message):
    assert message in hhv(*arguments.split(), "--port", tmp_path / "absent", status=2).stderr


def test_a_board_that_is_no_meter_says_so():
    require("cc")
    with start_board("native", build_firmware({"coal": MODELS["coal"]}, "native")) as board:
        assert "runs the serial application" in hhv("log", "--port", board.port, status=3).stderr


def test_keys_may_be_piped_to_the_virtual_meter(uno):
    result = subprocess.run(SIM, input=f"{START_COAL}{COAL_KEYS}q", capture_output=True, encoding="utf-8")
    assert result.returncode == 0
    assert re.fullmatch(r"/dev/pts/\d+\n", result.stdout)
    assert re.search(r"\|HHV ar MJ/kg +\|\n\|\d\d\.\d\d±0\.\d\d +\|\s*$", result.stderr)


def test_the_virtual_meter_takes_a_keyboards_keys_and_leaves_the_terminal_as_it_was(uno):
    import termios

    ours, theirs = os.openpty()
    before = termios.tcgetattr(theirs)

    def expect(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 600)[0], seen
            seen += os.read(ours, 4096)

    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    with subprocess.Popen(SIM, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        try:
            expect(b"Fuel: coal")
            os.write(ours, b"\t\r\t\t\r\x1b[A\x1b[15~48,59\x7f1")
            expect(b"48.51_")
            os.write(ours, b"q")
            assert process.wait() == 0
        finally:
            process.kill()
    assert termios.tcgetattr(ours) == before
    os.close(ours)
