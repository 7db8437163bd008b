"""The link between the host and a virtual board, on a bad line and through resets."""

import os
import time

import numpy as np
import pandas as pd
import pytest

from hhv_codegen.compiler.probe_vectors import probe_vectors
from hhv_codegen.errors import DeviceError, InputError
from hhv_host import Device
from hhv_host.build import build_firmware
from hhv_host.serial_protocol.exchange import BAUD
from hhv_host.serial_protocol.frames import START, request_frame
from hhv_host.virtual import start_board
from hhv_host.wire.serial_ports import open_port
from tests.support.devices import TappedLine, rebuilt
from tests.support.faulty_line import FaultyLine, device_on

ESP32_BOOT_LOG = (
    b"\xff\x00\xc0\x8e\xfdets Jun  8 2016\r\n\xc1rst:0x1 (POWERON_RESET)\r\n\xc0\xe0\x80entry\r\n"
)


def assert_same_bits(answers, compiled, x):
    expected = compiled.twin.run(x)
    for field in ("status", "value", "low", "high"):
        assert getattr(answers, field).tobytes() == getattr(expected, field).tobytes()


def read_until(port, ending):
    heard, deadline = b"", time.monotonic() + 60
    while not heard.endswith(ending):
        assert time.monotonic() < deadline, heard
        heard += port.read(1)
    return heard


@pytest.mark.parametrize(
    ("build", "index", "count", "reset_every"),
    [("native", 0, 10_000, 1000), ("native", 1, 500, 211), ("uno", 0, 300, 80)],
)
def test_a_bad_line_with_resets_gives_no_wrong_or_mispaired_answer(request, build, index, count, reset_every):
    firmware = request.getfixturevalue(build)
    compiled = firmware.compiled[index]
    x = probe_vectors(compiled.model, count)[:count]
    with start_board(build, firmware) as board:
        line = FaultyLine(open_port(board.port, BAUD), 1 / 500, lambda: board.ask("reset"), reset_every)
        with device_on(line) as device:
            assert_same_bits(device.predict(x, compiled.model), compiled, x)
    assert line.faults > count / 20
    assert line.resets >= 3


def test_a_boot_log_and_earlier_replies_are_ignored(native):
    """Each request is first met by a replay of every reply so far, so sequence numbers come round again."""
    replies = bytearray()

    class Replaying(TappedLine):
        def read(self, size):
            data = self.extra or self._port.read(size)
            replies.extend(b"" if self.extra else data)
            self.extra = b""
            return data

    def replay(line, data):
        if not line.written or line.written[-1] not in data:
            line.extra = ESP32_BOOT_LOG + replies[-8000:]

    x = probe_vectors(native.compiled[0].model, 300)
    with (
        start_board("native", native) as board,
        device_on(Replaying(open_port(board.port, BAUD), replay)) as device,
    ):
        assert_same_bits(device.predict(x, "stumps"), native.compiled[0], x)


def test_twenty_inputs_fit_the_receive_buffer_whatever_their_bytes(uno):
    all_escaped = np.full((2, 20), 0x20202020, np.uint32).view(np.float32)
    x = np.concatenate([probe_vectors(uno.compiled[1].model)[::10], all_escaped])
    with (
        start_board("uno", uno) as board,
        device_on(line := TappedLine(open_port(board.port, BAUD))) as device,
    ):
        assert_same_bits(device.predict(x, "wide"), uno.compiled[1], x)
    assert max(map(len, line.written)) <= 63
    assert all(START in data for data in line.written), "a frame was split over two writes"


def test_a_board_that_is_deaf_while_it_answers_soon_gets_one_request_at_a_time(native):
    class HalfDuplex(TappedLine):
        waiting = False

        def write(self, data):
            if not self.waiting:
                self._port.write(data)
            self.waiting = True

        def read(self, size):
            self.waiting = False
            return self._port.read(size)

    x = probe_vectors(native.compiled[0].model, 600)
    with start_board("native", native) as board, device_on(HalfDuplex(open_port(board.port, BAUD))) as device:
        assert_same_bits(device.predict(x, "stumps"), native.compiled[0], x)
        assert 0 < device.link.retries < len(x) / 10


