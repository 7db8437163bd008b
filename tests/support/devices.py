"""Synthetic models, sanitized builds and stand-in ports for the tests of the firmware and the link."""

import contextlib
import dataclasses
import os
import select
import subprocess
import threading
import tty

import numpy as np
from intelhex import IntelHex

from hhv_codegen.importers.join_trees import Tree, forest_of
from hhv_codegen.model.model import Constraint, Input, Interval, Model, Target
from hhv_codegen.model.terms import Linear
from hhv_host.build import image_of
from hhv_host.toolchain.run_and_cache import cached, mirror, run_tool
from tests.support import require

STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wpedantic", "-Werror")
SANITIZED = ("-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
AVR_TOOLS = ("avr-gcc", "avrdude", "cc")


def synthetic_model(terms, names, **fields):
    inputs = tuple(Input(name=name, unit="wt%", accepted=(-10, 100), trained=(0, 80)) for name in names)
    fields = {"tolerance": 0.005, "interval": Interval(level=0.95, half_width=0.5), **fields}
    return Model(target=Target(name="y", unit="MJ/kg", basis="dry"), inputs=inputs, terms=terms, **fields)


def linear_model(count=3, intercept=1.0, names=None):
    term = Linear(intercept=intercept, weights=np.linspace(0.1, 0.3, count))
    return synthetic_model((term,), names or [f"x{index}" for index in range(count)])


def stumps_model(changed_leaf=0.0):
    """Six stumps on two inputs, whose thresholds are values that a person would type."""

    def stump(feature, threshold, low, high):
        fields = ([feature, -1, -1], [float(np.float32(threshold)), 0, 0], [1, -1, -1], [2, -1, -1])
        return Tree(*map(np.array, (*fields, [False] * 3, [0, low, high])))

    splits = [(0, 70.12), (0, 3.141592654), (0, -0.001), (1, 1e-05), (1, 0.3), (1, 41.7)]
    trees = [stump(*split, changed_leaf * (index == 0), 0.5 * 2**index) for index, split in enumerate(splits)]
    total = Constraint(name="total", weights=(1.0, 1.0), accepted=(-20, 150))
    return synthetic_model((forest_of(trees, 10.0),), ["a", "b"], constraints=(total,))


def sanitized_program(sources):
    """These C files, built for the host with warnings as errors and with sanitizers."""
    require("cc")

    def make(folder):
        mirror(sources, folder / "src")
        units = [name for name in sources if name.endswith(".c")]
        flags = ("-std=c99", *STRICT, *SANITIZED)
        run_tool("cc", *flags, *units, "-o", folder / "program", doing="Building", folder=folder / "src")

    return cached("sanitized", [*STRICT, *SANITIZED, *sources.values()], make) / "program"


def output_of(program, given):
    result = subprocess.run([program], input=given, capture_output=True)
    assert (result.returncode, result.stderr.decode()) == (0, "")
    return result.stdout


def rebuilt(firmware, changes):
    """The firmware with some of its source files replaced."""
    sources = {**firmware.sources, **changes}
    assert sources != firmware.sources
    image = image_of(sources, firmware.board.name, firmware.app)
    return dataclasses.replace(firmware, sources=sources, image=image, elf=image.with_name(firmware.elf.name))


def with_flipped_bit(firmware, folder, find_address):
    """The AVR firmware, damaged where `find_address` points in its flash."""
    image, flash = folder / "damaged.hex", IntelHex(str(firmware.image))
    flash[find_address(flash.tobinstr())] ^= 1
    flash.write_hex_file(str(image))
    return dataclasses.replace(firmware, image=image)


@contextlib.contextmanager
def stand_in_port(reply=lambda received: b""):
    """The name of a pseudo-terminal on which `reply` plays the board."""
    master, slave = os.openpty()
    tty.setraw(slave)
    done = threading.Event()

    def serve():
        while not done.is_set():
            if select.select([master], [], [], 0.02)[0]:
                os.write(master, reply(os.read(master, 4096)))

    server = threading.Thread(target=serve)
    server.start()
    try:
        yield os.ttyname(slave)
    finally:
        done.set()
        server.join()
        os.close(master)
        os.close(slave)


class TappedLine:
    """A serial port whose writes are recorded, and whose reads can be given extra bytes."""

    def __init__(self, port, before_write=lambda line, data: None):
        self._port, self._before_write = port, before_write
        self.written, self.extra = [], b""

    def __getattr__(self, name):
        return getattr(self._port, name)

    def write(self, data):
        self._before_write(self, data)
        self.written.append(data)
        self._port.write(data)

    def read(self, size):
        extra, self.extra = self.extra, b""
        return extra or self._port.read(size)
