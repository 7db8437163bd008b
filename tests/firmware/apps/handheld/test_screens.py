"""The meter as its user meets it, on the host."""

import random
import re

import pytest

from hhv_host.apps.handheld.virtual_panel import KEY_ROWS
from tests.firmware.apps.handheld.rig import COAL_KEYS, MODELS, START_COAL, HostMeter, host_program

HOME = "Fuel: coal | #:OK D:> A:menu"


def test_a_sample_from_the_first_screen_to_the_next_sample(meter):
    steps = [
        ("", HOME),
        ("#", "Basis: as rec'd | #:OK D:change"),
        ("#", "H,O exclude H2O | #:OK D:change"),
        ("#", "Carbon ar | _ wt%"),
        ("69.7", "Carbon ar | 69.7_ wt%"),
        ("#4.52#1.4#", "Oxygen ar | _ #:skip wt%"),
        ("8.1#1.28#9#", "Moisture ar | _ wt%"),
        ("6#", "HHV ar MJ/kg | 28.78±0.30"),
        # 28.7786 - 0.2122 * 4.52 - 0.0008 * 9.5 - 0.02443 * 6
        ("#", "Net ar MJ/kg | 27.67±0.30"),
        ("#", "Saved: no.1 | #:next C:home"),
        ("#", "Carbon ar | _ wt%"),
        ("C", HOME),
    ]
    assert [(keys, meter.press(keys)) for keys, _ in steps] == steps


def test_the_unit_changes_and_is_remembered(program, eeprom):
    with HostMeter(program, eeprom) as meter:
        assert meter.press(START_COAL + COAL_KEYS + "D") == "HHV ar kcal/kg | 6874±72"
        assert meter.press("D") == "HHV ar Btu/lb | 12373±129"
    with HostMeter(program, eeprom) as meter:
        assert meter.press(START_COAL + COAL_KEYS) == "HHV ar Btu/lb | 12373±129"
        assert meter.press("D") == "HHV ar MJ/kg | 28.78±0.30"


def test_the_fuel_and_the_basis_are_remembered(program, eeprom):
    with HostMeter(program, eeprom) as meter:
        meter.press("D#D#D#")
    with HostMeter(program, eeprom) as meter:
        assert meter.press("").startswith("Fuel: wood")
        assert meter.press("#").startswith("Basis: air-dried")
        assert meter.press("#").startswith("H,O include H2O")
        assert meter.press("#50#") == "Hydrogen ad +H2O | _ wt%"


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (".5", "0.5"),
        ("1..2.3", "1.23"),
        ("71.634", "71.63"),
        (".01234", "0.012"),
        ("1234.", "1234"),
        ("71.6BB5", "715"),
        ("7BBB", ""),
        ("7D1", "71"),
    ],
)
def test_typing(meter, keys, shown):
    assert meter.press(START_COAL + keys) == f"Carbon ar | {shown}_ wt%"


def test_a_needed_value_cannot_be_skipped(meter):
    assert meter.press(START_COAL + "##") == "Carbon ar | _ wt%"


def test_the_way_back_keeps_what_was_typed(meter):
    assert meter.press(START_COAL + "69.70#4.5A") == "Carbon ar | 69.70_ wt%"
    assert meter.press("AA").startswith("Basis")
    assert meter.press("###") == "Hydrogen ar | 4.5_ wt%"
    assert meter.press("B7") == "Hydrogen ar | 4.7_ wt%"
    assert meter.press("A7") == "Carbon ar | 7_ wt%"


def test_a_result_can_be_corrected(meter):
    assert meter.press(START_COAL + COAL_KEYS + "A") == "Moisture ar | 6_ wt%"
    assert meter.press("7#") == "HHV ar MJ/kg | 28.77±0.30"
    assert list(meter.log()) == [1, 2]


def test_a_forgotten_decimal_point_is_refused_at_once(meter):
    assert meter.press(START_COAL + "697#") == "Refused: must be | under 100 wt% #"
    assert meter.press("69.7") == "Carbon ar | 69.7_ wt%"


@pytest.mark.parametrize(
    ("keys", "refusal", "prompt"),
    [
        ("###89.7#4.5#1.4#8.1#1.3#9#6#", "Refused: the sum | is 120.0 wt%", "Carbon ar | 89.7_ wt%"),
        ("###39.7#4.5#1.4#8.1#1.3#9#6#", "Refused: the sum | is 70.0 wt%", "Carbon ar | 39.7_ wt%"),
        ("###59.7#14.5#1.4#8.1#1.3#9#6#", "Refused:Hydrogen | is out of range", "Hydrogen ar | 14.5_ wt%"),
        # The model does not read the ash, and the analysis is impossible all the same.
        ("D#DD#50#6#1#60##", "Refused: the sum | is 117.0 wt%", "Carbon dry | 50_ wt%"),
        # 50 wt% of water alone holds 5.6 wt% of hydrogen.
        ("D##D#25#4#1#1#50#", "Refused:Hydrogen | is out of range", "Hydrogen ar +H2O | 4_ wt%"),
    ],
)
def test_an_impossible_analysis_is_refused_and_not_stored(meter, keys, refusal, prompt):
    assert meter.press(keys) == refusal
    assert meter.press("#") == prompt
    assert meter.log() == {}


