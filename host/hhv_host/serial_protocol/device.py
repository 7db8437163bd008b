"""A board that runs hhvkit's serial protocol."""

import math
import struct
import zlib
from collections.abc import Iterator
from itertools import tee
from typing import Self

from numpy.typing import ArrayLike

from hhv_codegen.arrays import Singles
from hhv_codegen.errors import DeviceError, InputError
from hhv_codegen.integer.program import Answers, Labels
from hhv_codegen.model.model import Model
from hhv_codegen.model.rows import as_rows
from hhv_host.client import Answer, Description, DeviceModel, LineSettings
from hhv_host.serial_protocol.exchange import BAUD, MAX_FRAME, Link
from hhv_host.serial_protocol.frames import request_frame
from hhv_host.wire.ask_rows import Polled, find_model, poll
from hhv_host.wire.serial_ports import find_port, open_port

PROTOCOL = 2
_ANSWER = struct.Struct("<bfffI")
_MAX_STAGED_INPUTS = 11  # as many as fit a frame if few bytes are escaped
_STAGING_ATTEMPTS = 5


class Device:
    """A connection to a board. With no port, the only attached board is used.

    >>> with Device("/dev/ttyACM0") as device:
    ...     device.predict([[80.0, 5.2, 1.5, 0.9]], "coal-daf").value
    """

    def __init__(self, port: str | None = None, baud: int = BAUD, *, patience: float | None = None) -> None:
        self.port = find_port(port)
        self.link = Link(open_port(self.port, baud), patience)
        try:
            self.describe()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.link.close()

    def command(self, line: str) -> str:
        """Run a command as if it were typed, but over checked frames. It may run more than once."""
        output = self.link.exchange(b"C" + line.encode()).decode(errors="replace").replace("\r\n", "\n")
        if output.startswith("error: "):
            raise DeviceError(f"The device on {self.port} refused {line!r}: {output[7:].strip()}.")
        return output

    def describe(self) -> Description:
        """Ask the device what it is and what it holds."""
        try:
            info = dict(_fields(self.command("info")))
            if int(info["protocol"]) > PROTOCOL:
                raise DeviceError(
                    f"The device on {self.port} speaks protocol {info['protocol']}, and this hhvkit "
                    f"speaks up to {PROTOCOL}. Upgrade hhvkit."
                )
            cards = [self.command(f"model {name}") for name in info["models"].split()]
            self.description = Description(
                protocol=int(info["protocol"]),
                release=info["hhvkit"],
                board=info["board"],
                app=info["app"],
                has_clock=info.get("clock") != "none",
                self_test_passed=info["self-test"] == "passed",
                models=tuple(_read_card(index, card) for index, card in enumerate(cards)),
            )
        except (KeyError, ValueError, struct.error) as error:
            raise DeviceError(
                f"The device on {self.port} describes itself wrongly. Load it again with `hhv flash`."
            ) from error
        return self.description

    def predict(self, x: ArrayLike, model: Model | str | None = None) -> Answers:
        """The device's answers to rows of inputs, from the model with this name or this model's id.

        `model` may be left out where the device holds only one. A data frame is matched by name.
        Several outputs are columns.
        """
        return self._poll(x, model, find_model(self.description, model)).answers

    def classify(self, x: ArrayLike, model: Model | str | None = None) -> Labels:
        """Each row's status and class, as C's `NAME_classify` gives them. The description names the classes."""
        held = find_model(self.description, model)
        if not held.classes:
            raise InputError(f"The device's model {held.name} is not a classifier.")
        return self._poll(x, model, held).classes

    def _poll(self, x: ArrayLike, model: Model | str | None, held: DeviceModel) -> Polled:
        names = model.input_names if isinstance(model, Model) else held.inputs
        return poll(self, held, as_rows(x, names))

    def answers(self, index: int, rows: Singles) -> Iterator[Answer]:
        held = self.description.models[index]
        ours, to_send = tee(request for row in rows for request in _requests(index, row))
        exchanges = zip(ours, self.link.exchanges(to_send), strict=True)
        replies = (reply for request, reply in exchanges if not request.startswith(b"S"))
        for row, reply in zip(rows, replies, strict=True):
            try:
                yield _read_answer(reply or self._stage_again(index, row), held)
            except struct.error as error:
                raise DeviceError(
                    f"The device on {self.port} does not take {len(row)} inputs for that model, or its "
                    "firmware changed during the run."
                ) from error

    def _stage_again(self, index: int, row: Singles) -> bytes:
        for _ in range(_STAGING_ATTEMPTS):
            if reply := [*map(self.link.exchange, _requests(index, row))][-1]:
                return reply
        return b""


def connect_serial(port: str, settings: LineSettings, patience: float | None = None) -> Device:
    if settings.unit is not None or settings.parity not in (None, "none"):
        raise InputError("--address and --parity are for --app modbus.")
    return Device(port, settings.baud or BAUD, patience=patience)


def _requests(index: int, row: Singles) -> Iterator[bytes]:
    """A row in one request, or else in stages."""
    values = row.astype("<f4").tobytes()
    if _fits(whole := b"P" + bytes([index]) + values):
        yield whole
        return
    first = 0
    while first < len(row):
        count = _MAX_STAGED_INPUTS
        while not _fits(stage := b"S" + bytes([first]) + values[4 * first : 4 * (first + count)]):
            count -= 1
        yield stage
        first += count
    # It carries the CRC of the whole row, so after a lost stage or a reset it gets an empty reply.
    yield b"Q" + bytes([index]) + zlib.crc32(values).to_bytes(4, "little")


def _fits(request: bytes) -> bool:
    # The real sequence number and its CRC may need five more escapes.
    return len(request_frame(b"\0" + request)) <= MAX_FRAME - 5


def _read_answer(reply: bytes, held: DeviceModel) -> Answer:
    if not held.outputs:
        return Answer(*_ANSWER.unpack(reply))
    count = len(held.outputs)
    status, *fields = struct.unpack(f"<b{count}fI{'bh' if held.classes else ''}", reply)
    value = tuple(fields[:count]) if count > 1 else fields[0]
    return Answer(status, value, math.nan, math.nan, *fields[count:])


def _fields(text: str) -> list[tuple[str, str]]:
    pairs = (line.partition(":") for line in text.split("\n") if line)
    return [(key, value.strip()) for key, _, value in pairs]


def _read_card(index: int, card: str) -> DeviceModel:
    fields = _fields(card)
    inputs = tuple(value.rpartition(" [")[0] for key, value in fields if key == "input")
    outputs = tuple(value.rpartition(" [")[0] for key, value in fields if key == "output")
    classes = [value.partition(" ") for key, value in fields if key == "class"]
    rest = {key: value for key, value in fields if key not in ("input", "output", "class")}
    _, kind, bits = rest.pop("bound").split()
    return DeviceModel(
        index=index,
        name=rest.pop("name"),
        id=rest.pop("id"),
        program_id=rest.pop("program"),
        recipe=rest.pop("options"),
        unit=rest.pop("unit"),
        basis=rest.pop("basis"),
        max_error=struct.unpack(">f", bytes.fromhex(bits.removeprefix("0x")))[0],
        proven=kind == "proven",
        inputs=inputs,
        outputs=outputs,
        classes={int(code): name for code, _, name in classes},
        notes=rest,
    )
