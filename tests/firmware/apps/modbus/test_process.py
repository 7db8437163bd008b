"""What a PLC writes and reads."""

import math
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hhv_trainer.chemistry.bases import dry_share
from hhv_trainer.chemistry.net_value import net_dry, net_moist
from tests.firmware.apps.modbus.rig import (
    HOLDING,
    INPUT,
    MODELS,
    STATUS,
    Bench,
    Refused,
    floats,
    framed,
    words,
)

COAL, OTHER_COAL = (80.0, 5.0, 1.5, 1.0), (70.3, 4.1, 0.9, 2.7)
VALUES = ("hhv", "low", "high", "gross_as_fired", "net_as_fired", "feed_rate")
GROSS, NET = 1, 2


def whole_frame(analysis, moisture=0, ash=0, demand=500, efficiency=0.85, kind=NET):
    return (
        floats(*analysis).ljust(80, b"\0") + floats(moisture, ash, 0, 0, 0, demand, efficiency) + words(kind)
    )


def hhv_of(analysis, name="daf"):
    return pytest.approx(MODELS[name].predict(analysis)[0], abs=0.005)


def assert_no_values(result, status):
    assert result["status"] == result["feed_status"] == STATUS[status]
    assert all(math.isnan(result[name]) for name in VALUES)


def test_there_is_no_result_after_a_reset(bench):
    bench.write(0, whole_frame(COAL, 10, 8))
    bench.ask("reset")
    bench.write("moisture", floats(10, 8))
    result = bench.result()
    assert_no_values(result, "no_result")
    assert math.isnan(result["age"])
    assert (result["counter"], result["analysis_size"], result["model_id"]) == (0, 4, MODELS["daf"].id)


def test_the_analysis_alone_gives_the_value_on_the_models_basis(bench):
    bench.write(0, floats(*COAL))
    result = bench.result()
    assert (result["hhv"], result["status"], result["basis"], result["counter"]) == (hhv_of(COAL), 100, 4, 1)
    assert (result["low"], result["high"]) == pytest.approx(
        (result["hhv"] - 0.5, result["hhv"] + 0.5), abs=0.005
    )
    assert bench.read(0, 8, function=3) == floats(*COAL)
    bench.write("moisture", floats(10))
    result = bench.result()
    assert all(math.isnan(result[name]) for name in VALUES[3:])
    assert result["feed_status"] == STATUS["missing_input"]


DRY = {"C": 70.0, "H": 5.0, "N": 1.5, "O": 12.5, "S": 1.0, "ash": 10.0, "VM": 35.0, "FC": 55.0}


@pytest.mark.parametrize("kind", [GROSS, NET])
@pytest.mark.parametrize(
    ("name", "sample_moisture", "details"),
    [
        ("daf", 0, {"moisture": 25, "ash": 10}),
        ("dry", 0, {"moisture": 25}),
        ("whole", 25, {}),
        ("whole", 12, {"moisture": 25}),
        ("whole", 0, {"moisture": 25}),
        ("air_dried", 4, {"moisture": 25, "air_dried_moisture": 4, "ash": 10}),
        ("proximate", 4, {"moisture": 25, "hydrogen": 5, "oxygen_and_nitrogen": 14}),
    ],
)
def test_one_fuel_on_every_basis_fires_as_python_says(bench, name, sample_moisture, details, kind):
    model = MODELS[name]
    share = float(dry_share(model.target.basis, sample_moisture, DRY["ash"]))
    bench.choose(name)
    bench.write("heat_demand", floats(500, 0.85) + words(kind))
    bench.write(
        0, floats(*(DRY[item] * share if item in DRY else sample_moisture for item in model.input_names))
    )
    for register, value in details.items():
        bench.write(register, floats(value))
    result = bench.result()
    gross = result["hhv"] / share * 0.75
    net = net_moist(net_dry(result["hhv"] / share, DRY["H"], DRY["O"], DRY["N"]), 25)
    assert result["feed_status"] == STATUS["ok"]
    assert (result["gross_as_fired"], result["net_as_fired"]) == pytest.approx((gross, net), rel=2e-6)
    assert result["feed_rate"] == pytest.approx(3.6 * 500 / 0.85 / (net if kind == NET else gross), rel=2e-6)


