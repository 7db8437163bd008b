"""Synthetic fuel models, and the meter's firmware built for the host under sanitizers."""

import subprocess
from pathlib import Path

import numpy as np

from hhv_codegen.boards import find_board
from hhv_codegen.compiler.choose_layout import Options, compile_models
from hhv_codegen.model.model import Input, Interval, Model, Target
from hhv_codegen.model.terms import Linear
from hhv_host.apps import find_application
from hhv_host.apps.handheld.virtual_panel import Panel
from hhv_host.image_sources import c_names, firmware_sources
from hhv_trainer.chemistry.closure import closure_constraints
from tests.support.devices import sanitized_program

HERE = Path(__file__).parent
BASES = ("ar", "ad", "dry", "daf")
_WEIGHTS = {"C": 0.35, "H": 1.18, "N": -0.02, "O": -0.1, "S": 0.1, "ash": -0.02, "moisture": -0.01}
_WEIGHTS |= {"VM": 0.16, "FC": 0.35}


def fuel_model(names, basis, half_width=0.3, intercept=0.0):
    """A line that accepts hydrogen up to 10 wt%, and was trained on sulfur up to 5 wt%."""
    names = names.split()
    return Model(
        target=Target(name="HHV", unit="MJ/kg", basis=basis),
        inputs=tuple(
            Input(
                name=name,
                unit="wt%",
                accepted=(0.0, 10.0 if name == "H" else 100.0),
                trained=(0.0, {"H": 10.0, "S": 5.0}.get(name, 100.0)),
            )
            for name in names
        ),
        constraints=closure_constraints(names, basis),
        tolerance=0.001,
        interval=Interval(level=0.95, half_width=half_width) if half_width else None,
        terms=(Linear(intercept=intercept, weights=np.array([_WEIGHTS[name] for name in names])),),
    )


MODELS = {
    "coal": fuel_model("C H N O S ash moisture", "ar"),
    "wood": fuel_model("C H N", "dry", half_width=1.25, intercept=-4.0),
    "pure": fuel_model("C H N S", "daf"),
    "proximate": fuel_model("VM FC ash moisture", "ad", half_width=None),
}
# On the coal model, as received: 24.395 + 5.3336 - 0.028 - 0.81 + 0.128 - 0.18 - 0.06 = 28.7786 MJ/kg.
COAL_KEYS = "69.7#4.52#1.4#8.1#1.28#9#6#"
START_COAL = "###"


def host_program(models, board="uno"):
    compiled = compile_models(c_names(models), Options(board="native", self_test=True))
    sources = firmware_sources(compiled, find_board(board), find_application("handheld"))
    return sanitized_program(sources | {"bench.c": (HERE / "bench.c").read_text()})


class PowerCutError(Exception):
    pass


class HostMeter:
    """One run of bench.c, from power-up to the end of a `with` block."""

    def __init__(self, program, eeprom):
        self.process = subprocess.Popen(
            [program, eeprom],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={"ASAN_OPTIONS": "detect_leaks=0"},
        )
        self.panel = Panel(self)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate()
        assert self.process.returncode == 0

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, "the firmware stopped"
        if answer.endswith("dead\n"):
            raise PowerCutError
        return answer.rstrip("\n")

    def command(self, line):
        return self.ask(f"say {line}").replace("|", "\n").strip()

    def press(self, keys):
        return press(self.panel, keys)

    def log(self):
        """The stored readings' lines by number."""
        newest = int(self.command("log").split()[-1])
        lines = {number: self.command(f"log {number}") for number in range(max(newest - 25, 0), newest + 2)}
        return {number: line for number, line in lines.items() if line != "none"}


def press(panel, keys):
    """The screen after these keys, as one string with its runs of spaces closed up."""
    panel.press(keys)
    return " | ".join(" ".join(line.split()) for line in panel.lines())


def choose(name, basis, wet=False):
    """The keys that take a new meter from its first screen to the first prompt."""
    question = "D" * wet + "#" if basis in ("ar", "ad") else ""
    return "D" * list(MODELS).index(name) + "#" + "D" * BASES.index(basis) + "#" + question
