"""Sizes on 32-bit cores, and where the tables go on an ESP8266 and an XMEGA."""

import functools
import re
import subprocess

import numpy as np
import pytest
from xgboost import XGBRegressor

import hhv_codegen
from hhv_codegen.importers import import_model
from tests.codegen.compiler.test_large_models import drawn_forest
from tests.codegen.contract_checks import STRICT_C, function_of
from tests.codegen.drawn import draw_model, draw_rows
from tests.support import require
from tests.support.processors import run

CORES = {"cortex-m0": "cortex-m0", "cortex-m4": "cortex-m4f", "rv32": "rv32imc"}


@functools.cache
def trees():
    """Inputs with few values give repeated tests, which a compiler copies the most."""
    x = np.random.default_rng(0).integers(0, 30, (600, 3))
    y = np.sin(x / 7).sum(axis=1) + x[:, 0] * x[:, 1] / 300
    return import_model(XGBRegressor(n_estimators=12, max_depth=5, learning_rate=0.1, n_jobs=1).fit(x, y), x)


@pytest.mark.parametrize("core", CORES)
def test_the_size_is_the_linkers_and_without_it_the_estimate_errs_high(core, tmp_path, monkeypatch):
    require("arm-none-eabi-gcc", "riscv64-unknown-elf-gcc")
    fastest = hhv_codegen.export(trees(), tmp_path, board=core)
    budget = round(0.9 * fastest.flash_bytes)
    smaller = hhv_codegen.export(trees(), tmp_path, board=core, max_flash=budget)
    linked = run(function_of(smaller), draw_rows(trees(), 4), CORES[core], ("-Os", *STRICT_C)).flash_bytes
    assert linked <= budget and smaller.flash_bytes == pytest.approx(linked, rel=0.04)
    others = [
        hhv_codegen.export(model, tmp_path, board=core, optimize=layout)
        for model, layout in ((trees(), "size"), (draw_model("linear", 0), "speed"))
    ]
    for compiled in (fastest, smaller, *others):
        assert compiled.flash_measured and compiled.flash_bytes <= compiled.estimated_bytes
    monkeypatch.setenv("PATH", "")
    blind = hhv_codegen.export(trees(), tmp_path, board=core, max_flash=budget)
    assert not blind.flash_measured and blind.flash_bytes <= budget


def assembly(compiled, folder, *command):
    require(command[0])
    source, _ = compiled.write(folder)
    return subprocess.check_output([*command, "-Os", *STRICT_C, "-S", source, "-o", "-"], text=True)


def test_an_esp8266_keeps_its_tables_in_flash_and_reads_them_in_words(tmp_path):
    compiled = hhv_codegen.export(draw_model("mixture", 1), tmp_path, optimize="size", library=True)
    code = assembly(compiled, tmp_path, "xtensa-lx106-elf-gcc")
    assert ".irom.text" in code and not re.search(r"\.(rodata|data|bss)\b", code)
    assert "l32i" in code.partition("read_flash:")[2].partition(".size")[0]


def test_an_xmega_gets_rampz_back_after_each_far_read(tmp_path):
    compiled = hhv_codegen.export(drawn_forest(200, 4), tmp_path, optimize="size")
    xmega, mega = (
        assembly(compiled, tmp_path, "avr-gcc", f"-mmcu={chip}") for chip in ("atxmega128a1", "atmega2560")
    )
    restored = "out 0x3B, __zero_reg__"
    assert xmega.count(restored) == len(re.findall(r"in r\d+, 0x3B", xmega)) > 0
    assert "elpm" in mega and restored not in mega
