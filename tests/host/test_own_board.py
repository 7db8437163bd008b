"""`hhv export --library --link`, in firmware that hhvkit did not write."""

import contextlib
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import hhv_host
from hhv_codegen.model_file import save_model
from hhv_host.wire.serial_ports import open_port
from tests.host.serial_protocol.test_link import read_until
from tests.support import ROOT, hhv, hhv_json, require
from tests.support.devices import SANITIZED, STRICT, linear_model, output_of, stumps_model

NEW = ROOT / "examples" / "biomass-new.csv"
ON_STANDARD_STREAMS = """
#include <stdio.h>
#include "hhv_serve.h"
int hhv_get_byte(void) { return getchar(); }
void hhv_put_byte(uint8_t byte) { putchar(byte); }
int main(void) { while (!feof(stdin)) { hhv_serve(); putchar('|'); } return 0; }
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    require("make", "arm-none-eabi-gcc", "qemu-system-arm")
    folder = tmp_path_factory.mktemp("example") / "stm32f405"
    shutil.copytree(ROOT / "examples" / "stm32f405", folder, ignore=shutil.ignore_patterns("model"))
    options = ["MODEL=biomass", "EXPORT_OPTIONS=--optimize size", f"HHV={sys.executable} -m hhv_host"]
    made = subprocess.run(["make", *options], cwd=folder, capture_output=True, text=True)
    assert made.returncode == 0 and "warning" not in made.stderr, made.stderr
    return folder


@contextlib.contextmanager
def in_qemu(folder):
    command = subprocess.check_output(["make", "--silent", "--dry-run", "run"], cwd=folder, text=True).split()
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, **output) as qemu:
        try:
            yield re.search(r"/dev/\S+", qemu.stdout.readline())[0]
        finally:
            qemu.kill()


def test_an_stm32_verifies_predicts_and_gets_its_sheet(example, tmp_path):
    with in_qemu(example) as port:
        result = hhv_json("verify", "biomass", "--port", port, "--data", NEW, "--report", tmp_path / "s.html")
        on_device = hhv_host.predict("biomass", NEW, port=port).value
        with open_port(port, 115_200) as line:
            line.write(b"\xc0noise\n")
            line.write(b"help\n")
            assert read_until(line, b"VALUE ...\r\n").startswith(b"info")
    assert result["passed"] and result["bits_compared"] and result["rows"] > 200
    assert (result["device"]["board"], result["microseconds"]) == ("own", None)
    assert "exactly the expected bits" in (tmp_path / "s.html").read_text()
    assert 0 < np.abs(on_device - hhv_host.predict("biomass", NEW).value).max() <= result["bound"]


def test_it_fails_when_one_table_byte_is_changed(example, tmp_path):
    shutil.copy(example / "Makefile", tmp_path)
    image = bytearray((example / "firmware.elf").read_bytes())
    tables = re.findall(r"(\w+)\[\w*\] IN_FLASH", (example / "model/src/model.c").read_text())
    with (example / "firmware.elf").open("rb") as file:
        elf = ELFFile(file)
        symbols = [item for item in elf.get_section_by_name(".symtab").iter_symbols() if item.name in tables]
        table = max(symbols, key=lambda symbol: symbol["st_size"])
        [offset] = elf.address_offsets(table["st_value"] + table["st_size"] // 2)
    image[offset] ^= 1
    (tmp_path / "firmware.elf").write_bytes(image)
    with in_qemu(tmp_path) as port:
        result = hhv_json("verify", "biomass", "--port", port, "--vectors", 20, status=1)
    assert "self-test" in result["failures"][0] and "hhv flash" not in result["failures"][0]


def served(library, typed):
    (library / "main.c").write_text(ON_STANDARD_STREAMS)
    sources = [library / "main.c", *(library / "src").glob("*.c")]
    flags = ["-std=c99", *STRICT, *SANITIZED, "-I", library / "src"]
    subprocess.run(["cc", *flags, *sources, "-o", library / "program"], check=True)
    return output_of(library / "program", typed).decode()


def test_two_functions_are_all_that_it_needs_and_a_new_export_keeps_the_link_true(tmp_path):
    require("cc")
    save_model(linear_model(1), tmp_path / "hhv.json")
    hhv("export", tmp_path / "hhv.json", "--library", "--link", "-o", tmp_path)
    save_model(stumps_model(), tmp_path / "hhv.json")
    hhv("export", tmp_path / "hhv.json", "--library", "-o", tmp_path)
    said = served(tmp_path, b"model\npredict 50 20\n")
    assert f"id: {stumps_model().id}" in said
    assert "\r\n|25.000 MJ/kg dry, from 24.500 to 25.500, ok\r\n|" in said