def test_a_model_of_something_else_gets_no_as_fired_values(bench):
    bench.choose("widest")
    bench.write(0, whole_frame([0.5] * 20, 10, 8))
    result = bench.result()
    assert (result["hhv"], result["basis"]) == (pytest.approx(6, abs=0.01), 0)
    assert all(math.isnan(result[name]) for name in VALUES[1:])


@pytest.mark.parametrize(
    ("analysis", "status"),
    [
        ((math.nan, 5, 1, 1), "missing_input"),
        ((180, 5, 1, 1), "out_of_range"),
        ((89, 30, 1, 1), "inconsistent"),
    ],
)
def test_a_bad_analysis_replaces_a_good_result(bench, analysis, status):
    bench.write(0, whole_frame(COAL, 10, 8))
    bench.write(0, whole_frame(analysis, 10, 8))
    assert_no_values(bench.result(), status)
    assert bench.result()["counter"] == 2


def test_an_estimate_outside_the_training_data_marks_the_feed_rate_too(bench):
    bench.write(0, whole_frame((93, 3, 1, 1), 10, 8))
    result = bench.result()
    assert result["status"] == result["feed_status"] == STATUS["outside_training"]
    assert result["feed_rate"] > 0


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"moisture": 0}, "missing_input"),
        ({"ash": math.nan}, "missing_input"),
        ({"efficiency": 0}, "missing_input"),
        ({"demand": math.nan}, "missing_input"),
        ({"kind": 0}, "missing_input"),
        ({"moisture": 100}, "out_of_range"),
        ({"moisture": -1}, "out_of_range"),
        ({"moisture": 97}, "out_of_range"),
        ({"moisture": 91.9}, "out_of_range"),
        ({"moisture": 70.1, "kind": GROSS}, "out_of_range"),
        ({"ash": 95}, "out_of_range"),
        ({"demand": 1e20}, "out_of_range"),
        ({"moisture": 0.412}, "out_of_range"),
        ({"efficiency": 0.0088}, "out_of_range"),
        ({"efficiency": 85}, "out_of_range"),
        ({"efficiency": 1.01, "kind": GROSS}, "out_of_range"),
        ({"demand": -1}, "out_of_range"),
        ({"demand": math.inf}, "out_of_range"),
    ],
)
def test_the_feed_status_says_why_there_is_no_feed_rate(bench, change, status):
    bench.write(0, whole_frame(COAL, **{"moisture": 10, "ash": 8} | change))
    result = bench.result()
    assert (result["hhv"], result["status"], result["feed_status"]) == (hhv_of(COAL), 100, STATUS[status])
    assert math.isnan(result["feed_rate"])


def test_the_last_fuels_moisture_is_not_applied_to_a_new_analysis(bench):
    bench.write(0, whole_frame(COAL, 10, 8))
    feed_rate = bench.result()["feed_rate"]
    bench.write(0, floats(*COAL))
    assert bench.result()["feed_rate"] == feed_rate
    bench.write(0, floats(*OTHER_COAL))
    assert math.isnan(bench.result()["gross_as_fired"])
    assert bench.read(HOLDING["moisture"], 2, function=3) == floats(math.nan)
    bench.write("moisture", floats(10, 8))
    assert bench.result()["feed_rate"] > feed_rate


AS_RECEIVED = (63.70, 4.4, 1.3, 7.9, 1.6, 11.1, 10)


def fire_with_belt(bench, moisture=25):
    """A model that has the lab's moisture among its inputs. Returns the feed rate."""
    bench.choose("whole")
    bench.write(0, whole_frame(AS_RECEIVED, moisture))
    assert bench.result()["feed_status"] == STATUS["ok"]
    return bench.result()["feed_rate"]


def assert_no_feed(result, status):
    assert (result["status"], result["feed_status"]) == (STATUS["ok"], STATUS[status])
    assert all(math.isnan(result[name]) for name in VALUES[3:])


