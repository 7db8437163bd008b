"""Images for the bare ESP32-C3, and the virtual board that runs them."""

import functools

import hhv_trainer
from hhv_host.build import build_firmware
from hhv_host.virtual import start_board
from tests.support import require
from tests.support.devices import rebuilt

BOARD = "esp32-c3-bare"
COAL = {"C": 69.7, "H": 4.52, "N": 1.4, "O": 8.1, "S": 1.28, "ash": 9, "moisture": 6}


@functools.cache
def image(app):
    require("riscv64-unknown-elf-gcc")
    return build_firmware({name: hhv_trainer.load(name) for name in ("coal", "biomass")}, BOARD, app)


def edited(app, file, old, new):
    return rebuilt(image(app), {file: image(app).sources[file].replace(old, new)})


def running(firmware, *commands):
    return start_board(BOARD, firmware, commands)


def coal_and_its_answer():
    """The analysis in the model's order, and what the twin makes of it."""
    compiled = image("serial").compiled[0]
    row = compiled.model.rows([COAL[name] for name in compiled.model.input_names])
    return row[0].tolist(), float(compiled.twin.run(row).value[0])
