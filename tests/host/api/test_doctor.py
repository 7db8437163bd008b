"""`hhv doctor` says "ready" only of what it has run."""

import shutil

import pytest

import hhv_host
from hhv_host.boards import SUPPORT
from hhv_host.build import build_firmware
from tests.support import hhv, hhv_json, require
from tests.support.devices import AVR_TOOLS, rebuilt


@pytest.fixture
def only(monkeypatch):
    def keep(*boards):
        monkeypatch.setattr("hhv_host.api.doctor.SUPPORT", {name: SUPPORT[name] for name in boards})
        monkeypatch.setattr("hhv_host.api.doctor.VIRTUAL_BOARDS", [b for b in boards if SUPPORT[b].simulator])

    return keep


def test_it_runs_what_it_can_and_starts_nothing_that_downloads(only, monkeypatch):
    require(*AVR_TOOLS)
    only("uno", "esp32", "native")
    built = []

    def build(models, board):
        built.append(board)
        assert board != "esp32"
        return build_firmware(models, board)

    monkeypatch.setattr("hhv_host.api.doctor.build_firmware", build)
    result = hhv_json("doctor")
    assert built == ["uno", "native"]
    assert result["boards"]["uno"] == {"built": True, "answered": True, "why": None}
    assert result["virtual_boards"]["native"] == {"ready": True, "missing": None}
    assert result["boards"]["esp32"]["built"] is None
    assert "download" in result["boards"]["esp32"]["why"]


def test_it_names_what_is_missing(monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = hhv_json("doctor")
    assert result["tools"]["avrdude"] is None
    assert "avrdude" in result["virtual_boards"]["uno"]["missing"]
    text = hhv("doctor").stdout
    assert "qemu-system-misc" in text
    assert "ready" not in text


def test_a_compiler_that_is_there_and_fails_is_not_ready(only, monkeypatch, tmp_path):
    only("native")
    compiler = tmp_path / "cc"
    compiler.write_text("#!/bin/sh\necho no developer tools were found\nexit 1\n")
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert shutil.which("cc")
    text = hhv("doctor").stdout
    assert "FAILED" in text
    assert "no developer tools were found" in text
    assert "ready" not in text


def test_a_board_that_answers_wrongly_is_not_ready(only, monkeypatch):
    require("cc")
    only("native")

    def build(models, board):
        firmware = build_firmware(models, board)
        source = firmware.sources["hhv_models.c"].replace("index >= HHV_MODEL_COUNT", "index < 255")
        return rebuilt(firmware, {"hhv_models.c": source})

    monkeypatch.setattr("hhv_host.api.doctor.build_firmware", build)
    trial = hhv_host.doctor().boards["native"]
    assert (trial.built, trial.answered) == (True, False)
    assert "differ from the twin" in trial.why
