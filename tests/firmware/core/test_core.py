"""The serial firmware on the host, under warnings as errors and sanitizers."""

import re
import struct
import zlib

import numpy as np
import pytest

from hhv_codegen.model.status import Status
from hhv_host.build import build_firmware
from hhv_host.image_sources import folder_sources
from hhv_host.serial_protocol.frames import END, START, FrameReader, reply_body, request_frame
from tests.support.devices import linear_model, output_of, sanitized_program


@pytest.fixture(scope="module")
def program(native):
    return sanitized_program(native.sources)


def typed(program, *lines, ending="\n"):
    """What the device prints after its greeting."""
    output = output_of(program, "".join(line + ending for line in lines).encode())
    return output.decode().splitlines()[2:]


def framed(program, *payloads):
    frames = FrameReader().feed(output_of(program, b"".join(map(request_frame, payloads))))
    return [reply_body(frame, payload) for frame, payload in zip(frames, payloads, strict=True)]


def test_the_status_header_is_the_table_of_status_codes():
    header = folder_sources(["core"])["hhv_status.h"]
    codes = {name: int(value) for name, value in re.findall(r"HHV_(\w+) = (-?\d+)", header)}
    assert codes == {status.name: status.value for status in Status}
    labels = "".join(re.findall(r'"(.*)"', header)).split("\\0")
    assert labels == [Status(code).label for code in range(max(Status), min(Status) - 1, -1)]


@pytest.mark.parametrize("ending", ["\n", "\r", "\r\n"])
def test_a_typed_prediction_has_its_unit_basis_and_interval(program, ending):
    [line] = typed(program, "predict stumps 50 20", ending=ending)
    assert re.fullmatch(r"25\.000 MJ/kg dry, from 24\.500 to 25\.500, ok, \d+ us", line)


def test_a_typed_threshold_takes_the_branch_that_python_takes(program, models):
    rows = [("70.12", "1e-05"), ("70.12001", "1.00001e-05"), ("3.141592654", "0.3"), ("-0.001", "41.7")]
    rows += [("3.141593", "0.30000005"), ("-0.000999999", "41.70001")]
    lines = typed(program, *(f"predict stumps {a} {b}" for a, b in rows))
    expected = models["stumps"].predict(np.array(rows, dtype=float))
    assert [float(line.split()[0]) for line in lines] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("PREDICT  stumps\t50,  20 ", "25.000 MJ/kg dry"),
        ("predict stumps 51\b0 29\x7f0", "25.000 MJ/kg dry"),
        ("predict stumps 90 20", "25.500 MJ/kg dry, from 25.000 to 26.000, outside_training"),
        ("predict stumps NaN 20", "error: missing_input"),
        ("predict stumps 500 20", "error: out_of_range"),
        ("predict stumps 90 90", "error: inconsistent"),
        ("predict stumps 50,2", "error: not a number like 12.5: 50,2"),
        ("predict stumps 50", "error: type predict stumps a b"),
        ("predict stumps 1 2 3", "error: type predict stumps a b"),
        ("predict 50 20", "error: name one of the models: stumps wide"),
        ("reboot", "error: no such command; type help"),
        ("predict stumps 50 2" + "0" * 500, "error: line too long or garbled"),
        ("predict stumps 5\x000 20", "error: line too long or garbled"),
        ("predict wide" + " 1.23456789e-1" * 20, "1.49"),
    ],
)
def test_typed_lines(program, line, reply):
    first, second = typed(program, line, "predict stumps 50 20")
    assert first.startswith(reply)
    assert second.startswith("25.000")


def test_a_reply_is_bound_to_its_request(program, native):
    request = b"\x07P\x00" + struct.pack("<2f", 50, 20)
    [frame] = FrameReader().feed(output_of(program, request_frame(request)))
    assert reply_body(frame, request)[:5] == struct.pack(
        "<bf", 0, native.compiled[0].twin.run([[50, 20]]).value[0]
    )
    assert reply_body(frame, b"\x07P\x00" + struct.pack("<2f", 50, 21)) is None


def test_no_damage_to_one_byte_of_a_request_gets_an_answer(program):
    frame = request_frame(b"\x07P\x00" + struct.pack("<2f", 50, 20))
    damaged = [frame[:at] + frame[at + 1 :] for at in range(1, len(frame) - 1)]
    for at in range(1, len(frame) - 1):
        damaged += [frame[:at] + bytes([byte]) + frame[at + 1 :] for byte in range(256) if byte != frame[at]]
    assert set(FrameReader().feed(output_of(program, b"".join(damaged)))) == {b""}


def test_requests_that_do_not_fit_get_an_empty_reply(program):
    row = np.arange(20, dtype="<f4").tobytes()
    finish = b"\x01Q\x01" + struct.pack("<I", zlib.crc32(row))
    unfit = [b"\x01P\x00" + row[:4], b"\x01P\x00" + row, b"\x01P", b"\x01Z", b"\x01S\xff" + row[:8], finish]
    assert framed(program, *unfit) == [b""] * len(unfit)
    assert framed(program, b"\x01S\x00" + row[:40], finish)[-1] == b""
    assert framed(program, b"\x01S\x00" + row[:40], b"\x01S\x0a" + row[40:], finish)[-1][0] == Status.OK
    assert framed(program, b"\x01P\x09")[0][:5] == struct.pack("<bI", Status.NO_SUCH_MODEL, 0x7FC00000)


def test_no_reply_fills_its_last_usb_packet(program):
    replies = [
        output_of(program, request_frame(b"\x01Cpredict stumps " + b"x" * size)) for size in range(20, 30)
    ]
    replies = [reply[reply.index(START) :] for reply in replies]
    assert any(reply.endswith(END + END) for reply in replies)
    assert all(len(reply) % 64 for reply in replies)


def test_names_stay_text():
    model = linear_model(names=['a*/"%s', "b\nid: 0000", "µ [x]"])
    program = sanitized_program(
        build_firmware({"hhv": model, "String": model, "2nd ?": model}, "native").sources
    )
    assert typed(program, "info")[-1] == "models: hhv string 2nd"
    card = typed(program, "model hhv")
    assert card[1] == f"id: {model.id}"
    assert card[-3:] == ['input: a*/"%s [wt%]', "input: b id: 0000 [wt%]", "input: µ [x] [wt%]"]


def test_the_only_model_needs_no_name():
    program = sanitized_program(build_firmware({"only": linear_model()}, "native").sources)
    assert float(typed(program, "predict 10 10 10")[0].split()[0]) == pytest.approx(7, abs=0.006)
    assert typed(program, "model")[0] == "name: only"
