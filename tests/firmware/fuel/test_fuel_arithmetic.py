"""The C library against worked values, and against the Python formulas where there are any."""

import ctypes
import math
import subprocess
from ctypes import byref, c_float

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hhv_trainer.chemistry.bases import dry_share
from hhv_trainer.chemistry.net_value import net_dry, net_moist
from tests.support import ROOT, require

SOURCES = [ROOT / "firmware" / "hhv_firmware" / "fuel" / name for name in ("hhv_basis.c", "hhv_combustion.c")]
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-pedantic", "-Werror"]
BASES = {"ar": 1, "ad": 2, "dry": 3, "daf": 4}
GROSS, NET = 1, 2
PARTS = ("carbon", "hydrogen", "nitrogen", "oxygen", "sulfur", "ash", "moisture", "gross")


class Fuel(ctypes.Structure):
    _fields_ = tuple((name, c_float) for name in PARTS)


def array(*values):
    return (c_float * len(values))(*values)


COAL = Fuel(71.6, 5.4, 1.6, 9.3, 1.6, 10.5, 0, 30.4039)


@pytest.fixture(scope="module")
def c(tmp_path_factory):
    """Calls hhv_NAME. Linking with no libraries shows that the code needs neither libm nor a heap."""
    require("gcc")
    path = tmp_path_factory.mktemp("fuel") / "fuel.so"
    flags = ["-std=c99", "-O2", "-fno-stack-protector", "-shared", "-fPIC", "-nostdlib", "-Wl,--no-undefined"]
    subprocess.run(["gcc", *flags, *WARNINGS, *SOURCES, "-o", path], check=True)
    library = ctypes.CDLL(str(path))

    def call(name, *arguments):
        function = library[f"hhv_{name}"]
        function.restype = Fuel if name in ("blend", "as_fired") else c_float
        return function(*(c_float(item) if isinstance(item, float) else item for item in arguments))

    return call


@pytest.mark.parametrize(
    "compiler",
    [["g++", "-x", "c++", "-std=c++11"], ["avr-gcc", "-std=c99", "-mmcu=atmega328p"]],
    ids=lambda c: c[0],
)
def test_it_compiles_without_warnings(compiler):
    require(compiler[0])
    subprocess.run([*compiler, *WARNINGS, "-fsyntax-only", *SOURCES], check=True)


@pytest.mark.parametrize(
    ("ballast", "values"),
    [
        ((29.02, 9.0, 8.64), {"ad": 60.08, "ar": 46.86, "dry": 66.02, "daf": 72.26}),
        ((41.2, 9.4, 1.1), {"ar": 12.08, "ad": 18.62, "dry": 20.55, "daf": 20.78}),
    ],
)
def test_worked_conversions(c, ballast, values):
    for source, value in values.items():
        converted = {to: value * c("basis_factor", BASES[source], BASES[to], array(*ballast)) for to in BASES}
        assert converted == pytest.approx(values, abs=0.015)


@given(st.sampled_from(list(BASES)), st.sampled_from(list(BASES)), *[st.floats(0, 90, width=32)] * 3)
def test_conversion_agrees_with_python(c, source, to, total, air_dried, ash):
    share = {basis: dry_share(basis, air_dried if basis == "ad" else total, ash) for basis in BASES}
    factor = c("basis_factor", BASES[source], BASES[to], array(total, air_dried, ash))
    assert factor == pytest.approx(share[to] / share[source], rel=1e-6)


@pytest.mark.parametrize("moisture", [math.nan, -1, 100, math.inf])
def test_conversion_needs_only_the_ballast_of_its_two_bases(c, moisture):
    ballast = array(moisture, moisture, 20)
    assert math.isnan(c("basis_factor", BASES["dry"], BASES["ar"], ballast))
    assert math.isnan(c("basis_factor", 0, BASES["dry"], ballast))
    assert c("basis_factor", BASES["dry"], BASES["daf"], ballast) == 1.25
    assert c("basis_factor", BASES["ar"], BASES["ar"], ballast) == 1


