"""A full disk, a kill, a damaged cache and a library that does not load."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import hhv_host
from hhv_host.build import build_firmware
from hhv_host.toolchain.run_and_cache import cached
from tests.support import ROOT, require
from tests.support.devices import AVR_TOOLS, linear_model

LAB, NEW = ROOT / "examples" / "biomass-lab.csv", ROOT / "examples" / "biomass-new.csv"
HHV = (sys.executable, "-m", "hhv_host")


def run(*arguments, stdout=subprocess.PIPE, **keywords):
    command = [*HHV, *map(str, arguments)]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, **keywords)


def one_line(result, words):
    assert result.returncode in (2, 3) and "Traceback" not in result.stderr, result.stderr
    last = result.stderr.splitlines()[-1]
    assert last.startswith("Error: ") and words in last


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        ("predict", "biomass", LAB, "-o", "out.csv"),
        ("predict", "biomass", LAB, "-o", "out.xlsx"),
        ("export", "coal", "--library", "-o", "."),
        ("build", "coal", "--board", "native"),
    ],
    ids=["csv", "xlsx", "export", "build"],
)
def test_a_full_disk_gets_one_line_and_loses_nothing(command, tmp_path_factory):
    hhv_host.predict("biomass", NEW, output="out.csv")
    hhv_host.export("coal", ".", library=True, tolerance=0.1)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    result = run(
        *command,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)),
        env=os.environ | {"HHV_CACHE": str(tmp_path_factory.mktemp("cache")), "PYTHONDONTWRITEBYTECODE": "1"},
    )
    one_line(result, "File too large")
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_printing_to_a_full_disk_gets_one_line(options):
    with Path("/dev/full").open("w") as full:
        one_line(run("info", "coal", *options, stdout=full), "No space left")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def running(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if alive(process)]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", ["train", "build"])
def test_killing_a_command_ends_all_that_it_started(command, ending, tmp_path):
    require("cc")
    # A compiler that takes its time, and has a child of its own.
    Path("cc").write_text("#!/bin/sh\nsleep 600 &\nwait\n")
    Path("cc").chmod(0o755)
    arguments, sign = {
        "train": ((LAB, "-o", "m.json", "--model", "xgboost", "--full", "--jobs", "2"), "LokyProcess"),
        "build": (("coal", "--board", "native"), "sleep"),
    }[command]
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HHV_CACHE": str(tmp_path)}
    with psutil.Popen([*HHV, command, *arguments], env=environment, stderr=subprocess.DEVNULL) as process:

        def at_work():
            children = process.children(recursive=True)
            try:
                return any(sign in " ".join(child.cmdline()) for child in children) and children
            except psutil.NoSuchProcess:
                return False

        started = []
        try:
            started = wait_for(at_work)
            process.send_signal(ending)
            wait_for(lambda: not running([process, *started]), 60)
        finally:
            for left in running([process, *started]):
                left.kill()


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_text(""), lambda path: path.chmod(0o644)]
)
def test_a_damaged_product_is_made_again_and_a_sound_one_is_not(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("HHV_CACHE", str(tmp_path))
    made = []

    def make(folder):
        made.append(folder)
        (folder / "program").write_text("whole")
        (folder / "program").chmod(0o755)

    damage(cached("tools", ["a"], make) / "program")
    for _ in range(2):
        assert (cached("tools", ["a"], make) / "program").read_text() == "whole"
    assert len(made) == 2


def test_an_image_is_built_again_though_platformio_holds_a_damaged_copy_too(tmp_path, monkeypatch):
    require(*AVR_TOOLS)
    monkeypatch.setenv("HHV_CACHE", str(tmp_path))
    models = {"line": linear_model(1)}
    first = build_firmware(models, "uno")
    image = first.image.read_bytes()
    for path in tmp_path.rglob("firmware.hex"):
        path.write_text("")
    first.elf.unlink()
    again = build_firmware(models, "uno")
    assert again.image.read_bytes() == image and again.flash_bytes == first.flash_bytes > 0


def test_without_xgboost_the_other_families_train_and_the_cure_is_told(tmp_path):
    Path("xgboost.py").write_text(
        'raise ValueError("\\nXGBoost Library (libxgboost.so) could not be loaded.\\nLikely causes:\\n libomp")'
    )
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}
    train = ("train", LAB, "-o", "m.json", "--inputs", "C", "--jobs", 1)
    result = run(*train, env=environment)
    assert result.returncode == 0 and "brew install libomp" in result.stderr, result.stderr
    one_line(run(*train, "--model", "xgboost", env=environment), "brew install libomp")
    doctor = (
        "import hhv_host.api.doctor as d; d.SUPPORT = {'esp32': d.SUPPORT['esp32']}; d.VIRTUAL_BOARDS = []"
    )
    script = f"{doctor}; from hhv_host.cli import main; main(['doctor', '--json'])"
    said = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert "brew install libomp" in json.loads(said)["xgboost_problem"]
