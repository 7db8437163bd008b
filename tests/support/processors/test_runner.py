"""The measuring instrument itself, on functions whose cost is known."""

import numpy as np
import pytest

from hhv_codegen.errors import ToolError
from tests.support import require
from tests.support.processors import PROCESSORS, RUNNABLE, Function, run

BOARDS = [name for name in RUNNABLE if name != "host"]
ROWS = np.array([[1.5, -2], [-0.0, 0], [3, 4]], np.float32)


def function(body, before=""):
    return Function({"f.c": f"{before}\nint f(const float *x, float *out) {{ {body} }}"}, "f")


@pytest.mark.parametrize("target", BOARDS)
def test_a_thousand_idle_instructions_cost_a_thousand(target):
    require(*PROCESSORS[target].tools)
    short, long = (
        run(function(f'__asm__(".rept {count}\\nnop\\n.endr"); return 7;'), ROWS, target)
        for count in (2, 1002)
    )
    assert (long.cost - short.cost).tolist() == [1000] * 3
    assert 4 < short.cost[0] < 25
    assert long.flash_bytes - short.flash_bytes == pytest.approx(2000, abs=8)
    assert (long.status == 7).all()


@pytest.mark.parametrize("target", [name for name in RUNNABLE if name != "xtensa"])
def test_library_routines_and_static_data_are_counted(target):
    require(*PROCESSORS[target].tools)
    copy = run(function("*out = x[0]; return -2;"), ROWS, target)
    body = "*out = expf(x[0]) + table[(int)x[1] & 63]; return 0;"
    result = run(function(body, "#include <math.h>\nfloat table[64] = {10};"), ROWS, target)
    assert copy.value.tobytes() == ROWS[:, 0].tobytes() and (copy.status == -2).all()
    np.testing.assert_allclose(result.value, np.exp(ROWS[:, 0]) + np.array([0, 10, 0]), rtol=1e-6)
    assert result.ram_bytes >= 256
    if target != "host":
        assert copy.ram_bytes == 0 and copy.flash_bytes < 50 and result.flash_bytes > 600


@pytest.mark.parametrize("target", RUNNABLE)
def test_a_crash_is_an_error(target):
    require(*PROCESSORS[target].tools)
    crash = '__asm__("jmp 0");' if PROCESSORS[target].is_avr else "__builtin_trap();"
    with pytest.raises(ToolError):
        run(function(f"{crash} return 0;"), ROWS, target)


def test_an_avr_profile_accounts_for_every_cycle_and_the_stack():
    require("avr-gcc")
    body = "volatile char frame[300]; frame[0] = 0; *out = x[0] / 3; return frame[0];"
    result = run(function(body), ROWS, "atmega328p", profile=True)
    assert sum(result.profile.values()) == pytest.approx(result.cost.mean())
    assert "div" in next(iter(result.profile))
    assert 300 < result.stack_bytes < 330


def test_code_larger_than_any_avr_still_runs():
    require("avr-gcc")
    result = run(function('__asm__(".rept 200000\\nnop\\n.endr"); return 1;'), ROWS, "atmega2560")
    assert result.flash_bytes > 400_000 and (result.cost // 100 == 2000).all()