def test_a_frame_holds_no_bootloader_command():
    assert not set(request_frame(bytes(range(256)))) & set(b"d \x1b!")


def test_an_uno_resets_when_opened_and_then_takes_typed_numbers(uno):
    with start_board("uno", uno) as board:
        for _ in range(2):
            with open_port(board.port, BAUD) as port:
                opened = time.monotonic()
                read_until(port, b"hhvkit ready; type help\r\n")
                assert time.monotonic() - opened > 0.9
                port.write(b"predict stumps 3.141592654 1e-05\n")
                assert read_until(port, b"\n").startswith(b"12.000 MJ/kg dry")
                port.write(b"predict stumps -0.001 NaN\n")
                assert read_until(port, b"\n") == b"error: missing_input\r\n"


def test_a_board_that_does_not_reset_needs_no_greeting(uno):
    with start_board("uno", uno) as board:
        holder = os.open(board.port, os.O_RDWR | os.O_NOCTTY)
        Device(board.port).close()
        with open_port(board.port, BAUD) as port:
            port.write(b"predict stu" + START + b"half a frame")
            board.ask("wait 700")
            port.write(b"help\n")
            assert read_until(port, b"\n") == b"info\r\n"
        with Device(board.port) as device:
            assert device.description.board == "uno"
        os.close(holder)


@pytest.mark.parametrize("name", ["uno", "nano-old"])
def test_the_watchdog_restarts_a_hung_board(models, uno, name):
    firmware = build_firmware(models, name)
    hanging = firmware.sources["serial_app.c"].replace("(void)arguments;", "for (;;) {}")
    firmware = rebuilt(firmware, {"serial_app.c": hanging})
    with start_board(name, firmware) as board, open_port(board.port, BAUD) as port:
        board.ask("speed 4")
        read_until(port, b"type help\r\n")
        port.write(b"hang\n")
        assert b"error" not in read_until(port, b"type help\r\n")


def test_a_pulled_cable_is_named(native):
    with start_board("native", native) as board:
        device = Device(board.port)
    with device, pytest.raises(DeviceError, match=r"connection to .* was lost\. Check the cable"):
        device.predict([[1, 2]], "stumps")


def test_the_python_interface(native, models):
    with start_board("native", native) as board, Device(board.port) as device:
        held = device.description.models[0]
        assert (held.name, held.id, held.inputs) == ("stumps", models["stumps"].id, ("a", "b"))
        assert (held.unit, held.basis, held.proven) == ("MJ/kg", "dry", True)
        assert native.compiled[0].max_error <= held.max_error <= native.compiled[0].max_error * 1.000001
        frame = pd.DataFrame({"b": [20.0], "note": ["x"], "a": [50.0]})
        assert device.predict(frame, "stumps").value == pytest.approx([25], abs=0.005)
        with pytest.raises(InputError, match="no column 'a'"):
            device.predict(frame[["b"]], "stumps")
        with pytest.raises(InputError, match="2 inputs"):
            device.predict([1, 2, 3], "stumps")
        with pytest.raises(DeviceError, match=r"holds stumps .* wide"):
            device.predict([1, 2])
        with pytest.raises(DeviceError, match="no such command"):
            device.command("dance")


def test_a_newer_protocol_asks_for_an_upgrade(native):
    header = native.sources["hhv_registry.h"].replace("HHV_PROTOCOL 1", "HHV_PROTOCOL 1\n#define LATER 3")
    commands = native.sources["hhv_commands.c"].replace("AS_TEXT(HHV_PROTOCOL)", "AS_TEXT(LATER)")
    firmware = rebuilt(native, {"hhv_registry.h": header, "hhv_commands.c": commands})
    with start_board("native", firmware) as board, pytest.raises(DeviceError, match="Upgrade hhvkit"):
        Device(board.port)
