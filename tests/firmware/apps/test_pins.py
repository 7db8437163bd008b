"""No board gets another board's pins."""

import subprocess

import pytest

from hhv_host.boards import SUPPORT
from hhv_host.toolchain.run_and_cache import FIRMWARE
from tests.support import require


@pytest.mark.parametrize("app", ["handheld", "modbus"])
def test_every_board_has_pins_and_an_unknown_one_stops_the_build(app, tmp_path):
    require("cc")

    def complaints(board):
        (tmp_path / "hhv_registry.h").write_text(f"#define HHV_BOARD_{board.upper().replace('-', '_')}\n")
        command = ["cc", "-E", "-I", tmp_path, FIRMWARE / "apps" / app / f"{app}_pins.h"]
        return subprocess.run(command, capture_output=True, text=True).stderr

    assert [board for board in SUPPORT if complaints(board)] == []
    assert "This board has no pins" in complaints("unknown")
