"""A build whose size was misjudged."""

import numpy as np
import pytest
import xgboost

import hhv_codegen
from hhv_codegen.boards import APP_BYTES
from hhv_codegen.compiler import flash_size
from hhv_codegen.compiler.choose_layout import Options
from hhv_codegen.errors import BudgetError, ToolError
from hhv_host.build import build_firmware, compile_for_firmware
from hhv_host.toolchain.run_and_cache import ImageTooLargeError, run_tool
from tests.support import require
from tests.support.devices import AVR_TOOLS


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    """Synthetic, and too large for an Uno as branching code."""
    x = np.random.default_rng(0).uniform(0, 100, (2000, 6))
    booster = xgboost.XGBRegressor(n_estimators=50, max_depth=5, n_jobs=1).fit(x, np.sin(x / 9).sum(axis=1))
    return {"forest": hhv_codegen.export(booster, tmp_path_factory.mktemp("forest"), "forest", data=x).model}


@pytest.fixture
def misjudged(monkeypatch):
    """As with no avr-gcc on the PATH, and a toolchain that makes far more code than was estimated."""
    require(*AVR_TOOLS)
    monkeypatch.setattr(flash_size, "measure", lambda *arguments: None)
    monkeypatch.setitem(APP_BYTES, "serial", -30_000)


def test_a_build_that_overflows_steps_down_a_layout(forest, misjudged):
    assert compile_for_firmware(forest, "uno", "serial")[0].layout == "speed"
    firmware = build_firmware(forest, "uno")
    assert firmware.compiled[0].layout != "speed"
    assert firmware.flash_bytes <= firmware.board.flash_bytes


def test_with_no_step_left_it_is_one_line(forest, misjudged):
    with pytest.raises(
        BudgetError, match=r"^With this toolchain .* 32,256 bytes .* leave out --optimize speed.*$"
    ):
        build_firmware(forest, "uno", options=Options(optimize="speed"))


@pytest.mark.parametrize(("region", "kind"), [("TEXT", ImageTooLargeError), ("DATA", ToolError)])
def test_the_linkers_own_overflow_of_flash_is_told_from_one_of_ram(tmp_path, region, kind):
    """Newer toolchains give the linker the chip's sizes, so that it fails before PlatformIO's check."""
    require("avr-gcc")
    (tmp_path / "main.c").write_text("volatile char kept[100] = {1};\nint main(void) { return kept[0]; }\n")
    limit = f"-Wl,--defsym=__{region}_REGION_LENGTH__=64"
    with pytest.raises(ToolError, match="region") as failure:
        run_tool("avr-gcc", "-mmcu=atmega328p", limit, "main.c", doing="Linking", folder=tmp_path)
    assert failure.type is kind
