"""Finding and opening serial ports, with a cause and a cure for each way that fails."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from hhv_codegen.errors import DeviceError, InputError
from hhv_host.client import Parity

READ_TIMEOUT = 0.01
WRITE_TIMEOUT = 2.0
_PARITIES = {"none": serial.PARITY_NONE, "even": serial.PARITY_EVEN, "odd": serial.PARITY_ODD}

if sys.platform == "win32":
    _PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    _PORT_ERRORS = (OSError, termios.error)


class PortError(DeviceError):
    """The port itself failed, whatever is behind it."""


def usb_ports() -> list[ListPortInfo]:
    """Leaves out a computer's own ports and its Bluetooth ones, which are never a board."""
    return sorted(port for port in list_ports.comports() if port.vid is not None)


def find_port(name: str | None) -> str:
    """`name`, or the port of the only attached board."""
    if name is not None:
        return name
    found = usb_ports()
    if not found:
        raise DeviceError(
            "No board is attached. Plug one in with a data cable, or give --port sim for a virtual one."
        )
    if len(found) > 1:
        choices = ", ".join(f"{port.device} ({port.description})" for port in found)
        raise DeviceError(f"Several boards are attached: {choices}. Choose one with --port.")
    return found[0].device


def open_port(name: str, baud: int, parity: Parity = "none") -> serial.Serial:
    """The port, held exclusively. A read returns after `READ_TIMEOUT` with whatever came."""
    # A pseudo-terminal has no parity bit, and refuses to be given one.
    if sys.platform != "win32" and str(Path(name).resolve()).startswith(("/dev/pts/", "/dev/ttys")):
        parity = "none"
    try:
        return serial.Serial(
            name,
            baud,
            parity=_PARITIES[parity],
            timeout=READ_TIMEOUT,
            write_timeout=WRITE_TIMEOUT,
            exclusive=True,
        )
    except (ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot run at {baud} baud.") from error
    except _PORT_ERRORS as error:
        raise PortError(_why_not_open(name, error)) from error


def _why_not_open(name: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    # On Windows pyserial gives only text, and "access denied" there means that the port is in use.
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{name} is busy. Close the serial monitor or other program that has it open."
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"You have no permission to open {name}. Join the group that owns it "
            "(on Debian and Ubuntu, `sudo usermod -aG dialout $USER`), then log in again."
        )
    if code in (errno.ENOENT, errno.ENXIO, errno.ENODEV) or "FileNotFoundError" in str(error):
        return f"There is no port {name}. Check the cable; `hhv doctor` lists the ports."
    return f"{name} is not a usable serial port ({error}). `hhv doctor` lists the ports."


@contextmanager
def port_errors(name: str) -> Iterator[None]:
    """Turn the failure of an open port into advice."""
    try:
        yield
    except serial.SerialTimeoutException as error:
        raise PortError(f"{name} has stopped taking data. Unplug the board and plug it in again.") from error
    except _PORT_ERRORS as error:
        raise PortError(
            f"The connection to {name} was lost. Check the cable, close any serial monitor, and try again."
        ) from error
