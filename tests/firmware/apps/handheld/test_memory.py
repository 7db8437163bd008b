"""The EEPROM: its format, power cuts, wear, and what a new image does with it."""

import itertools
import struct
import zlib

import pytest

from tests.firmware.apps.handheld.rig import (
    COAL_KEYS,
    HERE,
    MODELS,
    START_COAL,
    HostMeter,
    PowerCutError,
    fuel_model,
    host_program,
)

READINGS_START, READING_SLOT, SETTINGS_SLOT = 120, 43, 40
NEXT_SAMPLE = "###"
NO_ENTRY = 0xFFFF


def record(format_byte, number, payload):
    body = bytes([format_byte]) + number.to_bytes(3, "little") + payload
    return body + zlib.crc32(body).to_bytes(4, "little")[:2]


def key_in(meter, count):
    """Samples that differ in their nitrogen, so that no two records are alike."""
    meter.press("C" + START_COAL)
    for index in range(count):
        meter.press(f"69.7#4.52#1.{index:02}#8.1#1.28#9#6#" + NEXT_SAMPLE)


def test_the_bytes_are_as_documented(meter, eeprom):
    meter.command("offset coal -0.25")
    meter.press(START_COAL + COAL_KEYS)
    image = eeprom.read_bytes()
    ids = b"".join(bytes.fromhex(model.id[:8]) for model in MODELS.values()) + bytes(4)
    settings = ids + struct.pack("<5h4B", -250, 0, 0, 0, 0, 0, 1, 0, 0)
    assert image[2 * SETTINGS_SLOT :][:SETTINGS_SLOT] == record(0xA1, 2, settings)

    stored = image[READINGS_START + READING_SLOT :][:READING_SLOT]
    assert struct.unpack("<f", stored[4:8])[0] == pytest.approx(28.7786 - 0.25, abs=0.001)
    entries = [697 | 1 << 14, 452 | 2 << 14, 14 | 1 << 14, 81 | 1 << 14, 128 | 2 << 14, 9, *[NO_ENTRY] * 3, 6]
    half_width = struct.unpack("<H", stored[16:18])[0]
    assert half_width == pytest.approx(300, abs=2)
    rest = bytes.fromhex(MODELS["coal"].id) + struct.pack("<Hh10HB", half_width, -250, *entries, 1 | 1 << 3)
    assert stored == record(0xB1, 1, stored[4:8] + rest)


def test_an_eeprom_written_by_release_0_1_still_opens(program, eeprom):
    """The fixture must never be made anew: meters in the field hold these bytes."""
    eeprom.write_bytes(bytes.fromhex((HERE / "eeprom-0.1.hex").read_text()))
    with HostMeter(program, eeprom) as meter:
        assert meter.press("").startswith("Fuel: wood")
        assert "offset: -0.250 MJ/kg ar" in meter.command("model coal")
        assert "offset: +1.500 MJ/kg dry" in meter.command("model wood")
        assert meter.log() == {
            1: "b90f5d796ddb2190,ad,yes,62,5.5,1.2,18,6,7"
            ",nan,nan,9,20,25.925,24.743,22.791,21.457,0.341,-0.250,ar,outside_training",
            2: "90521f6295bf7807,dry,no,50.12,6.05,0.315"
            ",nan,nan,2.5,nan,nan,nan,41.2,22.175,20.858,13.039,11.258,1.250,1.500,dry,ok",
        }
        assert meter.press("A1#") == "HHV dry kcal/kg | 5296±299 adj"


def cut_everywhere(program, eeprom, act, left_behind):
    """Yield the restarted meter after a cut in each of the EEPROM writes that `act` causes."""
    before = eeprom.read_bytes()
    for write in itertools.count(1):
        eeprom.write_bytes(before)
        with HostMeter(program, eeprom) as meter:
            meter.ask(f"cut {write} {left_behind}")
            try:
                act(meter)
            except PowerCutError:
                pass
            else:
                assert write > 5
                return
        with HostMeter(program, eeprom) as meter:
            yield meter


# A byte that was being written may hold anything: erased, cleared, a format byte, or (256) its new value.
@pytest.mark.parametrize(
    ("stored", "left_behind"), [(2, 0xB1), (23, 0xFF), (23, 0x00), (23, 0xB1), (23, 256)]
)
def test_a_power_cut_loses_at_most_the_reading_being_written(program, eeprom, stored, left_behind):
    def measure(meter):
        meter.press(START_COAL + "62.15#3.998#0.755#11.33#2.105#12.41#7.252#")

    with HostMeter(program, eeprom) as meter:
        meter.command("offset coal 0.2")
        key_in(meter, stored)
        before, image = meter.log(), eeprom.read_bytes()
    with HostMeter(program, eeprom) as meter:
        measure(meter)
        after = meter.log()
    assert list(before) == list(range(1, stored + 1))[-20:]
    assert list(after) == list(range(1, stored + 2))[-20:]
    eeprom.write_bytes(image)

    for meter in cut_everywhere(program, eeprom, measure, left_behind):
        found = meter.log()
        assert found in (before, after)
        assert "offset: +0.200" in meter.command("model coal")
        if found == before:
            measure(meter)
            assert meter.log() == after


