"""The meter's and the controller's settings side by side, and what release 0.1.0 left where they overlapped."""

import itertools
import random
import re
import zlib
from pathlib import Path

import pytest

from hhv_host.image_sources import folder_sources
from tests.support.devices import output_of, sanitized_program

BLANK = b"\xff" * 120
# Release 0.1.0's rings, which both began at byte 0: the format, the slots and the payload's size.
FIRST_RINGS = {"m": (0xA1, 3, 34), "c": (0xC1, 4, 20)}
MAX_WRITES = 34


@pytest.fixture(scope="module")
def start():
    """Gives, for each (cut, torn, saves, eeprom), whether it was cut, the EEPROM and each owner's settings."""
    core = {name: text for name, text in folder_sources(["core"]).items() if name.endswith(("crc32.c", ".h"))}
    driver = Path(__file__).with_name("settings_driver.c").read_text()
    program = sanitized_program(core | folder_sources(["store"]) | {"driver.c": driver})

    def run(cases):
        lines = "".join(f"{cut} {torn} {saves} {eeprom.hex()}\n" for cut, torn, saves, eeprom in cases)
        for line in output_of(program, lines.encode()).decode().splitlines():
            ending, eeprom, *payloads = line.split()
            found = {
                owner: bytes.fromhex(text)
                for owner, text in zip("mc", payloads, strict=True)
                if text != "none"
            }
            yield ending == "cut", bytes.fromhex(eeprom), found

    return run


def record(format_byte, number, payload):
    body = bytes([format_byte]) + number.to_bytes(3, "little") + payload
    return body + zlib.crc32(body).to_bytes(4, "little")[:2]


def newest_of_first_release(eeprom, owner):
    format_byte, slots, size = FIRST_RINGS[owner]
    held = (bytes(eeprom[slot * (size + 6) :][: size + 6]) for slot in range(slots))
    whole = [(int.from_bytes(each[1:4], "little"), each[4:-2], each) for each in held]
    return max(
        ((n, payload) for n, payload, each in whole if each == record(format_byte, n, payload)),
        default=(0, None),
    )


def written_by_first_release(history):
    """The EEPROM after these owners have written in turn, and the last settings of each if they are still whole."""
    eeprom, last, numbers = bytearray(BLANK), {}, random.Random(history)
    for owner in history:
        format_byte, slots, size = FIRST_RINGS[owner]
        number = newest_of_first_release(eeprom, owner)[0] + 1
        payload = bytearray(numbers.randbytes(size))
        payload[10:12] = b"\1\0"  # a controller's model
        last[owner] = bytes(payload)
        start = number % slots * (size + 6)
        eeprom[start : start + size + 6] = record(format_byte, number, last[owner])
    whole = {owner: last[owner] for owner in last if newest_of_first_release(eeprom, owner)[1] == last[owner]}
    if "c" in whole:
        whole["c"] = whole["c"][:10] + b"\0" + whole["c"][11:]
    return bytes(eeprom), whole


def histories(longest):
    return ["".join(each) for length in range(longest + 1) for each in itertools.product("mc", repeat=length)]


def test_every_history_of_the_first_release_gives_the_last_settings_or_none(start):
    images, expected = zip(*map(written_by_first_release, histories(10)), strict=True)
    opened = start((0, 0, "-", image) for image in images)
    for history, (*_, found), whole in zip(histories(10), opened, expected, strict=True):
        # A meter that has counted afresh up to 2 and was overwritten again looks just like the fault below.
        looks_superseded = re.search("ccc.*mmc+$", history) and found == {"c": whole["c"]}
        assert found == whole or looks_superseded, history
    assert {frozenset(each) for each in expected} == {frozenset(each) for each in ("", "m", "c", "mc")}
    # The fault itself: the first release reads the meter's second record, where its third was the last.
    image, whole = written_by_first_release("mmmc")
    assert (newest_of_first_release(image, "m")[0], whole.keys()) == (2, {"c"})


@pytest.mark.parametrize("torn", [0xFF, 0x00])
def test_the_migration_may_lose_power_at_any_write(start, torn):
    for image, whole in map(
        written_by_first_release,
        [*histories(4), "cccccm", "ccccm", "ccccmmc", "mmmmmc", "mmmcccm", "mmmcccmm"],
    ):
        results = list(start((cut, torn, "-", image) for cut in range(1, MAX_WRITES + 1)))
        assert [found for *_, found in results] == [whole] * MAX_WRITES
        assert not results[-1][0]
        assert results[0][0] or "c" not in whole


def test_neither_owner_ever_costs_the_other_its_settings(start):
    cases, expected = [], []
    for (image, whole), saves in itertools.product(
        map(written_by_first_release, histories(6)), histories(4)[1:]
    ):
        cases.append((0, 0, saves, image))
        expected.append(
            whole | {owner: bytes([place]) * FIRST_RINGS[owner][2] for place, owner in enumerate(saves)}
        )
    assert [found for *_, found in start(cases)] == expected


@pytest.mark.parametrize("owner", "mc")
@pytest.mark.parametrize("torn", [0xFF, 0x00, 0xA1, 0xC2])
def test_a_save_that_loses_power_leaves_the_old_settings_or_the_new(start, owner, torn):
    new = {owner: b"\0" * FIRST_RINGS[owner][2]}
    for _, image, before in start((0, 0, f"-{saves}", BLANK) for saves in ("mc", "cmmc", "mmmc", "ccmcm")):
        for was_cut, _, found in start((cut, torn, owner, image) for cut in range(1, 44)):
            assert found == before | new or (was_cut and found == before)
        assert not was_cut


def test_a_damaged_record_does_not_bring_back_the_one_before_it(start):
    [(_, image, found)] = start([(0, 0, "mm", BLANK)])
    assert found == {"m": b"\1" * 34}
    damaged = (image[:at] + bytes([image[at] ^ 8]) + image[at + 1 :] for at in range(84, 120))
    assert all(found == {} for *_, found in start((0, 0, "-", each) for each in damaged))
