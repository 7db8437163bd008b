"""Today's hhvkit against the files, devices and manual of release 0.1.0."""

import json
import pkgutil
import runpy
import shutil
import struct
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hhv_trainer
from hhv_codegen.compiler.recipe import twin_for
from hhv_host.build import build_firmware
from hhv_host.client import LineSettings
from hhv_host.modbus.client import connect_modbus
from hhv_host.virtual import start_board
from tests.support import hhv, hhv_json, require
from tests.support.devices import AVR_TOOLS

RELEASE = Path(__file__).with_name("0.1.0")
ANSWERS = json.loads((RELEASE / "answers.json").read_text())
PROGRAMS = [(name, recipe) for name, recorded in ANSWERS.items() for recipe in recorded["programs"]]


def argument(name):
    """What a user types for this model: its file, or a built-in's name."""
    path = RELEASE / "models" / f"{name}.json"
    return path if path.exists() else name


def released(name):
    """A built-in's name now means a newer model, so the released one is opened by its id."""
    return hhv_trainer.load(ANSWERS[name]["id"] if argument(name) == name else argument(name))


def inputs_of(name):
    recorded = ANSWERS[name]
    return np.frombuffer(bytes.fromhex(recorded["x"]), ">f4").reshape(len(recorded["status"]), -1)


def released_firmware(app):
    require(*AVR_TOOLS)
    return SimpleNamespace(image=RELEASE / "images" / f"uno-{app}.hex", app=app)


@pytest.fixture(params=["firmware of 0.1.0", "flashed again"])
def board_with_old_eeprom(request, tmp_path):
    def start(app):
        firmware = released_firmware(app)
        if request.param == "flashed again":
            models = {name: released(name) for name in ("coal", "biomass")}
            firmware = build_firmware(models, "uno", app)
        eeprom = tmp_path / "eeprom.bin"
        eeprom.write_bytes(bytes.fromhex((RELEASE / "eeprom" / f"{app}.txt").read_text()))
        return start_board("uno", firmware, [f"eeprom {eeprom}"])

    return start


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_opens_with_its_id_and_its_answers(name):
    model, recorded = released(name), ANSWERS[name]
    assert model.id == recorded["id"]
    assert model.status(inputs_of(name)).tolist() == recorded["status"]
    expected = np.array(recorded["reference"], float)
    np.testing.assert_allclose(model.predict(inputs_of(name)), expected, rtol=1e-12)


@pytest.mark.parametrize(("name", "recipe"), PROGRAMS)
def test_every_program_still_has_its_twin(name, recipe):
    recorded = ANSWERS[name]["programs"][recipe]
    twin = twin_for(released(name), recipe, recorded["program_id"])
    answers = twin.run(inputs_of(name))
    assert twin.max_error == recorded["max_error"]
    for field in ("value", "low", "high"):
        assert getattr(answers, field).astype(">f4").tobytes().hex() == recorded[field]


@pytest.mark.parametrize(
    ("app", "names"),
    [
        ("serial", ["coal-daf", "coal-proximate", "xgboost-small", "ann"]),
        ("handheld", ["coal", "biomass"]),
        ("modbus", ["coal"]),
    ],
)
def test_a_device_verifies_bit_for_bit(app, names):
    with start_board("uno", released_firmware(app)) as board:
        for name in names:
            result = hhv_json("verify", argument(name), "--port", board.port, "--app", app, "--vectors", 40)
            assert result["passed"] and result["bits_compared"] and result["mismatches"] == 0
            assert (result["device"]["release"], result["model_id"]) == ("0.1.0", ANSWERS[name]["id"])


def test_a_built_ins_name_finds_the_released_one_on_a_device_and_says_so():
    old = ANSWERS["coal"]["id"]
    assert hhv_trainer.load("coal").id != old
    sample = ("--sample", "C=63.7,H=4.5,N=1.25,O=6.88,S=2.51,ash=9.7,moisture=11.46", "--basis", "ar")
    with start_board("uno", released_firmware("handheld")) as board:
        for command in (("verify", "coal", "--vectors", 5), ("offset", "coal", "--set", 0.1), ("log",)):
            done = hhv(*command, "--port", board.port)
            assert f"built-in of hhvkit 0.1.0, which opens as {old}" in " ".join(
                (done.stdout + done.stderr).split()
            )
        assert hhv_json("predict", "coal", *sample, "--port", board.port)["model_id"] == old


def test_a_meter_gives_up_its_readings_and_offsets(board_with_old_eeprom, tmp_path):
    saved = RELEASE / "eeprom" / "handheld-log.csv"
    with board_with_old_eeprom("handheld") as board:
        assert hhv("log", "--port", board.port).stdout == saved.read_text()
        extended = hhv_json("log", "--port", board.port, "-o", shutil.copy(saved, tmp_path))
        offsets = hhv_json("offset", "--port", board.port)["offsets"]
    assert extended["added"] == 0
    assert {each["model"]: each["offset"] for each in offsets} == {"coal": -0.12, "biomass": 0.35}


def test_a_controller_keeps_its_address_line_word_order_and_model(board_with_old_eeprom):
    with (
        board_with_old_eeprom("modbus") as board,
        closing(connect_modbus(board.port, LineSettings(9600, "none", 7))) as client,
    ):
        model_id, test_float = client.master.read(18, 4), client.master.read(22, 2)
    assert model_id.hex() == ANSWERS["biomass"]["id"]
    assert test_float[2:] + test_float[:2] == struct.pack(">f", 1234.5678)


@pytest.mark.parametrize("name", (RELEASE / "manual" / "python-names.txt").read_text().split())
def test_a_python_name_of_the_manual_exists(name):
    assert pkgutil.resolve_name(name) is not None


def test_the_python_example_runs(tmp_path):
    require("cc")
    runpy.run_path(RELEASE / "manual" / "feeder.py.txt")["main"](str(tmp_path / "plot.png"))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