def test_a_fuel_unlike_the_training_data_is_marked_on_every_value(meter):
    assert meter.press(START_COAL + "65#4.5#1.4#8.1#6#9#6#") == "! Unlike the | training fuels #"
    assert meter.press("#") == "HHV ar MJ/kg | 27.58±0.30 !"
    assert meter.press("#").endswith("!")
    assert meter.log()[1].endswith("outside_training")


def test_values_that_cannot_be_worked_out_are_left_out(meter):
    assert meter.press("D#DD#50#6#1###") == "HHV dry MJ/kg | 20.56±1.25"
    assert meter.press("#").startswith("Saved")


def test_the_log_is_browsed_from_the_newest_round_to_it_again(meter):
    assert meter.press("A1").startswith("No readings yet")
    meter.press("C" + START_COAL + COAL_KEYS + "CD#DD#50#6#1###")
    assert meter.press("CA1") == "No.2 wood | #:show D:older"
    assert meter.press("D") == "No.1 coal | #:show D:older"
    assert meter.press("#") == "HHV ar MJ/kg | 28.78±0.30"
    assert meter.press("##D").startswith("No.2")
    assert list(meter.log()) == [1, 2]


def test_an_offset_from_the_keypad_is_added_and_marked(meter):
    assert meter.press("A2") == "coal offset | +0.000_MJ/kg ar"
    assert meter.press("6#") == "Refused: at most | 5 MJ/kg #"
    assert meter.press(".25D#") == "Offset saved | #"
    assert "offset: -0.250 MJ/kg ar" in meter.command("model coal")
    assert meter.press("#" + START_COAL + COAL_KEYS) == "HHV ar MJ/kg | 28.53±0.30 adj"
    assert meter.press("#") == "Net ar MJ/kg | 27.42±0.30 adj"
    assert meter.press("CD#DD#50#6#1###") == "HHV dry MJ/kg | 20.56±1.25"


@pytest.mark.parametrize(
    "arguments", ["", "coal", "peat 1", "coal 5.001", "coal nan", "coal -1e30", "coal 0, 5"]
)
def test_a_bad_offset_over_serial_changes_nothing(meter, arguments):
    assert meter.command("offset coal 0.12") == "offset: +0.120 MJ/kg ar"
    assert meter.command(f"offset {arguments}").startswith("error: ")
    assert "offset: +0.120 MJ/kg ar" in meter.command("model coal")


def test_a_bouncing_contact_is_one_press(meter):
    meter.press(START_COAL)
    for final in ("press", "release"):
        for pause in (1, 4, 2, 6, 3, 5):
            for movement in ("press", "release"):
                meter.ask(f"{movement} 7")
                meter.ask(f"wait {pause}")
        meter.ask(f"{final} 7")
        meter.ask("wait 3000")
    assert meter.press("") == "Carbon ar | 7_ wt%"


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("press 7, wait 12, release 7", ""),
        ("press 7, press 8, wait 50", ""),
        ("press 7, wait 50, press 1, wait 50, release 7, wait 50, release 1", "71"),
        # Three corners of a rectangle make the fourth look closed.
        ("press 1, wait 50, press 2, wait 50, press 4, wait 50", "12"),
    ],
)
def test_glitches_slips_and_overlapping_presses(meter, script, shown):
    meter.press(START_COAL)
    for line in [*script.split(", "), "wait 50"]:
        meter.ask(line)
    assert meter.press("") == f"Carbon ar | {shown}_ wt%"


def test_the_keys_may_share_the_displays_lines(eeprom):
    with HostMeter(host_program({"coal": MODELS["coal"]}, "esp32-c3"), eeprom) as meter:
        assert meter.press(START_COAL + COAL_KEYS) == "HHV ar MJ/kg | 28.78±0.30"


def test_no_run_of_keys_shows_a_value_without_its_basis_and_unit(meter):
    generator = random.Random(6)
    moves = [*"".join(KEY_ROWS), *["#", "D", "A", "5#", "1.5#", "9#", "45#"] * 6]
    results = 0
    for _ in range(1500):
        screen = meter.press(generator.choice(moves))
        assert "?" not in screen and "nan" not in screen
        if "±" in screen or screen.startswith(("HHV", "Net")):
            results += 1
            pattern = r"(HHV|Net) (ar|ad|dry|daf) (MJ/kg|kcal/kg|Btu/lb) \| -?[\d.]+(±[\d.]+)?( adj)?( !)?"
            assert re.fullmatch(pattern, screen)
    assert results > 10
