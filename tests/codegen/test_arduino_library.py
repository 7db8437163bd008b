"""`hhv export --library`, used as PlatformIO and the Arduino IDE use it."""

import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import serial
from xgboost import XGBRegressor

import hhv_codegen
import hhv_trainer
from hhv_codegen.boards import BOARDS
from hhv_host.boards import SUPPORT
from hhv_host.toolchain.avr import ARDUINO_CORE
from hhv_host.virtual import start_board
from tests.codegen.drawn_outputs import draw_wide_model
from tests.codegen.importers.samples import table
from tests.support import hhv, hhv_json, require
from tests.support.processors import Function, run

# hhvkit's offline platform builds only what its own firmware needs of the Arduino core.
SERIAL_SOURCES = "HardwareSerial", "HardwareSerial0", "Print"


def test_platformio_installs_it_and_the_example_runs_on_an_uno(tmp_path):
    require("avr-gcc", "avrdude")
    library, project = tmp_path / "library", tmp_path / "project"
    exported = hhv_json("export", "coal-daf", "-o", library, "--library", "--board", "uno")
    shutil.copytree(library / "examples" / "coal_daf_example", project / "src")
    for name in SERIAL_SOURCES:
        shutil.copy(ARDUINO_CORE / "cores" / "arduino" / f"{name}.cpp", project / "src")
    toolchain = SUPPORT["uno"].toolchain
    toolchain.write_platform(BOARDS["uno"], project / "system-avr")
    (project / "platformio.ini").write_text(
        f"[env:uno]\nplatform = symlink://system-avr\nboard = uno\nframework = arduino\nlib_deps = file://{library}\n"
    )
    environment = {**os.environ, **toolchain.environment(project)}
    built = subprocess.run(
        [sys.executable, "-m", "platformio", "run"],
        cwd=project,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert built.returncode == 0 and "warning" not in built.stderr, built.stderr

    firmware = SimpleNamespace(image=project / ".pio" / "build" / "uno" / "firmware.hex", app="serial")
    with start_board("uno", firmware) as board, serial.Serial(board.port, 115200, timeout=60) as port:
        assert port.read_until(b"The self-test passed.\r\n").endswith(b"passed.\r\n")
        printed = re.search(r"HHV = (\S+) MJ/kg daf", port.read_until(b"daf").decode())
    sketch = (project / "src" / "coal_daf_example.ino").read_text()
    row = [float(value) for value in re.findall(r"\] = (\S+)f;", sketch)]
    expected = hhv_trainer.load("coal-daf").predict(row)[0]
    assert float(printed[1]) == pytest.approx(expected, abs=exported["max_error"] + 0.001)


def test_only_a_fuel_model_brings_the_fuel_arithmetic(tmp_path):
    XGBRegressor(n_estimators=2).fit(*table()).save_model(tmp_path / "pump.json")
    for _ in range(2):
        hhv("export", tmp_path / "pump.json", "-o", tmp_path / "pump", "--library")
        hhv("export", "biomass", "-o", tmp_path / "biomass", "--library")
    assert sorted(path.name for path in (tmp_path / "pump" / "src").iterdir()) == ["pump.c", "pump.h"]
    assert (tmp_path / "biomass" / "src" / "hhv_combustion.h").exists()
    properties = dict(
        line.split("=", 1) for line in (tmp_path / "pump" / "library.properties").read_text().splitlines()
    )
    assert properties.keys() >= {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"}


@pytest.mark.parametrize("layout", ["speed", "size"])
def test_the_self_test_fails_on_changed_code(layout, tmp_path):
    require("avr-gcc")
    x, y = table()
    compiled = hhv_codegen.export(
        XGBRegressor(n_estimators=9).fit(x, y), tmp_path, optimize=layout, library=True
    )
    caller = '#include "model.h"\nint test(const float *x, float *out) { return model_self_test(); }'

    def status(source):
        return run(
            Function({"model.c": source, "model.h": compiled.header, "test.c": caller}, "test"),
            x[:1],
            "atmega328p",
        ).status[0]

    changed = re.sub(r"(total = UINT32_C\(\d+\))", r"\1 + 64", compiled.source)
    assert changed != compiled.source
    assert (status(compiled.source), status(changed)) == (0, -5)


def built_as_the_ide_does(library, sketch):
    require("arduino-builder", "avr-gcc")
    build = library.parents[1] / "build"
    build.mkdir(exist_ok=True)
    command = [
        *("arduino-builder", "-hardware", ARDUINO_CORE.parents[1], "-hardware", "/usr/share/arduino-builder"),
        *("-tools", "/usr/bin", "-libraries", library.parent),
        *("-build-path", build, "-fqbn", "arduino:avr:uno"),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        library / "examples" / sketch / f"{sketch}.ino",
    ]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return SimpleNamespace(image=build / f"{sketch}.ino.hex", app="serial")


def test_arduino_builder_compiles_a_classifiers_sketches_and_the_linked_one_verifies(tmp_path, model_file):
    library, model = tmp_path / "libraries" / "belt", draw_wide_model("one-against-rest", 2)
    saved = model_file(model, "belt")
    hhv("export", saved, "-o", library, "--library", "--link", "--board", "uno")
    sketch = (library / "examples" / "belt_example" / "belt_example.ino").read_text()
    row = [float(value) for value in re.findall(r"\] = (\S+)f;", sketch)]
    firmware = built_as_the_ide_does(library, "belt_example")
    with start_board("uno", firmware) as board, serial.Serial(board.port, 115200, timeout=60) as port:
        said = (port.read_until(b"class = ") + port.readline()).decode()
    assert "The self-test passed." in said
    assert said.endswith(f"class = {model.classes.names[model.classify(row)[0]]}\r\n")
    values = [float(value) for value in re.findall(r"= ([\d.]+)", said)]
    assert values == pytest.approx(model.predict(row)[0], abs=2 * model.tolerance)
    with start_board("uno", built_as_the_ide_does(library, "belt_link")) as board:
        assert hhv_json("verify", saved, "--port", board.port, "--vectors", 50)["passed"]
