"""The page that a meter is built from, against the firmware and the chips."""

import re
import subprocess

import pytest

from hhv_host.boards import SUPPORT
from hhv_host.toolchain.run_and_cache import FIRMWARE
from tests.support import ROOT, require

PAGE = (ROOT / "docs" / "handheld.md").read_text(encoding="utf-8")
SIGNALS = ["RS", "E", "D4", "D5", "D6", "D7", *(f"{line} {n}" for line in ("row", "column") for n in "1234")]
# Flash, PSRAM, the UART, USB, the pins that set the boot mode or flash voltage, and those without pull-ups.
TAKEN = {
    "esp32": {0, 1, 2, 3, *range(6, 13), 15, 16, 17, *range(34, 40)},
    "esp32-c3": {9, *range(11, 22)},
    "esp32-c3-bare": {9, *range(11, 22)},
}


def documented(board):
    table = re.search(r"^\| signal .*?\n\n", PAGE, re.MULTILINE | re.DOTALL)[0]
    header, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table.strip().splitlines()
    )
    column = next(index for index, boards in enumerate(header) if board in boards.split(", "))
    return {row[0]: row[column] for row in rows}


def number(pin, board):
    return int(pin.lstrip("AD")) + (pin[0] == "A") * (54 if board == "mega" else 14)


@pytest.mark.parametrize(
    "board", [name for name, row in SUPPORT.items() if "ports/virtual" not in row.hal_folders]
)
def test_the_pin_table_is_the_firmwares(board, tmp_path):
    require("cc")
    (tmp_path / "hhv_registry.h").write_text(f"#define HHV_BOARD_{board.upper().replace('-', '_')}\n")
    expanded = subprocess.run(
        ["cc", "-E", "-P", "-I", tmp_path, "-I", FIRMWARE / "apps" / "handheld", "-"],
        input='#include "handheld_pins.h"\nHANDHELD_LCD_PINS, HANDHELD_ROW_PINS, HANDHELD_COLUMN_PINS',
        capture_output=True,
        text=True,
        check=True,
    )
    pins = dict(zip(SIGNALS, map(int, expanded.stdout.split(",")), strict=True))
    assert pins == {signal: number(pin, board) for signal, pin in documented(board).items()}
    assert not set(pins.values()) & TAKEN.get(board, {0, 1})


def test_the_diagram_is_the_pin_table():
    display = re.findall(r"\d+ (RS|E|D\d) ─+ (A\d)", PAGE)
    keypad = [(signal, pin) for pin, signal in re.findall(r"(D\d) ── ((?:row|column) \d)", PAGE)]
    assert dict(display + keypad) == documented("uno")
