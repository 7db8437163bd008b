"""The page is held to the firmware. The other tests reach the firmware through the page's addresses."""

import re
import subprocess
from collections import defaultdict

import pytest

from hhv_codegen.errors import InputError
from hhv_codegen.model.status import Status
from hhv_host.apps import find_application
from tests.firmware.apps.modbus.rig import PAGE, STATUS, Refused, fuel_model, published
from tests.support import ROOT, require

SOURCES = ROOT / "firmware" / "hhv_firmware" / "apps" / "modbus"


@pytest.mark.parametrize("table", ["Holding", "Input", "Card"])
def test_the_tables_list_every_register(table):
    declared = re.findall(rf"^ +{table.upper()}_(\w+) = (\d+)", (SOURCES / "modbus_map.h").read_text(), re.M)
    expected = {name.lower(): int(address) for name, address in declared if not name.endswith("END")}
    assert published(f"{table} registers") == expected


@pytest.mark.parametrize(("heading", "function"), [("Holding", 3), ("Input", 4)])
def test_exactly_the_published_ranges_can_be_read(bench, heading, function):
    section = PAGE.split(f"## {heading} registers")[1].split("\n## ")[0]
    listed = set()
    for first, last, name in re.findall(r"^\| (\d+)-?(\d*) \| `(\w+)`", section, re.M):
        if not (function == 3 and name.startswith("check")):
            listed.update(range(int(first), int(last or first) + 1))
    for address in range(350):
        if address in listed:
            bench.read(address, 1, function)
        else:
            with pytest.raises(Refused, match="02"):
                bench.read(address, 1, function)


def test_the_status_words_are_the_shared_codes():
    assert {status.label: 100 + status for status in Status if status <= Status.OUTSIDE_TRAINING} == STATUS


def test_the_pin_table(tmp_path):
    require("cc")
    rows = re.findall(r"^\| ([\w, -]+) \| (own|USB's) \| \d+ \| \d+ \| (\d+) \| (\d+) \|$", PAGE, re.M)
    tabled = defaultdict(dict)
    for boards, uart, enable, defaults in rows:
        for board in boards.split(", "):
            tabled[board] |= {"BUS_ENABLE" if uart == "own" else "ENABLE": enable, "DEFAULTS": defaults}
    assert tabled.keys() >= {"uno", "nano", "mega", "esp32", "esp32-c3"}
    for board, pins in tabled.items():
        (tmp_path / "hhv_registry.h").write_text(f"#define HHV_BOARD_{board.upper().replace('-', '_')}\n")
        macros = subprocess.check_output(
            ["cc", "-E", "-dM", "-I", tmp_path, SOURCES / "modbus_pins.h"], text=True
        )
        assert dict(re.findall(r"MODBUS_(\w+)_PIN (\d+)", macros)) == pins


def test_a_model_with_too_many_inputs_is_refused():
    wide = fuel_model(" ".join(f"x{index}" for index in range(21)), "dry")
    with pytest.raises(InputError, match=r"21 inputs.*room for 20"):
        find_application("modbus").generate({"wide": wide})
