"""Framing, the CRC, exceptions and broadcast. The bench's board checks the enable pin and the watchdog."""

import pytest

from hhv_host.modbus.rtu import with_crc
from tests.firmware.apps.modbus.rig import HOLDING, INPUT, STATUS, Refused, floats, framed, words

READ_TEST_FLOAT = framed(b"\x01\x04" + words(INPUT["test_float"], 2))
TEST_FLOAT = framed(bytes.fromhex("01 04 04 449A522B"))
SILENCES_US = {1200: 32084, 9600: 4011, 19200: 2006, 38400: 1750, 115200: 1750}


@pytest.mark.parametrize("frame", ["0A 03 02 07 D0 1E 29", "01 03 02 00 BA 39 F7"])
def test_the_hosts_crc_gives_the_published_values(frame):
    assert with_crc(bytes.fromhex(frame)[:-2]) == bytes.fromhex(frame)


def test_nothing_is_sent_unasked(bench):
    assert bench.listen() == b""
    assert bench.ask("line") == ["19200", "1"]
    assert bench.send(READ_TEST_FLOAT) == TEST_FLOAT


def test_no_damaged_frame_is_answered(bench):
    number = int.from_bytes(READ_TEST_FLOAT)
    for bit in range(8 * len(READ_TEST_FLOAT)):
        assert bench.send((number ^ 1 << bit).to_bytes(len(READ_TEST_FLOAT))) == b""
    for length in range(1, len(READ_TEST_FLOAT)):
        assert bench.send(READ_TEST_FLOAT[:length]) == b""
    assert bench.send(READ_TEST_FLOAT) == TEST_FLOAT


@pytest.mark.parametrize(
    "frame",
    [
        framed(b"\x02\x04" + words(0, 1)),
        framed(b"\x00\x04" + words(0, 1)),
        framed(b"\x00\x2b"),
        framed(b"\x01\x83\x02"),
        framed(b"\x01"),
        framed(b"\x01\x10" + bytes(253)),
        framed(b"\x01\x10" + bytes(252)) + b"\0",
        bytes(3000),
    ],
)
def test_frames_that_get_no_reply(bench, frame):
    assert bench.send(frame) == b""
    assert bench.send(READ_TEST_FLOAT) == TEST_FLOAT


@pytest.mark.parametrize(("before", "after"), [(1, 0), (0, 1), (1, 1), (3, 2)])
def test_stray_zeros_around_a_request_change_nothing(bench, before, after):
    requests = [READ_TEST_FLOAT, framed(b"\x01\x10" + words(0, 8) + b"\x10" + floats(80, 5, 1.5, 1))]
    # A frame may itself end in a zero.
    for head in (b"\x01\x06" + words(HOLDING["timeout"]), b"\x01\x10" + words(HOLDING["timeout"], 1) + b"\2"):
        frames = (framed(head + words(seconds)) for seconds in range(1, 2**16))
        requests += [framed(head + words(60)), next(frame for frame in frames if frame[-1] == 0)]
    for request in requests:
        reply = bench.send(bytes(before) + request + bytes(after))
        assert reply[:2] == request[:2]
        assert reply == bench.send(request)


@pytest.mark.parametrize(("baud", "silence"), SILENCES_US.items())
@pytest.mark.parametrize("sleeps_on", [False, True])
def test_a_frame_ends_after_three_and_a_half_characters(bench, baud, silence, sleeps_on):
    bench.ask("sleep-on", sleeps_on)
    between = 3000 if sleeps_on and baud > 38400 else silence + 100
    bench.set("baud", baud // 100)
    character = 11_000_000 // baud
    for start in range(1000, 2000, 170):  # at every phase of the board's sleep
        bench.ask("queue", start, framed(b"\x02\x04\x02" + words(7)))
        bench.ask("queue", between, READ_TEST_FLOAT)
        assert bench.listen() == TEST_FLOAT

    bench.ask("queue", 0, READ_TEST_FLOAT[:3])
    bench.ask("queue", 1.5 * character, READ_TEST_FLOAT[3:])
    assert bench.listen() == TEST_FLOAT
    assert int(bench.reply_after_us) >= 9.5 * character + silence

    bench.ask("queue", 0, READ_TEST_FLOAT[:3])
    bench.ask("queue", silence + 1100, READ_TEST_FLOAT[3:])
    assert bench.listen() == b""
    assert bench.send(READ_TEST_FLOAT * 2) == b""


def test_a_frame_spans_the_wrap_of_the_microsecond_clock(bench):
    bench.ask("skip", 2**32 // 1000 - 4)
    assert bench.send(READ_TEST_FLOAT) == TEST_FLOAT


def test_the_longest_reply_at_the_lowest_rate_keeps_the_watchdog_fed(bench):
    bench.set("baud", 12)
    assert len(bench.read(INPUT["cards"], 125)) == 250


def test_the_echo_of_a_reply_is_not_taken_for_a_request(bench):
    bench.ask("echo", 1)
    request = framed(b"\x01\x06" + words(HOLDING["timeout"], 5))
    assert bench.send(request) == request


@pytest.mark.parametrize(
    ("function", "body", "code"),
    [
        *((function, words(0, 1), 1) for function in (0, 1, 2, 5, 8, 15, 23, 43, 127)),
        (3, words(0, 0), 3),
        (4, words(9000, 126), 3),
        (4, words(0, 1) + b"\1", 3),
        (4, b"", 3),
        (4, words(0, 29), 2),
        (3, words(55, 2), 2),
        (3, words(200, 1), 2),
        (4, words(65535, 2), 2),
        (6, words(56, 0), 2),
        (6, words(8, 0), 2),
        (6, words(104), 3),
        (6, words(54, 3), 3),
        (6, words(55, 2), 3),
        (6, words(200, 0), 3),
        (16, words(0, 0) + b"\0", 3),
        (16, words(0, 2) + b"\2" + words(0), 3),
        (16, words(0, 2) + b"\4" + words(0), 3),
        (16, words(0, 10) + b"\x14" + bytes(20), 2),
        (16, words(106, 2) + b"\4" + words(0, 0), 2),
        (16, words(65535, 2) + b"\4" + words(0, 0), 2),
        (16, words(200, 5) + b"\x0a" + bytes(10), 3),
        (16, words(200, 11) + b"\x16" + words(0, 1, 256) + bytes(16), 3),
    ],
)
def test_exceptions(bench, function, body, code):
    with pytest.raises(Refused, match=f"{code:02d}"):
        bench.request(function, body)
    assert bench.result()["status"] == STATUS["no_result"]


def test_a_broadcast_write_takes_effect_in_silence_but_cannot_set_the_address(bench):
    assert bench.send(framed(b"\x00\x10" + words(0, 8) + b"\x10" + floats(80, 5, 1.5, 1))) == b""
    assert bench.send(framed(b"\x00\x06" + words(HOLDING["unit"], 9))) == b""
    assert bench.result()["status"] == STATUS["ok"]
