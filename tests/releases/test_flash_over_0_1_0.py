"""Boards that run release 0.1.0, flashed in service with today's hhvkit."""

import json
from contextlib import closing

import pytest
from msgspec.structs import replace

import hhv_host
import hhv_trainer
from hhv_codegen.model_file import save_model
from hhv_host.build import build_firmware
from hhv_host.client import LineSettings
from hhv_host.modbus.client import connect_modbus
from hhv_host.model_argument import open_models
from hhv_host.virtual import start_board
from tests.releases.test_0_1_0 import ANSWERS, RELEASE, released_firmware
from tests.support import hhv, hhv_json

OLD_COAL, OLD_BIOMASS = (ANSWERS[name]["id"] for name in ("coal", "biomass"))


@pytest.fixture
def eeprom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "eeprom.bin"


def running(firmware, eeprom):
    return start_board("uno", firmware, [f"eeprom {eeprom}"])


def test_a_controller_that_never_stored_a_setting_keeps_its_model(eeprom):
    with running(released_firmware("modbus"), eeprom) as board:
        [failure] = hhv_host.verify(OLD_BIOMASS, port=board.port, app="modbus", vectors=3).failures
        assert "another model, coal" in failure
        result = hhv_host.flash([OLD_BIOMASS, OLD_COAL], board="uno", port=board.port, app="modbus")
        with closing(connect_modbus(board.port, LineSettings())) as plc:
            assert (plc.describe().served_id, plc.settings()["timeout"]) == (OLD_COAL, 60)
    assert (result.passed, result.serves) == (True, "coal")


def test_a_meter_loses_the_old_coals_offset_only_after_saying_so(eeprom):
    eeprom.write_bytes(bytes.fromhex((RELEASE / "eeprom" / "handheld.txt").read_text()))
    refitted = eeprom.with_name("coal.json")
    save_model(replace(hhv_trainer.load(OLD_COAL), description="refitted"), refitted)
    with running(released_firmware("handheld"), eeprom) as board:
        assert (
            "--offset -0.12" in hhv("verify", OLD_COAL, "--port", board.port, "--vectors", 3, status=1).stdout
        )
        output = hhv(
            "flash", refitted, OLD_BIOMASS, "--board", "uno", "--app", "handheld", "--port", board.port
        )
        offsets = {each.model: each.offset for each in hhv_host.offset(port=board.port)}
        readings = hhv_json("log", "--port", board.port)["readings"]
    said = output.stderr.partition("Uploading")[0]
    assert f"-0.120 MJ/kg ar for coal (id {OLD_COAL}) will be cleared" in said
    assert f"flash it as {OLD_COAL}" in said
    assert "biomass with an offset of +0.350" in output.stdout
    assert offsets == {"coal": 0, "biomass": 0.35}
    [copy] = (json.loads(path.read_text()) for path in eeprom.parent.glob("hhv-handheld-*.json"))
    assert copy["offsets"] == {"coal": -0.12, "biomass": 0.35}
    assert copy["readings"] == readings != []


def test_where_the_rings_overlapped_no_superseded_offset_comes_back(eeprom):
    with running(released_firmware("handheld"), eeprom) as board, hhv_host.Device(board.port) as meter:
        meter.command("offset coal 4.9")
        meter.command("offset coal -0.12")
    with (
        running(released_firmware("modbus"), eeprom) as board,
        closing(connect_modbus(board.port, LineSettings())) as plc,
    ):
        plc.set("timeout", 45)
    with running(released_firmware("handheld"), eeprom) as board:
        assert hhv_host.offset(OLD_COAL, port=board.port)[0].offset == 4.9, "the fault, in 0.1.0"

    models = open_models([OLD_COAL, OLD_BIOMASS])
    with running(build_firmware(models, "uno", "handheld"), eeprom) as board:
        assert hhv_host.offset(OLD_COAL, port=board.port)[0].offset == 0
    with (
        running(build_firmware(models, "uno", "modbus"), eeprom) as board,
        closing(connect_modbus(board.port, LineSettings())) as plc,
    ):
        assert (plc.settings()["timeout"], plc.describe().served_id) == (45, OLD_COAL)
