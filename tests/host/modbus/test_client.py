"""The host's client against servers that misbehave, on a pseudo-terminal."""

from contextlib import closing

import numpy as np
import pytest

from hhv_codegen.errors import DeviceError, InputError
from hhv_codegen.model_file import save_model
from hhv_host.client import LineSettings
from hhv_host.modbus import client, rtu
from tests.firmware.apps.modbus.rig import MODELS, framed
from tests.support import hhv_json
from tests.support.devices import stand_in_port


@pytest.fixture(autouse=True)
def no_bootloader(monkeypatch):
    monkeypatch.setattr(client, "BOOTLOADER_SECONDS", 0)


def test_the_description_is_of_every_model(bench):
    with (
        stand_in_port(bench.send) as port,
        closing(client.connect_modbus(port, LineSettings())) as controller,
    ):
        description = controller.describe()
    assert (description.board, description.self_test_passed) == ("native", True)
    assert [(held.name, held.id, held.unit, held.basis) for held in description.models] == [
        (name.replace("_", "-"), model.id, model.target.unit, model.target.basis)
        for name, model in MODELS.items()
    ]


def test_verify_fails_when_the_process_uses_another_of_the_images_models(bench, tmp_path):
    bench.choose("dry")
    notes = {}
    with stand_in_port(bench.send) as port:
        for name in ("dry", "daf"):
            save_model(MODELS[name], tmp_path / "approved.json")
            options = ("--port", port, "--app", "modbus", "--vectors", 3)
            result = hhv_json("verify", tmp_path / "approved.json", *options, status=int(name != "dry"))
            notes[name] = result["notes"]["process"]
    assert "from another model, dry" in result["failures"][0]
    assert "write 0 to holding register 105" in result["failures"][0]
    assert notes == {"dry": "uses this model", "daf": f"USES ANOTHER MODEL (id {MODELS['dry'].id})"}


def test_another_makers_server_is_named_when_the_protocol_is_not_given(monkeypatch):
    monkeypatch.setattr("hhv_host.serial_protocol.exchange.FIRST_PATIENCE", 0.2)
    with stand_in_port(lambda request: framed(b"\1\x84\2") if request[0] == 1 else b"") as port:
        assert "is not an hhvkit controller" in hhv_json("verify", "coal", "--port", port, status=3)["error"]


def test_echoes_late_replies_and_damage_give_no_wrong_answer(bench, monkeypatch):
    monkeypatch.setattr(rtu, "_TURNAROUND_SECONDS", 0.05)
    random = np.random.default_rng(0)
    earlier = [b""] * 2

    def respond(request):
        reply = bytearray(bench.send(request) if random.random() > 0.05 else b"")
        earlier.append(bytes(reply))
        if reply and random.random() < 0.1:
            reply[random.integers(len(reply))] ^= 0x10
        return request + b"".join(earlier[-3:-1]) + reply

    rows = random.uniform(-10, 10, (30, 20)).astype(np.float32)
    with stand_in_port(respond) as port, closing(client.connect_modbus(port, LineSettings())) as controller:
        assert [held.id for held in controller.describe().models] == [model.id for model in MODELS.values()]
        values = [controller.answer(5, row).value for row in rows]
    assert values == pytest.approx(MODELS["widest"].predict(rows), abs=0.01)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "No Modbus unit 1 answers .* at 19200 baud, parity even"),
        (framed(b"\1\x84\2"), "is not an hhvkit controller"),
        (framed(b"\1\4\x2a" + bytes(42)), "is not an hhvkit controller"),
        (framed(b"\1\4\x2a" + b"HHVK\0\2".ljust(42, b"\0")), "register map 2, which needs a newer hhvkit"),
    ],
)
def test_another_device_gets_a_message_and_no_write(reply, message, monkeypatch):
    if not reply:
        monkeypatch.setattr(client, "PATIENCE_SECONDS", 0)
    functions = set()

    def respond(request):
        functions.add(request[1])
        return reply

    with stand_in_port(respond) as port, pytest.raises(DeviceError, match=message):
        client.connect_modbus(port, LineSettings())
    assert functions == {4}


@pytest.mark.parametrize("unit", [0, 248])
def test_an_address_that_no_server_can_have_is_refused(unit):
    with pytest.raises(InputError, match="1 to 247"):
        client.connect_modbus("unopened", LineSettings(unit=unit))
