"""The real image on the virtual Uno, spoken to by other people's Modbus masters and by `hhv`."""

import math
import os
import re
import select
import subprocess
from contextlib import closing

import numpy as np
import pytest
from pymodbus.client import ModbusSerialClient

import hhv_trainer
from hhv_codegen.boards import APP_BYTES
from hhv_host.build import build_firmware
from hhv_host.client import LineSettings
from hhv_host.image_sources import registry_bytes
from hhv_host.modbus.client import connect_modbus
from hhv_host.virtual import start_board
from tests.firmware.apps.modbus.rig import HOLDING, STATUS, decode_result, floats, framed, words
from tests.support import hhv_json, require
from tests.support.devices import stand_in_port

COAL = {"C": 63.7, "H": 4.4, "N": 1.3, "O": 7.9, "S": 1.6, "ash": 11.1, "moisture": 10.0}


@pytest.fixture(scope="module")
def firmware():
    require("avr-gcc")
    return build_firmware({name: hhv_trainer.load(name) for name in ("coal", "biomass")}, "uno", "modbus")


@pytest.fixture(scope="module")
def coal(firmware):
    """The analysis in the model's order, and the twin's answer, which is within the bound of Python's."""
    compiled = firmware.compiled[0]
    row = compiled.model.rows([COAL[name] for name in compiled.model.input_names])
    answer = compiled.twin.run(row).value[0]
    assert abs(answer - compiled.model.predict(row)[0]) <= compiled.max_error
    return row[0].tolist(), answer


def transact(port, request):
    """Send a frame, and return the whole reply or nothing."""
    os.write(port, request)
    reply = b""
    while len(reply) < 5 or reply != framed(reply[:-2]):
        if not select.select([port], [], [], 2)[0]:
            return b""
        reply += os.read(port, 256)
    return reply


def await_start(port, unit=1):
    assert any(transact(port, framed(bytes([unit, 4]) + words(2, 1))) for _ in range(15))


@pytest.fixture
def uno(firmware):
    """The port is held open, so that the board does not reset for each program, as it would not on RS-485."""
    with start_board("uno", firmware) as board:
        held = os.open(board.port, os.O_RDWR | os.O_NOCTTY)
        await_start(held)
        yield board, held
        os.close(held)


def test_the_flash_reserved_for_the_application_is_enough(firmware):
    reserved = APP_BYTES["modbus"]
    registry = registry_bytes({item.name: item.model for item in firmware.compiled})
    assert firmware.flash_bytes - sum(item.flash_bytes for item in firmware.compiled) <= reserved + registry


