"""The limit on an AVR's stack, against the compiler's own count and against the stack that is used."""

import pytest

from hhv_codegen.errors import ToolError
from hhv_host import Device
from hhv_host.build import build_firmware
from hhv_host.toolchain.avr_stack import max_stack
from hhv_host.toolchain.run_and_cache import run_tool
from hhv_host.virtual import start_board
from tests.support import require
from tests.support.devices import AVR_TOOLS, linear_model

CHIPS = ["atmega328p", "atmega2560"]
PRELUDE = """
#include <avr/interrupt.h>
#define APART __attribute__((noinline, noclone))
volatile char sink;
ISR(TIMER0_OVF_vect) { volatile char frame[9]; frame[sink] = 1; }
APART int on_key(void) { volatile char frame[BYTES]; return frame[sink]; }
"""
POINTER = "int (*volatile pointer)(void) = on_key;\n"
CALL = POINTER + "int main(void) { return pointer() + 1; }"
CASES = "".join(f"case {case}: sink = {case * case}; sink = {case}; break;" for case in range(20))
ROUTES = {
    "a pointer in flash": """
        int (*const __flash table[])(void) = {0, on_key};
        int main(void) { return table[sink]() + 1; }""",
    "a pointer made in code": """
        int (*volatile pointer)(void);
        int main(void) { pointer = on_key; return pointer() + 1; }""",
    "a pointer to a static function": """
        static int hidden(void) { return on_key() + 1; }
        int (*volatile pointer)(void) = hidden;
        int main(void) { return pointer() + 1; }""",
    "a tail call": "APART int pass(void) { return on_key(); } int main(void) { return pass() + 1; }",
    "a tail call through a pointer": POINTER
    + "APART int pass(void) { return pointer(); } int main(void) { return pass() + 1; }",
    "a case of a switch": "int main(void) { switch (sink) {" + CASES + "case 20: sink = on_key(); } }",
    "a switch behind a pointer": "int choose(void) { switch (sink) {"
    + CASES
    + """case 20: sink = on_key(); } return 0; }
        int (*volatile pointer)(void) = choose;
        int main(void) { return pointer() + 1; }""",
    "a computed goto": """
        int main(void) {
            static void *const labels[] = {&&light, &&heavy};
            goto *labels[sink];
            heavy: sink = on_key();
            light: return 0;
        }""",
    "a constructor": "__attribute__((constructor)) void early(void) { sink = on_key(); } int main(void) {}",
}
UNBOUNDED = {
    "again may call itself": """
        APART void again(void) { if (sink) again(); sink = 1; }
        int main(void) { again(); }""",
    "ping -> pong -> ping": """
        void pong(void);
        APART void ping(void) { if (sink) pong(); sink = 1; }
        APART void pong(void) { if (sink) ping(); sink = 2; }
        int main(void) { ping(); }""",
    "indirect may call itself": """
        void (*volatile pointer)(void);
        void indirect(void) { pointer(); sink = 1; }
        int main(void) { pointer = indirect; pointer(); }""",
    "sized has a frame of unknown size": """
        APART int sized(int count) { volatile char frame[count]; return frame[sink]; }
        int main(void) { return sized(sink); }""",
    "main has a frame of unknown size": "int main(void) { return *(volatile char *)__builtin_alloca(sink); }",
    "moves the stack": "int main(void) { SPH = sink; }",
    "lets an interrupt be interrupted": "ISR(INT0_vect, ISR_NOBLOCK) { sink = 1; } int main(void) {}",
    "no function's address is taken": "int main(void) { return ((int (*)(void))(int)sink)() + 1; }",
}


def linked(folder, program, chip="atmega328p", frame=1000, flags=("-Wl,--relax,--emit-relocs",)):
    """The image, and the sum of its functions' stacks as the compiler counts them."""
    require("avr-gcc")
    (folder / "main.c").write_text(PRELUDE + program)
    for step in (("-fstack-usage", f"-DBYTES={frame}", "-c", "main.c"), ("main.o", "-o", "main.elf")):
        run_tool("avr-gcc", "-Os", f"-mmcu={chip}", *flags, *step, doing="Building", folder=folder)
    counted = sum(int(line.split()[-2]) for line in (folder / "main.su").read_text().splitlines())
    return folder / "main.elf", counted


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("frame", [1, 2, 5, 6, 63, 64, 255, 256, 257, 512, 1000])
def test_every_way_to_make_a_frame_is_counted_as_the_compiler_counts_it(tmp_path, chip, frame):
    image, counted = linked(tmp_path, CALL, chip, frame)
    assert counted <= max_stack(image) <= counted + 4


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("route", ROUTES)
def test_a_frame_counts_however_it_is_reached(tmp_path, chip, route):
    image, counted = linked(tmp_path, ROUTES[route], chip)
    # The compiler counts a return address for a tail call too, and does not count the start-up code.
    assert counted - 3 <= max_stack(image) <= counted + 8


def test_a_function_whose_address_is_not_taken_is_no_target(tmp_path):
    image, _ = linked(tmp_path, "int light(void) { return 1; }" + CALL.replace("on_key", "light"))
    assert max_stack(image) < 40


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("cause", UNBOUNDED)
def test_what_cannot_be_bounded_is_refused(tmp_path, chip, cause):
    image, _ = linked(tmp_path, UNBOUNDED[cause], chip)
    with pytest.raises(ToolError, match=cause):
        max_stack(image)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [((), "without --emit-relocs"), (("-mcall-prologues", "-Wl,--emit-relocs"), "cannot be bounded")],
)
def test_an_image_that_is_built_another_way_is_refused(tmp_path, flags, cause):
    image, _ = linked(tmp_path, CALL, flags=flags)
    with pytest.raises(ToolError, match=cause):
        max_stack(image)


@pytest.mark.parametrize(("board", "inputs"), [("uno", 3), ("uno", 100), ("mega", 255)])
def test_the_limit_holds_and_is_close(board, inputs):
    require(*AVR_TOOLS)
    firmware = build_firmware({"wide": linear_model(inputs)}, board)
    with start_board(board, firmware) as running, Device(running.port) as device:
        assert device.predict([[1.0] * inputs]).value == pytest.approx(1 + 0.2 * inputs, abs=0.005)
        used = firmware.board.ram_bytes - firmware.ram_bytes - int(running.ask("free"))
    assert used <= firmware.stack_bytes <= used + 250