@pytest.mark.parametrize(
    ("first", "data"),
    [
        (0, floats(63.71, *AS_RECEIVED[1:])),
        ("moisture", floats(math.nan)),
        ("moisture", floats(0)),
        (0, whole_frame(AS_RECEIVED, 0)),
    ],
)
def test_the_labs_moisture_never_stands_in_for_the_belts(bench, first, data):
    feed_rate = fire_with_belt(bench)
    bench.write(first, data)
    assert_no_feed(bench.result(), "missing_input")
    bench.write("moisture", floats(25))
    assert bench.result()["feed_rate"] == pytest.approx(feed_rate, rel=1e-3)


@pytest.mark.parametrize("unused", [0, math.nan])
def test_a_plc_with_no_belt_meter_keeps_the_labs_moisture(bench, unused):
    feed_rate = fire_with_belt(bench, unused)
    bench.ask("skip", 100_000)
    bench.write(0, floats(*AS_RECEIVED))
    assert bench.result()["feed_rate"] == feed_rate
    assert bench.read(INPUT["moisture_age"], 2) == floats(math.nan)


@pytest.mark.parametrize(
    ("ash", "moisture", "status"),
    [(11.1, 0, "missing_input"), (0, 10, "missing_input"), (11.1, 0.1, "out_of_range")],
)
def test_a_dead_gauge_among_the_models_inputs_gives_no_feed_rate(bench, ash, moisture, status):
    bench.choose("whole")
    bench.write(0, whole_frame((84.8 - ash - moisture, *AS_RECEIVED[1:5], ash, moisture)))
    assert_no_feed(bench.result(), status)


@pytest.mark.parametrize(("hydrogen", "status"), [(0.3, "ok"), (0.048, "out_of_range"), (16, "out_of_range")])
def test_hydrogen_is_a_plausible_percentage(bench, hydrogen, status):
    bench.choose("proximate")
    bench.write(0, floats(35, 51, 10, 4))
    bench.write("moisture", floats(25, 0, 0, hydrogen, 14, 500, 0.85) + words(NET))
    assert bench.result()["feed_status"] == STATUS[status]


@pytest.mark.parametrize(("timeout", "own_timeout"), [(60, 0), (0, 60), (600, 60), (10, 60)])
def test_the_belts_moisture_has_an_age_of_its_own(bench, timeout, own_timeout):
    bench.set("timeout", timeout)
    bench.set("moisture_timeout", own_timeout)
    feed_rate = fire_with_belt(bench)
    bench.ask("skip", 58_000)
    bench.write(0, floats(*AS_RECEIVED))
    assert bench.result()["feed_rate"] == feed_rate
    assert struct.unpack(">f", bench.read(INPUT["moisture_age"], 2))[0] == pytest.approx(58.5, abs=0.5)
    bench.ask("skip", 2_000)
    assert_no_feed(bench.result(), "stale")
    bench.write("moisture", floats(25))
    assert bench.result()["feed_rate"] == feed_rate


def test_a_moisture_timeout_requires_the_belts_moisture_from_the_reset_on(bench):
    fire_with_belt(bench, 0)
    bench.set("moisture_timeout", 30)
    assert_no_feed(bench.result(), "missing_input")
    bench.ask("reset")
    bench.write(0, whole_frame(AS_RECEIVED, math.nan))
    assert_no_feed(bench.result(), "missing_input")


def test_pieces_are_as_old_as_the_first_of_them(bench):
    def write_pieces(wait_ms):
        for index, value in enumerate(COAL):
            bench.write(2 * index, floats(value))
            bench.ask("skip", wait_ms * (index == 0))
        bench.set("apply", 1)
        return bench.result()

    assert_no_values(write_pieces(61_000), "stale")
    assert write_pieces(30_000)["age"] == pytest.approx(30.5, abs=0.5)
    assert write_pieces(0)["age"] < 1

    bench.write(0, whole_frame(COAL, 10, 8))
    bench.set(HOLDING["moisture"], 0x41C8)
    bench.set(HOLDING["moisture"] + 1, 0)
    bench.ask("skip", 59_000)
    bench.write("heat_demand", floats(400))
    bench.set("moisture_timeout", 30)
    bench.set("apply", 1)
    assert_no_feed(bench.result(), "stale")


