import re
import runpy
import subprocess

import pytest

from tests.support import ROOT, hhv, require


def test_the_feeder_holds_its_heat(tmp_path, capsys):
    require("cc")
    runpy.run_path(ROOT / "examples" / "feeder.py")["main"](str(tmp_path / "plot.png"))
    controlled, _, fixed = map(float, re.findall(r"RMS error ([\d.]+) kW", capsys.readouterr().out))
    assert controlled < 25 < 75 < fixed
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_cofiring_builds_from_an_exported_library(tmp_path):
    require("cc")
    hhv("export", "biomass", "--library", "-o", tmp_path)
    sources = [ROOT / "examples" / "cofiring.c", *(tmp_path / "src").glob("hhv_*.c")]
    program = tmp_path / "cofiring"
    subprocess.run(["cc", "-Wall", "-Werror", "-I", tmp_path / "src", *sources, "-o", program], check=True)
    output = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    coal = (33 - 0.2122 * 5.5 - 0.0008 * 13.5) * 0.88 * 0.9 - 0.02443 * 10
    wood = (20 - 0.2122 * 6 - 0.0008 * 43) * 0.6 - 0.02443 * 40
    feed = float(re.search(r"feed ([\d.]+) kg/h", output)[1])
    assert feed == pytest.approx(3.6 * 500 / 0.85 / (0.7 * coal + 0.3 * wood), abs=0.05)
