import math
import struct
import zlib

import pytest

from tests.firmware.apps.modbus.rig import HOLDING, INPUT, MODELS, STATUS, Refused, floats, framed, words

DEFAULTS = (1, 192, 1, 0, 60, 0)
CHANGED = (17, 96, 3, 1, 600, 2)


def stored_record(values, model_id):
    """The first record as release 0.1.0 wrote it: format C1, in the second of four slots."""
    body = b"\xc1\x01\x00\x00" + struct.pack("<6H", *values) + bytes.fromhex(model_id)
    return b"\xff" * 26 + body + zlib.crc32(body).to_bytes(4, "little")[:2]


def test_settings_take_effect_after_the_reply_and_survive_a_reset(bench):
    assert bench.settings() == DEFAULTS
    bench.write("unit", words(*CHANGED))
    for _ in range(2):
        assert bench.send(framed(b"\x01\x04" + words(0, 1))) == b""
        bench.unit = 17
        assert bench.settings() == CHANGED
        assert bench.ask("line") == ["9600", "3"]
        assert bench.result()["model_id"] == MODELS["whole"].id
        bench.ask("reset")
    body = b"\xc2\x02\x00\x60" + struct.pack("<6H", *CHANGED[:5], 0) + bytes.fromhex(MODELS["whole"].id)
    assert bytes.fromhex(bench.ask("eeprom")[1])[80:106] == body + zlib.crc32(body).to_bytes(4, "little")[:2]


@pytest.mark.parametrize(("model_id", "index"), [(MODELS["proximate"].id, 4), ("0123456789abcdef", 65535)])
def test_the_chosen_model_follows_its_id_into_a_new_image(bench, model_id, index):
    bench.ask("eeprom", 0, stored_record((1, 192, 1, 0, 5, 2), model_id))
    bench.ask("reset")
    assert bench.settings() == (1, 192, 1, 0, 5, index)


def test_without_its_model_a_controller_gives_no_number_until_one_is_chosen(bench):
    bench.ask("eeprom", 0, stored_record((1, 192, 1, 0, 5, 0), "0123456789abcdef"))
    for _ in range(2):
        bench.ask("reset")
        bench.write("unit", words(1, 192, 1, 0, 45, 65535))
        bench.write(0, floats(80, 5, 1, 1))
        result = bench.result()
        assert (result["status"], result["model_id"], result["basis"]) == (
            STATUS["no_such_model"],
            "0" * 16,
            0,
        )
        assert math.isnan(result["hhv"])
    bench.set("model", 0)
    bench.write(0, floats(80, 5, 1, 1))
    assert bench.result()["status"] == STATUS["ok"]
    with pytest.raises(Refused, match="03"):
        bench.set("model", 65535)


def test_a_damaged_record_gives_the_defaults(bench):
    record = stored_record(CHANGED, MODELS["whole"].id)
    damaged = [record[:at] + bytes([record[at] ^ 4]) + record[at + 1 :] for at in range(26, len(record))]
    for content in [*damaged, stored_record((1, 0, 1, 0, 60, 0), MODELS["daf"].id), bytes(120)]:
        bench.ask("eeprom", 0, content.ljust(120, b"\xff"))
        bench.ask("reset")
        assert bench.settings() == DEFAULTS


@pytest.mark.parametrize(
    ("name", "value"),
    [("unit", 0), ("unit", 248), ("baud", 0), ("baud", 9600), ("format", 4), ("word_order", 4), ("model", 6)],
)
def test_one_bad_setting_refuses_the_whole_write(bench, name, value):
    values = list(CHANGED)
    values[HOLDING[name] - HOLDING["unit"]] = value
    with pytest.raises(Refused, match="03"):
        bench.write("unit", words(*values))
    assert bench.settings() == DEFAULTS


def test_writing_the_same_settings_wears_nothing_and_keeps_the_result(bench):
    bench.set("timeout", 5)
    bench.write(0, floats(80, 5, 1, 1))
    before = bench.ask("eeprom")
    bench.write("unit", words(*bench.settings()))
    assert bench.ask("eeprom") == before
    assert bench.result()["status"] == STATUS["ok"]


def test_settings_that_cannot_be_stored_are_refused(bench):
    bench.ask("wear", 1)
    with pytest.raises(Refused, match="04"):
        bench.set("unit", 9)
    assert bench.settings() == DEFAULTS


def test_the_defaults_pin_reaches_a_controller_and_shows_its_settings(bench):
    bench.write("unit", words(*CHANGED))
    bench.ask("reset", 1)
    assert bench.ask("line") == ["19200", "1"]
    assert bench.settings() == CHANGED


@pytest.mark.parametrize(("code", "order"), list(enumerate(["ABCD", "CDAB", "BADC", "DCBA"])))
def test_word_order_applies_to_reads_and_writes(bench, code, order):
    def arranged(data):
        return bytes(
            data[start + "ABCD".index(letter)] for start in range(0, len(data), 4) for letter in order
        )

    bench.set("word_order", code)
    assert bench.read(INPUT["test_float"], 2) == arranged(floats(1234.5678))
    assert bench.read(0, 2) == bench.read(0, 2, function=3) == arranged(floats(math.nan))
    bench.write(0, arranged(floats(80.1, 5.3, 1.7, 0.9)))
    (value,) = struct.unpack(">f", arranged(bench.read(0, 2)))
    assert value == pytest.approx(MODELS["daf"].predict([80.1, 5.3, 1.7, 0.9])[0], abs=0.005)


@pytest.mark.parametrize("name", ["model", "word_order"])
def test_a_setting_that_changes_the_inputs_meaning_clears_the_result(bench, name):
    bench.write(0, floats(80, 5, 1, 1))
    bench.set(name, 1)
    assert bench.result()["status"] == STATUS["no_result"]
