"""The firmware's decimal conversions, against exact arithmetic."""

from decimal import Decimal, localcontext
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from hhv_host.image_sources import folder_sources
from tests.support.devices import output_of, sanitized_program

LARGEST = 0x7F7FFFFF
EDGES = [0, 1, 2, 0x7FFFFF, 0x800000, 0x800001, 0x3F7FFFFF, 0x3F800000, 0x4B7FFFFF, 0x4B800000, LARGEST]


@pytest.fixture(scope="module")
def ask():
    core = folder_sources(["core"])
    sources = {name: core[name] for name in ("hhv_decimal.c", "hhv_decimal.h", "hhv_float.h")}
    program = sanitized_program(
        sources | {"main.c": Path(__file__).with_name("decimal_driver.c").read_text()}
    )
    return lambda lines: (
        output_of(program, "".join(f"{line}\n" for line in lines).encode()).decode().splitlines()
    )


def value_of(bits):
    return float(np.uint32(bits).view(np.float32))


def nearest_bits(text):
    exact = abs(Fraction(text))
    guess = int(np.float32(float(exact)).view(np.uint32))
    near = [bits for bits in (guess - 1, guess, guess + 1) if 0 <= bits <= LARGEST]
    best = min(near, key=lambda bits: (abs(Fraction(value_of(bits)) - exact), bits % 2))
    return str(best | text.startswith("-") << 31)


def test_parsing_gives_the_nearest_float(ask):
    rng = np.random.default_rng(0)
    texts = [
        "3.141592654",
        "1e-05",
        "-0.001",
        "70.12",
        ".5",
        "5.",
        "+7",
        "-0",
        "000.0100",
        "1E3",
        "12345678901",
    ]
    texts += ["1e-46", "7.1e-46", "0e999", "1e-999", "0." + "0" * 60 + "1e61", "1" + "0" * 60 + "e-60"]
    texts += [f"{value:.{digits}f}" for value in rng.uniform(-100, 100, 1000) for digits in (1, 2, 4)]
    for bits in [*EDGES, *rng.integers(0, LARGEST, 2000)]:
        texts += [str(np.float32(value_of(bits))), repr(value_of(bits))]
    assert ask(f"p {text}" for text in texts) == [nearest_bits(text) for text in texts]


def test_a_tie_goes_to_the_even_float_and_a_hair_more_does_not(ask):
    texts = []
    with localcontext(prec=100):
        for bits in np.random.default_rng(1).integers(0x3A000000, LARGEST, 500):
            tie = (Decimal(value_of(bits)) + Decimal(value_of(bits + 1))) / 2
            texts += [str(tie), str(tie * (1 + Decimal("1e-30"))), str(tie * (1 - Decimal("1e-30")))]
    assert ask(f"p {text}" for text in texts) == [nearest_bits(text) for text in texts]


def test_what_is_not_a_number_is_refused(ask):
    texts = ["", ".", "-", "e5", "1e", "1e+", "1.2.3", "1,5", "1 5", "0x10", "--1", "inf", "na", "nano", "5%"]
    texts += ["3.5e38", "1e39", "1e999999999", "340282356779733661637539395458142568448", "−1"]
    assert ask(f"p {text}" for text in texts) == ["refused"] * len(texts)
    assert ask(["p nan", "p NaN"]) == [str(0x7FC00000)] * 2


def test_formatting_matches_printf(ask):
    rng = np.random.default_rng(2)
    ordinary = np.float32([0.5, 1.5, 2.5, 0.125, 9.9996, 0.0005, 0.05, 999.5, *rng.uniform(-50, 50, 1000)])
    patterns = [*EDGES, *ordinary.view(np.uint32), *rng.integers(0, LARGEST, 1000), 0x80000000, 0x80000001]
    cases = [(bits, decimals) for bits in patterns for decimals in (0, 2, 3, 9)]
    expected = [f"{value_of(bits):z.{decimals}f}" for bits, decimals in cases]
    assert ask(f"f {bits} {decimals} 60" for bits, decimals in cases) == expected


def test_formatting_never_overruns_or_cuts_a_number(ask):
    bits = np.float32(-12.345).view(np.uint32)
    assert ask([f"f {bits} 1 6", f"f {bits} 1 5", f"f {bits} 1 1"]) == ["-12.3", "", ""]
    assert ask([f"f {0xFFC00000} 2 4", f"f {0xFF800000} 2 5", f"f {0x7FC00000} 2 3"]) == ["nan", "-inf", ""]