def test_mbpoll_gets_the_python_answer(uno, coal):
    require("mbpoll")
    analysis, answer = coal

    def mbpoll(*options, values=()):
        command = [
            "mbpoll",
            "-m",
            "rtu",
            "-0",
            "-1",
            "-B",
            "-o",
            "10",
            *options,
            uno[0].port,
            *map(str, values),
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return re.findall(r"^\[\d+\]:\s+(\S+)", output, re.M)

    assert mbpoll("-t", "3", "-r", "2") == [str(STATUS["no_result"])]
    mbpoll("-t", "4:float", "-r", "0", values=analysis)
    high, low, status, basis = (int(word, 16) for word in mbpoll("-t", "3:hex", "-r", "0", "-c", "4"))
    assert (words(high, low), status, basis) == (floats(answer), STATUS["ok"], 1)
    mbpoll("-t", "4:float", "-r", "50", values=[500, 0.85])
    mbpoll("-t", "4", "-r", "54", values=[1])
    assert float(*mbpoll("-t", "3:float", "-r", "12")) == pytest.approx(3.6 * 500 / 0.85 / answer, rel=1e-5)


def test_a_belts_ash_and_moisture_give_a_feed_rate_on_the_gross_or_the_net_value():
    require("avr-gcc")
    model = hhv_trainer.load("coal-moisture-ash")
    host = hhv_trainer.predict(model, {"ash": [11.1], "moisture": [10.0]}, basis="ar", net=True)
    combustible = 100 - 11.1 / 0.9
    with start_board("uno", build_firmware({"belt": model}, "uno", "modbus")) as board:
        held = os.open(board.port, os.O_RDWR | os.O_NOCTTY)
        await_start(held)
        with ModbusSerialClient(board.port, baudrate=19200, parity="N", timeout=10) as client:

            def feed_rate(kind, hydrogen=0.0, others=0.0):
                values = [11.1, 10.0, *[0.0] * 21, hydrogen, others, 500.0, 0.85]
                client.write_registers(
                    0, [*client.convert_to_registers(values, client.DATATYPE.FLOAT32), kind]
                )
                registers = client.read_input_registers(12, count=2).registers
                return client.convert_from_registers(registers, client.DATATYPE.FLOAT32)

            assert feed_rate(1) == pytest.approx(3.6 * 500 / 0.85 / host.value[0], rel=1e-3)
            assert math.isnan(feed_rate(2))
            net_rate = feed_rate(2, 0.055 * combustible, 0.12 * combustible)
            assert net_rate == pytest.approx(3.6 * 500 / 0.85 / host.extras["net_pred"][0], rel=1e-3)
        os.close(held)


def test_pymodbus_gets_the_python_answer_until_it_is_stale(firmware, uno, coal):
    analysis, answer = coal
    board, _ = uno
    with ModbusSerialClient(board.port, baudrate=19200, parity="N", timeout=10) as client:

        def result():
            return decode_result(words(*client.read_input_registers(0, count=26).registers))

        assert not client.write_registers(
            0, client.convert_to_registers(analysis, client.DATATYPE.FLOAT32)
        ).isError()
        assert (result()["hhv"], result()["status"]) == (answer, STATUS["ok"])
        assert client.read_coils(0).exception_code == 1
        assert client.read_holding_registers(99).exception_code == 2
        assert client.write_register(HOLDING["unit"], 0).exception_code == 3
        assert not client.write_register(HOLDING["timeout"], 1).isError()
        board.ask("wait 1000")
        assert result()["status"] == STATUS["stale"]
        assert math.isnan(result()["hhv"])
    assert int(board.ask("free")) >= 2048 - firmware.ram_bytes - firmware.stack_bytes >= 200


def test_settings_survive_a_reset_and_the_result_does_not(uno):
    board, held = uno
    assert transact(held, framed(b"\x01\x06" + words(HOLDING["model"], 1)))
    assert transact(held, framed(b"\x01\x10" + words(100, 3) + b"\6" + words(7, 1152, 1)))
    await_start(held, unit=7)
    assert transact(held, framed(b"\x07\x10" + words(0, 6) + b"\x0c" + floats(48, 6, 1)))[1] == 0x10
    board.ask("reset")
    await_start(held, unit=7)
    assert transact(held, framed(b"\x07\x04" + words(2, 1)))[3:5] == words(STATUS["no_result"])
    report = hhv_json(
        "verify", "biomass", "--port", board.port, "--address", 7, "--baud", 115200, "--vectors", 20
    )
    assert (report["passed"], report["mismatches"]) == (True, 0)


def test_verify_never_changes_what_a_polling_plc_reads(uno, coal):
    _, held = uno
    analysis, answer = coal
    process = floats(*analysis).ljust(100, b"\0") + floats(500, 0.85) + words(2)
    assert transact(held, framed(b"\x01\x10" + words(0, 55) + b"\x6e" + process))
    assert transact(held, framed(b"\x01\x10" + words(101, 4) + b"\x08" + words(1152, 1, 0, 0)))
    await_start(held)
    scans = []

    def gateway(requests):
        """The bus has one master at a time, so the PLC takes a turn after each of verify's frames."""
        # After a stall of this machine, verify's repeats have queued up, and only the last is still awaited.
        tails = (requests[start:] for start in range(len(requests)))
        reply = transact(held, next(tail for tail in tails if tail == framed(tail[:-2])))
        scan = framed(b"\x01\x04" + words(0, 26))
        scans.append(transact(held, scan) or transact(held, scan))
        return reply

    with stand_in_port(gateway) as port:
        report = hhv_json(
            "verify", "coal", "--port", port, "--app", "modbus", "--baud", 115200, "--vectors", 60
        )
    assert (report["passed"], report["mismatches"]) == (True, 0)
    assert len(scans) >= 2 * report["rows"] >= 120
    results = [decode_result(reply[3:]) for reply in scans]
    ages = [result.pop("age") for result in results]
    assert ages == sorted(ages)
    assert all(result == results[0] for result in results)
    assert (results[0]["hhv"], results[0]["feed_status"], results[0]["counter"]) == (answer, STATUS["ok"], 1)


def test_a_reset_between_question_and_answer_gives_no_wrong_answer(uno, coal, monkeypatch):
    board, _ = uno
    analysis, answer = coal
    with closing(connect_modbus(board.port, LineSettings())) as client:
        write, resets = client.master.write, ["power"]

        def write_then_reset(*arguments):
            write(*arguments)
            if resets:
                board.ask(resets.pop())
                board.ask("wait 500")

        monkeypatch.setattr(client.master, "write", write_then_reset)
        assert client.answer(0, np.array(analysis, np.float32))[:2] == (0, answer)


def test_verify_finds_the_protocol_and_fails_on_another_model(uno):
    assert not hhv_json("verify", "coal-daf", "--port", uno[0].port, status=1)["passed"]


@pytest.mark.parametrize("board", ["uno", "mega", "qemu-rv32"])
def test_flash(board):
    """A vector of `coal` fills the FIFO of QEMU's UART three times."""
    require("qemu-system-riscv32" if board == "qemu-rv32" else "avrdude")
    assert hhv_json("flash", "coal", "--board", board, "--port", "sim", "--app", "modbus")["passed"]