@pytest.mark.parametrize(("moisture", "net"), [(0, 29.2493), (10, 26.0801)])
def test_worked_net_values(c, moisture, net):
    fired = c("as_fired", byref(COAL), BASES["dry"], array(moisture, math.nan, 10.5))
    assert c("heating_value", byref(fired), NET) == pytest.approx(net, abs=1e-4)
    assert sum(getattr(fired, name) for name in PARTS[:-1]) == pytest.approx(100)


@given(st.floats(5, 40), st.floats(0, 12), st.floats(0, 50), st.floats(0, 70))
def test_the_net_value_agrees_with_python(c, gross, hydrogen, oxygen, moisture):
    fuel = Fuel(hydrogen=hydrogen, oxygen=oxygen, nitrogen=1, gross=gross)
    fired = c("as_fired", byref(fuel), BASES["dry"], array(moisture, math.nan, math.nan))
    expected = net_moist(net_dry(gross, hydrogen, oxygen, 1), moisture)
    assert c("heating_value", byref(fired), NET) == pytest.approx(expected, abs=2e-5)


def test_feed_rate(c):
    wet = Fuel(hydrogen=3, oxygen=22, moisture=50, gross=10)
    assert c("feed_rate", byref(Fuel(gross=15)), 500.0, 0.85, GROSS) == pytest.approx(141.18, abs=0.005)
    # A condensing boiler passes 100% of the net value.
    assert c("feed_rate", byref(wet), 500.0, 1.1, NET) == pytest.approx(1800 / 1.1 / 8.1243)
    for arguments in [
        (500.0, 85.0, NET),
        (500.0, 1.1, GROSS),
        (500.0, 0.0, NET),
        (-1.0, 0.8, NET),
        (500.0, 0.8, 0),
    ]:
        assert math.isnan(c("feed_rate", byref(wet), *arguments))


def test_air(c):
    assert c("combustion_air", byref(COAL), 0.0) == pytest.approx(9.762, abs=0.001)
    assert c("combustion_air", byref(COAL), 40.0) == pytest.approx(1.4 * 9.762, abs=0.002)
    # The textbook's short form gives about 1% more.
    textbook = c("combustion_air", byref(Fuel(carbon=75, hydrogen=8, oxygen=3)), 0.0)
    assert textbook == pytest.approx(0.99 * 11.3535, rel=0.005)
    assert math.isnan(c("combustion_air", byref(COAL), -101.0))
    assert c("excess_air", 6.0) == pytest.approx(40)
    assert all(math.isnan(c("excess_air", oxygen)) for oxygen in (21.0, -1.0, math.nan))


def test_carbon_dioxide(c):
    assert c("co2_per_gj", byref(COAL), NET) == pytest.approx(2623.5 / 29.2493, rel=1e-4)
    assert c("co2_per_gj", byref(COAL), GROSS) == pytest.approx(2623.5 / 30.4039, rel=1e-4)
    assert math.isnan(c("co2_per_gj", byref(Fuel(carbon=2, moisture=95, gross=1)), NET))


def test_a_blend_conserves_mass_and_heat(c):
    wood = Fuel(30, 3.6, 0.1, 25.7, 0, 0.6, 40, 12)
    fuels, count = (Fuel * 3)(COAL, wood, Fuel(*[math.nan] * 8)), ctypes.c_size_t(3)
    blend = c("blend", fuels, array(300, 100, 0), count)
    for name in PARTS:
        assert getattr(blend, name) == pytest.approx(0.75 * getattr(COAL, name) + 0.25 * getattr(wood, name))
    net = [c("heating_value", byref(fuel), NET) for fuel in (blend, COAL, wood)]
    assert net[0] == pytest.approx(0.75 * net[1] + 0.25 * net[2])
    for masses in [(0, 0, 0), (2, -1, 0), (1, math.nan, 0), (1, math.inf, 0), (1, 1, 1)]:
        assert math.isnan(c("blend", fuels, array(*masses), count).gross)
