"""The limit on an AVR's stack, against the compiler's own count and against the stack that is used."""

import pytest

from hhv_host import Device
from hhv_host.build import build_firmware
from hhv_host.toolchain.avr_stack import max_stack
from hhv_host.toolchain.run_and_cache import run_tool
from hhv_host.virtual import start_board
from tests.support import require
from tests.support.devices import AVR_TOOLS, linear_model

PROGRAM = """
#include <avr/interrupt.h>
volatile char sink;
ISR(TIMER0_OVF_vect) { volatile char frame[9]; frame[sink] = 1; }
int model_a_self_test(void) { volatile char frame[BYTES]; return frame[sink]; }
int (*volatile pointer)(void) = model_a_self_test;
int main(void) { return pointer() + 1; }
"""


@pytest.mark.parametrize("chip", ["atmega328p", "atmega2560"])
@pytest.mark.parametrize("frame", [1, 2, 5, 6, 63, 64, 255, 256, 257, 512, 1000])
def test_every_way_to_make_a_frame_is_counted_as_the_compiler_counts_it(tmp_path, chip, frame):
    require("avr-gcc")
    (tmp_path / "main.c").write_text(PROGRAM)
    for step in (("-fstack-usage", f"-DBYTES={frame}", "-c", "main.c"), ("main.o", "-o", "main.elf")):
        run_tool("avr-gcc", "-Os", f"-mmcu={chip}", *step, doing="Building", folder=tmp_path)
    counted = sum(int(line.split()[-2]) for line in (tmp_path / "main.su").read_text().splitlines())
    assert counted <= max_stack(tmp_path / "main.elf") <= counted + 20


@pytest.mark.parametrize(("board", "inputs"), [("uno", 3), ("uno", 100), ("mega", 255)])
def test_the_limit_holds_and_is_close(board, inputs):
    require(*AVR_TOOLS)
    firmware = build_firmware({"wide": linear_model(inputs)}, board)
    with start_board(board, firmware) as running, Device(running.port) as device:
        assert device.predict([[1.0] * inputs]).value == pytest.approx(1 + 0.2 * inputs, abs=0.005)
        used = firmware.board.ram_bytes - firmware.ram_bytes - int(running.ask("free"))
    assert used <= firmware.stack_bytes <= used + 250
