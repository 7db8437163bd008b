"""Verification over Modbus, through registers that the process does not use."""

import contextlib
import secrets
import struct
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from hhv_codegen.arrays import Singles
from hhv_codegen.errors import DeviceError
from hhv_codegen.model.status import Status
from hhv_host.client import Answer, Description, DeviceModel, LineSettings
from hhv_host.modbus.rtu import Master, NoReplyError, RefusedError
from hhv_host.wire.retry import retry
from hhv_host.wire.serial_ports import open_port
from hhv_trainer.chemistry.bases import BASIS_CODES

T = TypeVar("T")

# The layout of modbus_map.h.
MAP_VERSION = 1
STATUS_OFFSET = 100
_SIGNATURE = b"HHVK"
_PROCESS_MODEL_AT, _MODEL_ID = 18, struct.Struct("8s")
_SETTINGS_AT = 100
_SETTINGS = ("unit", "baud", "format", "word_order", "timeout", "model", "moisture_timeout")
_DEVICE_AT, _DEVICE = 100, struct.Struct(">4sHHH16s16s")
_CHECK_AT, _CHECK = 200, struct.Struct(">4sfffIH")
_CARDS_AT, _CARD = 300, struct.Struct(">HH8s4sfH24s38s16s")

# Opening a board's USB port resets it, and a Mega's bootloader stays for as long as it hears anything.
BOOTLOADER_SECONDS = 2.0
# Long enough for the board to start again, should it reset.
PATIENCE_SECONDS = 6.0


def _text(field: bytes) -> str:
    return field.rstrip(b"\0").decode(errors="ignore")  # a long name may be cut within a character


def _patiently(attempt: Callable[[], T]) -> T:
    return retry(attempt, NoReplyError, PATIENCE_SECONDS)


class ModbusClient:
    def __init__(self, master: Master) -> None:
        self.master = master

    def _read(self, first: int, layout: struct.Struct, starting_with: bytes = b"") -> bytes:
        return self.master.read(first, layout.size // 2, starting_with)

    def _card(self, index: int, in_use: bytes) -> DeviceModel:
        first = _CARDS_AT + index * _CARD.size // 2
        card = _patiently(lambda: self._read(first, _CARD, index.to_bytes(2)))
        _, proven, model_id, program_id, max_error, basis, recipe, name, unit = _CARD.unpack(card)
        # An image may hold the approved model while its PLC is served by another.
        other = f"USES ANOTHER MODEL (id {in_use.hex()})" if any(in_use) else "USES NO MODEL"
        return DeviceModel(
            index=index,
            id=model_id.hex(),
            program_id=program_id.hex(),
            recipe=_text(recipe),
            max_error=max_error,
            proven=bool(proven),
            name=_text(name),
            unit=_text(unit),
            basis=BASIS_CODES[basis],
            notes={"process": "uses this model" if model_id == in_use else other},
        )

    def describe(self) -> Description:
        where = f"Modbus unit {self.master.unit} on {self.master.port.name}"
        try:
            block = _patiently(lambda: self._read(_DEVICE_AT, _DEVICE))
        except RefusedError:
            block = b""
        if not block.startswith(_SIGNATURE):
            raise DeviceError(
                f"{where} is not an hhvkit controller. Give the controller's address with --address."
            )
        _, version, model_count, self_test, board, release = _DEVICE.unpack(block)
        if version > MAP_VERSION:
            raise DeviceError(f"{where} has register map {version}, which needs a newer hhvkit.")
        in_use = _patiently(lambda: self._read(_PROCESS_MODEL_AT, _MODEL_ID))
        return Description(
            protocol=version,
            app="modbus",
            self_test_passed=self_test == STATUS_OFFSET + Status.OK,
            models=tuple(self._card(index, in_use) for index in range(model_count)),
            board=_text(board),
            release=_text(release),
            served_id=in_use.hex(),
        )

    def settings(self) -> dict[str, int]:
        """By the names of their registers."""

        def read(names: tuple[str, ...]) -> dict[str, int]:
            data = _patiently(lambda: self.master.read_holding(_SETTINGS_AT, len(names)))
            return dict(zip(names, struct.unpack(f">{len(names)}H", data), strict=True))

        try:
            return read(_SETTINGS)
        except RefusedError:  # release 0.1.0 lacks the last
            return read(_SETTINGS[:-1])

    def set(self, name: str, value: int) -> None:
        _patiently(lambda: self.master.write(_SETTINGS_AT + _SETTINGS.index(name), value.to_bytes(2)))

    def store_choice_of_model(self) -> None:
        """Release 0.1.0 serves model 0 with no record of it, until a change of any setting stores its id."""
        settings = self.settings()
        if len(settings) < len(_SETTINGS) and settings["model"] == 0:
            timeout = settings["timeout"]
            # Should the power fail in between, the timeout left behind is as good as the same.
            self.set("timeout", 2 if timeout == 1 else (timeout - 1) % 2**16)
            self.set("timeout", timeout)

    def answers(self, index: int, rows: Singles) -> Iterator[Answer]:
        return (self.answer(index, row) for row in rows)

    def answer(self, index: int, row: Singles) -> Answer:
        # A reset or another host between the two frames leaves another tag, and both are sent again.
        tag = secrets.token_bytes(4)

        def attempt() -> bytes:
            self.master.write(_CHECK_AT, tag + index.to_bytes(2) + row.astype(">f4").tobytes())
            return self._read(_CHECK_AT, _CHECK, tag)

        _, value, low, high, microseconds, status_word = _CHECK.unpack(_patiently(attempt))
        return Answer(status_word - STATUS_OFFSET, value, low, high, microseconds)

    def close(self) -> None:
        self.master.port.close()


def connect_modbus(port: str, settings: LineSettings, patience: float | None = None) -> ModbusClient:
    """Other devices may share the bus, so nothing is written to one that lacks the signature."""
    unit = 1 if settings.unit is None else settings.unit
    baud, parity = settings.baud or 19200, settings.parity or "even"
    client = ModbusClient(Master(open_port(port, baud, parity), unit))
    try:
        time.sleep(BOOTLOADER_SECONDS)
        if patience:
            with contextlib.suppress(RefusedError):  # `describe` explains that
                retry(lambda: client.master.read(_DEVICE_AT, 1), NoReplyError, patience - BOOTLOADER_SECONDS)
        client.describe()
    except NoReplyError:
        client.close()
        raise NoReplyError(
            f"No Modbus unit {unit} answers on {port} at {baud} baud, parity {parity}. "
            "Give the controller's settings with --address, --baud and --parity, and try A and B swapped."
        ) from None
    except BaseException:
        client.close()
        raise
    return client
