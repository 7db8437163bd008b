"""Flashing a board that is in service."""

import json
import math
from contextlib import closing
from pathlib import Path

import pytest

import hhv_host
from hhv_codegen.errors import DeviceError, InputError
from hhv_host.client import LineSettings
from hhv_host.modbus import client
from hhv_host.upload import upload
from hhv_host.virtual import start_board
from hhv_trainer.text.progress import telling
from tests.firmware.apps.modbus.rig import STATUS, decode_result, floats, fuel_model, words
from tests.support import hhv, require

WOOD, PEAT, RETRAINED = (fuel_model(names, "dry") for names in ("C H N", "C H O", "C H S"))


@pytest.fixture
def flash(tmp_path, monkeypatch):
    """Flashes one board again and again. Its `said` is what the last one told before it uploaded."""
    require("cc")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "BOOTLOADER_SECONDS", 0)

    def run(app, serve=None, **models):
        told = []
        with telling(told.append):
            result = hhv_host.flash(models, board="native", port=board.port, app=app, serve=serve)
        run.said = " ".join(told).partition("Uploading")[0]
        return result

    with start_board("native") as board:
        run.port = board.port
        yield run


def controller(port):
    return closing(client.connect_modbus(port, LineSettings()))


def scan(port):
    with controller(port) as plc:
        plc.master.write(0, floats(50, 6, 1).ljust(80, b"\0") + floats(30, 1, 0, 0, 0, 500, 0.85) + words(1))
        return decode_result(plc.master.read(0, 26))


def test_another_application_in_between_costs_no_setting(flash):
    flash("handheld", wood=WOOD)
    for value in (4.9, -0.12):
        hhv_host.offset(WOOD, set=value, port=flash.port)
    for timeouts in ((0, 1, 2, 3, 45), (0, 45)):
        result = flash("modbus", wood=WOOD)
        assert json.loads(result.backup.read_text())["offsets"] == {"wood": -0.12}
        with controller(flash.port) as plc:
            assert plc.settings()["timeout"] == (60 if len(timeouts) > 2 else 45)
            for timeout in timeouts:
                plc.set("timeout", timeout)
        result = flash("handheld", wood=WOOD)
        assert result.passed and "no longer answer its PLC" in flash.said
        assert json.loads(result.backup.read_text())["settings"]["timeout"] == 45
        assert hhv_host.offset(port=flash.port)[0].offset == -0.12
    assert len(list(Path().iterdir())) == 4


def test_a_controller_serves_the_same_model_or_gives_no_number(flash):
    assert flash("modbus", wood=WOOD, peat=PEAT).serves == "wood"
    first = scan(flash.port)
    assert (first["feed_status"], first["model_id"]) == (STATUS["ok"], WOOD.id)

    result = flash("modbus", peat=PEAT, wood=WOOD)
    assert (result.passed, result.serves, scan(flash.port)["feed_rate"]) == (True, "wood", first["feed_rate"])
    assert "must now write 1" in flash.said

    result = flash("modbus", wood=RETRAINED, peat=PEAT)
    assert "will give no number, because the new image's wood is another model" in flash.said
    assert str(result.backup) in flash.said
    assert json.loads(result.backup.read_text())["settings"]["model"] == 1
    assert (result.passed, result.serves) == (False, None)
    assert "--serve wood" in result.verifications[0].failures[0]
    now = scan(flash.port)
    assert now["status"] == now["feed_status"] == STATUS["no_such_model"]
    assert math.isnan(now["feed_rate"]) and math.isnan(now["hhv"])

    assert flash("modbus", "wood", wood=RETRAINED, peat=PEAT).passed
    assert scan(flash.port)["model_id"] == RETRAINED.id
    assert flash("modbus", wood=RETRAINED, peat=PEAT).warnings == []


def test_the_model_is_chosen_again_where_the_new_firmware_finds_no_settings(flash, monkeypatch):
    def upload_and_forget(firmware, port):
        upload(firmware, port)
        with controller(port) as plc:
            plc.set("model", 0)

    flash("modbus", "peat", wood=WOOD, peat=PEAT)
    monkeypatch.setattr("hhv_host.api.flash.upload", upload_and_forget)
    assert flash("modbus", wood=WOOD, peat=PEAT).passed
    assert scan(flash.port)["model_id"] == PEAT.id


def test_a_controller_at_another_address_is_said_to_be_loaded(flash, monkeypatch):
    flash("modbus", wood=WOOD)
    with controller(flash.port) as plc:
        plc.set("unit", 7)
    monkeypatch.setattr(client, "PATIENCE_SECONDS", 0.5)
    with pytest.raises(DeviceError, match=r"loaded but not verified.*--address"):
        flash("modbus", wood=RETRAINED)


def test_flash_names_the_inputs_that_the_plc_must_write(flash):
    output = hhv("flash", "biomass", "--board", "native", "--app", "modbus", "--port", "sim").stdout
    assert "from biomass, and takes from holding register 0: C, H, N (dry)." in output


def test_an_offset_is_named_and_copied_before_it_is_cleared(flash, monkeypatch):
    flash("handheld", wood=WOOD, peat=PEAT)
    hhv_host.offset(PEAT, set=0.35, port=flash.port)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Cannot write"):
        patch.setattr("hhv_host.reflash.Path.absolute", lambda path: Path("/dev/null") / path)
        flash("handheld", wood=WOOD)
    assert hhv_host.offset(PEAT, port=flash.port)[0].offset == 0.35

    result = flash("handheld", wood=WOOD)
    assert f"offset of +0.350 MJ/kg dry for peat (id {PEAT.id}) will be cleared" in flash.said
    assert result.passed
    assert json.loads(result.backup.read_text())["offsets"] == {"peat": 0.35}


@pytest.mark.parametrize(
    ("app", "serve", "message"), [("serial", "wood", "is for --app"), ("modbus", "oak", "not 'oak'")]
)
def test_serve_must_name_a_controllers_model(flash, app, serve, message):
    with pytest.raises(InputError, match=message):
        flash(app, serve, wood=WOOD)