@pytest.mark.parametrize("left_behind", [0xFF, 0x00, 0xA1, 256])
def test_a_power_cut_leaves_the_old_offset_or_the_new(program, eeprom, left_behind):
    with HostMeter(program, eeprom) as meter:
        for offset in ("coal 1", "coal 2", "wood 0.5", "coal 0.2"):
            meter.command(f"offset {offset}")
        key_in(meter, 1)
        log = meter.log()
    for meter in cut_everywhere(program, eeprom, lambda meter: meter.command("offset coal -3"), left_behind):
        assert meter.command("model coal").split()[-3] in ("+0.200", "-3.000")
        assert "offset: +0.500" in meter.command("model wood")
        assert meter.log() == log


def test_a_damaged_reading_is_dropped_and_the_rest_are_kept(program, eeprom):
    with HostMeter(program, eeprom) as meter:
        key_in(meter, 3)
        log = meter.log()
    whole = eeprom.read_bytes()
    for position in range(READING_SLOT):
        image = bytearray(whole)
        image[READINGS_START + 2 * READING_SLOT + position] ^= 1 << position % 8
        eeprom.write_bytes(image)
        with HostMeter(program, eeprom) as meter:
            assert meter.log() == {1: log[1], 3: log[3]}
            assert meter.press("A1D").startswith("No.1 ")


@pytest.mark.parametrize("filling", [b"\0", b"\xb1", b"\xa1", b"someone else's.."])
def test_another_sketchs_eeprom_is_an_empty_one(program, eeprom, filling):
    eeprom.write_bytes((filling * 1024)[:1024])
    with HostMeter(program, eeprom) as meter:
        assert meter.log() == {}
        assert meter.press(START_COAL + COAL_KEYS + "##").startswith("Saved: no.1")


def test_wear_is_spread_and_unchanged_settings_are_not_written(meter):
    key_in(meter, 63)
    writes = [int(count) for count in meter.ask("writes").split()]
    # Three rounds of 21 slots, in which a format byte is erased and written again.
    assert max(writes[READINGS_START:]) == 5
    assert max(writes[:READINGS_START]) == 1


def test_a_worn_slot_is_reported_and_passed_over(meter):
    meter.ask(f"wear {READINGS_START + READING_SLOT + 10}")
    assert meter.press(START_COAL + COAL_KEYS) == "NOT SAVED: the | memory is worn #"
    assert meter.press("#") == "HHV ar MJ/kg | 28.78±0.30"
    assert meter.press("##").startswith("NOT SAVED")
    assert meter.press("#" + COAL_KEYS + "##").startswith("Saved: no.2")
    assert list(meter.log()) == [2]


def test_an_offset_passes_over_a_worn_slot(meter):
    meter.ask(f"wear {2 * SETTINGS_SLOT + 24}")
    assert meter.command("offset coal 0.1") == "offset: +0.100 MJ/kg ar"


def test_an_offset_that_was_not_stored_is_not_used_and_costs_no_other(program, eeprom):
    eeprom.write_bytes(record(0xC2, 1, bytes(20)).rjust(66, b"\xff").ljust(1024, b"\xff"))
    with HostMeter(program, eeprom) as meter:
        meter.command("offset coal 0.2")
        meter.ask(f"wear {2 * SETTINGS_SLOT + 24}")
        assert meter.command("offset coal 0.1") == "error: not saved"
        assert "offset: +0.200" in meter.command("model coal")
    with HostMeter(program, eeprom) as meter:
        assert "offset: +0.200" in meter.command("model coal")


def test_the_display_warns_before_a_reading_that_no_host_has_saved_is_replaced(program, eeprom):
    with HostMeter(program, eeprom) as meter:
        key_in(meter, 19)
        assert meter.press("C") == "Fuel: coal | #:OK D:> A:menu"
        assert meter.press(START_COAL + COAL_KEYS + "##") == "Saved: no.20 | #:next LOG FULL"
    with HostMeter(program, eeprom) as meter:
        assert meter.press("") == "Fuel: coal | #:OK LOG FULL"
        assert meter.command("saved 19") == "error: not the newest"
        assert meter.command("saved 20") == ""
        assert "FULL" not in meter.press("")
    with HostMeter(program, eeprom) as meter:
        key_in(meter, 19)
        assert "FULL" not in meter.press("C")
        key_in(meter, 1)
        assert "FULL" in meter.press("C")
        key_in(meter, 110)  # past the wrap of the mark
        assert "FULL" in meter.press("C")


def test_an_offset_follows_its_model_and_is_cleared_with_it(program, eeprom):
    retrained = {"wood": MODELS["wood"], "coal": fuel_model("C H N O S ash moisture", "ar", intercept=0.1)}
    with HostMeter(program, eeprom) as meter:
        meter.command("offset coal 0.2")
        meter.command("offset wood -0.3")
        key_in(meter, 1)
        log = meter.log()
    for image in (host_program(retrained), program):
        with HostMeter(image, eeprom) as meter:
            assert "offset: 0.000" in meter.command("model coal")
            assert "offset: -0.300" in meter.command("model wood")
            assert meter.log() == log
            assert meter.press("A1").startswith("No.1 coal" if image == program else "No.1 old model")
