from types import SimpleNamespace

import pytest

import hhv_trainer
from tests.support import hhv, hhv_json, require
from tests.support.devices import AVR_TOOLS


@pytest.fixture
def without_training(monkeypatch):
    """The fallbacks differ only after training, so a built-in model stands in for its result."""

    class Training:
        model = hhv_trainer.load("biomass")

    monkeypatch.setattr(hhv_trainer, "train", lambda *arguments, **options: Training)


def test_the_demo_trains_flashes_and_verifies_three_models(tmp_path):
    require(*AVR_TOOLS)
    result = hhv_json("demo", "-o", tmp_path)
    assert (result["passed"], result["board"]) == (True, "uno")
    assert list(result["models"]) == ["biomass-xgboost", "biomass-ann", "coal-daf"]
    for name, row in result["models"].items():
        assert row["rows"] >= 200
        assert row["mismatches"] == 0
        assert row["max_error"] <= row["bound"] <= 0.005
        assert (tmp_path / f"{name}.json").exists()


def test_without_the_simulator_it_uses_the_native_board(monkeypatch, tmp_path, without_training):
    require("cc")
    monkeypatch.setattr("hhv_host.simulators.avr.SIMAVR_HEADERS", tmp_path / "absent")
    text = hhv("demo").stdout
    assert "PASSED on a virtual native" in text
    assert "libsimavr-dev" in text


def test_a_compiler_that_does_not_work_is_named_and_passed_over(monkeypatch, tmp_path, without_training):
    compiler = tmp_path / "cc"
    compiler.write_text("#!/bin/sh\necho no developer tools were found\nexit 1\n")
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    text = hhv("demo").stdout
    assert "no board ran them" in text
    assert "gcc-avr" in text
    assert "no developer tools were found" in text


@pytest.mark.parametrize(
    ("system", "advice"), [("linux", "gcc-avr"), ("darwin", "xcode-select"), ("win32", "needs Linux")]
)
def test_without_any_compiler_it_goes_as_far_as_the_c(
    monkeypatch, tmp_path, without_training, system, advice
):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("hhv_host.virtual.sys", SimpleNamespace(platform=system))
    result = hhv_json("demo", "-o", tmp_path)
    assert (result["board"], result["passed"]) == (None, None)
    assert advice in result["missing"]
    assert all(row["flash_bytes"] > 0 for row in result["models"].values())
    assert len(list(tmp_path.glob("*.c"))) == 3
