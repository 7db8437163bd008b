"""The Modbus application on the host, under sanitizers, addressed through the published register map."""

import re
import struct
import subprocess
from pathlib import Path

import numpy as np
from pymodbus.framer import FramerRTU

from hhv_codegen.boards import find_board
from hhv_codegen.compiler.choose_layout import Options, compile_models
from hhv_codegen.model.model import Input, Interval, Model, Target
from hhv_codegen.model.terms import Linear
from hhv_host.apps import find_application
from hhv_host.image_sources import c_names, firmware_sources
from hhv_trainer.chemistry.closure import closure_constraints
from tests.support import ROOT, require

HERE = Path(__file__).parent
PAGE = (ROOT / "docs" / "modbus.md").read_text(encoding="utf-8")
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-g", "-O1"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def published(heading):
    """The rows of one table of the page, as name: first number."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return {name: int(first) for first, name in re.findall(r"^\| (\d+)[-\d]* \| `(\w+)`", section, re.M)}


HOLDING, INPUT, STATUS = published("Holding registers"), published("Input registers"), published("Status")
FLOATS = ("hhv", "low", "high", "gross_as_fired", "net_as_fired", "feed_rate", "age", "test_float")
WORDS = ("status", "basis", "feed_status", "counter", "analysis_size", "waiting")

_WEIGHTS = {"C": 0.3491, "H": 1.1783, "S": 0.1005, "O": -0.1034, "N": -0.0151, "FC": 0.3536, "VM": 0.1559}


def fuel_model(names, basis):
    """A synthetic model with plausible weights."""
    names = names.split()
    return Model(
        target=Target(name="HHV", unit="MJ/kg", basis=basis),
        inputs=tuple(Input(name=name, unit="wt%", accepted=(0, 100), trained=(0, 90)) for name in names),
        constraints=closure_constraints(names, basis),
        tolerance=0.005,
        interval=Interval(level=0.9, half_width=0.5),
        terms=(Linear(intercept=0.0, weights=np.array([_WEIGHTS.get(name, 0.0) for name in names])),),
    )


MODELS = {
    "daf": fuel_model("C H N S", "daf"),
    "dry": fuel_model("C H N O S", "dry"),
    "whole": fuel_model("C H N O S ash moisture", "ar"),
    "air_dried": fuel_model("C H S", "ad"),
    "proximate": fuel_model("VM FC ash moisture", "ad"),
    "widest": Model(
        target=Target(name="flow", unit="m³/h"),
        inputs=tuple(Input(name=f"x{index}", accepted=(-10, 10)) for index in range(20)),
        tolerance=0.01,
        terms=(Linear(intercept=1.0, weights=np.linspace(-1, 2, 20)),),
    ),
}


def build_on_bench(folder, main, *, app="modbus", models=MODELS, flags=(), edit=None):
    """Compile an application with the bench's board. `edit` may change the sources, by file name."""
    require("clang")
    compiled = compile_models(c_names(models), Options(board="native", self_test=True))
    sources = dict(firmware_sources(compiled, find_board("native"), find_application(app)))
    if edit:
        edit(sources)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")
    units = [*(folder / name for name in sources if name.endswith(".c")), HERE / "bench_hal.c", main]
    program = folder / main.stem
    subprocess.run(
        ["clang", *STRICT, *SANITIZED, *flags, "-I", folder, "-I", HERE, *units, "-o", program], check=True
    )
    return program


def framed(message):
    return message + FramerRTU.compute_CRC(message).to_bytes(2)


def floats(*values):
    return struct.pack(f">{len(values)}f", *values)


def words(*values):
    return struct.pack(f">{len(values)}H", *values)


def decode_result(data):
    result = {name: struct.unpack_from(">f", data, 2 * INPUT[name])[0] for name in FLOATS}
    result |= {name: struct.unpack_from(">H", data, 2 * INPUT[name])[0] for name in WORDS}
    return result | {"model_id": data[2 * INPUT["model_id"] :][:8].hex()}


class Refused(Exception):
    pass


class Bench:
    def __init__(self, program):
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.unit = 1

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.communicate()
        assert self.process.returncode == 0

    def ask(self, command, number=0, data=b""):
        print(command, int(number), data.hex(), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, "the firmware stopped"
        return line.split()

    def listen(self):
        self.reply_after_us, *sent = self.ask("run", 100_000)
        return bytes.fromhex("".join(sent))

    def send(self, frame):
        self.ask("queue", 0, frame)
        return self.listen()

    def request(self, function, body):
        reply = self.send(framed(bytes([self.unit, function]) + body))
        assert reply == framed(reply[:-2])
        assert (reply[0], reply[1] & 0x7F) == (self.unit, function)
        if reply[1] & 0x80:
            raise Refused(f"exception {reply[2]:02d}")
        return reply[2:-2]

    def read(self, first, count, function=4):
        reply = self.request(function, words(first, count))
        assert reply[0] == len(reply) - 1 == 2 * count
        return reply[1:]

    def write(self, first, data):
        head = words(HOLDING.get(first, first), len(data) // 2)
        assert self.request(16, head + bytes([len(data)]) + data) == head

    def set(self, address, value):
        body = words(HOLDING.get(address, address), value)
        assert self.request(6, body) == body

    def choose(self, name):
        self.set("model", list(MODELS).index(name))

    def result(self):
        return decode_result(self.read(0, 26))

    def settings(self):
        return struct.unpack(">6H", self.read(HOLDING["unit"], 6, function=3))