def test_only_an_analysis_keeps_the_result_fresh(bench):
    bench.write(0, whole_frame(COAL, 10, 8))
    bench.ask("skip", 58_000)
    bench.write("heat_demand", floats(0))
    bench.write("moisture", floats(12))
    result = bench.result()
    assert (result["feed_rate"], result["counter"], result["age"]) == (0, 3, pytest.approx(58.5, abs=0.5))
    bench.ask("skip", 2_000)
    assert_no_values(bench.result(), "stale")
    bench.write(0, floats(*COAL))
    assert bench.result()["feed_status"] == STATUS["ok"]


def test_a_result_stays_stale_when_the_clock_wraps(bench):
    bench.write(0, floats(*COAL))
    bench.ask("skip", 2**32)
    assert_no_values(bench.result(), "stale")


def test_a_timeout_of_zero_is_never(bench):
    bench.set("timeout", 0)
    bench.write(0, floats(*COAL))
    bench.ask("skip", 10**9)
    assert bench.result()["status"] == STATUS["ok"]


def test_pieces_wait_for_apply_while_the_demand_does_not(bench):
    bench.write(0, whole_frame(COAL, 10, 8))
    before = bench.result()
    for address, word in enumerate(struct.unpack(">8H", floats(*OTHER_COAL))):
        bench.set(address, word)
    bench.write("moisture", floats(30, 5))
    bench.write("heat_demand", floats(1000))
    result = bench.result()
    assert (result["hhv"], result["waiting"]) == (before["hhv"], 1)
    assert result["feed_rate"] == pytest.approx(2 * before["feed_rate"])
    bench.set("apply", 1)
    result = bench.result()
    assert (result["hhv"], result["waiting"]) == (hhv_of(OTHER_COAL), 0)
    assert result["gross_as_fired"] == pytest.approx(result["hhv"] * 0.95 * 0.7)


def test_half_a_float_is_never_used(bench):
    bench.write(0, whole_frame(COAL, 10, 8))
    before = bench.result()["feed_rate"]
    bench.set("heat_demand", 0x4500)
    with pytest.raises(Refused, match="03"):
        bench.set("apply", 1)
    bench.write("efficiency", floats(0.85))
    assert bench.result()["feed_rate"] == before


@settings(max_examples=40)
@given(st.lists(st.none() | st.integers(0, 4), min_size=2, max_size=6))
def test_lost_frames_never_mix_two_analyses(bench_program, losses):
    """Each analysis comes one value at a time, then `apply`, and may lose one of those five frames."""
    with Bench(bench_program) as bench:
        written = []
        for turn, lost in enumerate(losses):
            written.append((70 + 2 * turn, 4 + 0.1 * turn, 1 + turn, 1 + 0.3 * turn))
            for index in {0, 1, 2, 3} - {lost}:
                bench.write(2 * index, floats(written[-1][index]))
            if lost != 4:
                bench.send(framed(b"\x01\x06" + words(HOLDING["apply"], 1)))
            result = bench.result()
            assert math.isnan(result["hhv"]) or any(result["hhv"] == hhv_of(whole) for whole in written)
            assert lost is not None or result["hhv"] == hhv_of(written[-1])


def test_verification_leaves_the_process_alone(bench):
    bench.write(0, whole_frame(COAL, 10, 8))
    bench.write(0, floats(75))
    before, written = bench.result(), bench.read(0, 56, function=3)
    bench.ask("skip", 5_000)
    bench.write("check_tag", b"tag!" + words(0) + floats(*OTHER_COAL))
    tag, value, *_, status = struct.unpack(">4sfffIH", bench.read(INPUT["check_tag"], 11))
    assert (tag, value, status) == (b"tag!", hhv_of(OTHER_COAL), STATUS["ok"])
    after = bench.result()
    assert after.pop("age") > before.pop("age") + 5
    assert (after, bench.read(0, 56, function=3)) == (before, written)


def test_a_device_that_fails_its_self_test_gives_no_numbers(bench):
    bench.ask("damage")
    assert_no_values(bench.result(), "self_test_failed")
    bench.write(0, whole_frame(COAL, 10, 8))
    assert_no_values(bench.result(), "self_test_failed")
    assert bench.read(INPUT["self_test"], 1) == words(STATUS["self_test_failed"])
