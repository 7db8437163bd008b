"""Each way that a port fails gets one line with its cause and its cure."""

import errno

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from hhv_codegen.errors import DeviceError
from hhv_host import Device
from hhv_host.wire.serial_ports import find_port, open_port
from tests.support.devices import stand_in_port


def message_of(port):
    with pytest.raises(DeviceError) as failure:
        Device(port)
    assert "\n" not in str(failure.value)
    return str(failure.value)


@pytest.mark.parametrize(
    ("reply", "cause", "cure"),
    [
        (lambda _: b"", "Nothing answers", "hhv flash"),
        (
            lambda _: b"Temperature: 21.5 C\r\n",
            "other firmware, which says 'Temperature: 21.5 C'",
            "hhv flash",
        ),
        (lambda _: b"\x00\x80\xf8x\x00\xfe\x98\xe6", "baud rate is probably wrong", "--baud"),
        (lambda sent: sent, "echoes", "hhv flash"),
        (lambda _: b"\r\nhhvkit ready; type help\r\n", "starts but never answers", "power"),
        (lambda _: b"boot:0x3\r\nwaiting for download\r\n", "in its bootloader", "reset button"),
    ],
)
def test_what_is_heard_says_what_is_wrong(impatient, reply, cause, cure):
    with stand_in_port(reply) as port:
        message = message_of(port)
    assert cause in message
    assert cure in message


def test_a_busy_port():
    with stand_in_port() as port, open_port(port, 9600):
        assert message_of(port).startswith(f"{port} is busy. Close the serial monitor")


def test_an_absent_port_and_a_plain_file(tmp_path):
    assert "There is no port" in message_of(str(tmp_path / "ttyACM9"))
    (tmp_path / "data.csv").write_text("kept")
    assert "not a usable serial port" in message_of(str(tmp_path / "data.csv"))
    assert (tmp_path / "data.csv").read_text() == "kept"


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ((errno.EACCES, "could not open port: [Errno 13] Permission denied"), "dialout"),
        ((errno.EBUSY, "could not open port: [Errno 16] Resource busy"), "is busy"),
        (("could not open port 'COM3': PermissionError(13, 'Zugriff verweigert', None, 5)",), "is busy"),
        (("could not open port 'COM3': FileNotFoundError(2, 'Not found', None, 2)",), "There is no port"),
    ],
)
def test_the_errors_of_each_system(monkeypatch, error, expected):
    def refuse(*arguments, **options):
        raise serial.SerialException(*error)

    monkeypatch.setattr(serial, "Serial", refuse)
    assert expected in message_of("COM3")


def attach(monkeypatch, vendors):
    ports = [ListPortInfo(name, skip_link_detection=True) for name in vendors]
    for port in ports:
        port.vid = vendors[port.device]
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)


@pytest.mark.parametrize(
    ("built_in", "board"),
    [
        ("COM1", "COM12"),
        ("/dev/cu.Bluetooth-Incoming-Port", "/dev/cu.usbmodem1101"),
        ("/dev/ttyS0", "/dev/ttyUSB0"),
    ],
)
def test_the_only_board_is_found(monkeypatch, built_in, board):
    attach(monkeypatch, {built_in: None, board: 0x2341})
    assert find_port(None) == board
    attach(monkeypatch, {built_in: None})
    with pytest.raises(DeviceError, match="No board is attached"):
        find_port(None)
    attach(monkeypatch, {built_in: 0x1A86, board: 0x2341})
    with pytest.raises(DeviceError, match="Choose one with --port"):
        find_port(None)
