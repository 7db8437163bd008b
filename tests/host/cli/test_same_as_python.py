"""Each command is a shell over one Python call: the same keywords, and the same result."""

import inspect
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import chdir
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import SimpleNamespace

import click
import msgspec
import pytest

import hhv_host
import hhv_trainer
from hhv_codegen.errors import InputError
from hhv_host.api.export_keywords import ExportKeywords, ExportSettings
from hhv_host.boards import SUPPORT
from hhv_host.cli import COMMANDS, main
from hhv_trainer.studies import biomass, run_study
from hhv_trainer.tables.options import TableKeywords
from tests.support import ROOT, hhv_json, require
from tests.support.devices import AVR_TOOLS

LAB, NEW = ROOT / "examples" / "biomass-lab.csv", ROOT / "examples" / "biomass-new.csv"

# A flag that is given many times has a keyword in the plural.
RENAMED = {"--column": "columns", "--set": "settings", "--part": "parts", "--from": "start"}
# `options` is the table's keywords as one object.
ONLY_IN_PYTHON = {"options"}


@dataclass(frozen=True)
class Case:
    call: Callable
    # By keyword. The command line is made from these, so that both sides are given the same.
    given: dict
    # From the call's result, some of what --json prints. The files that both write are compared too.
    facts: Callable[..., dict] | None
    tools: tuple[str, ...] = ()
    # Attributes to replace, by their dotted names, so that the case is quick.
    shortcuts: dict = field(default_factory=dict)


def keys(*names):
    return lambda result: {name: result.summary()[name] for name in names}


CASES = {
    "train": Case(
        hhv_trainer.train,
        {
            "data": LAB,
            "model": "ann",
            "output": "model.json",
            "report": "report.html",
            "inputs": ["C", "H", "N"],
            "settings": {"hidden": 2, "restarts": 1},
            "columns": ["Sample=ignore"],
            "seed": 3,
        },
        lambda result: {"id": result.model.id, "rmse": result.metrics.rmse},
    ),
    "predict": Case(
        hhv_host.predict,
        {"model": "biomass", "data": NEW, "output": "out.csv", "output_unit": "kcal/kg", "explain": True},
        lambda result: {"statuses": result.counts(), "notes": result.notes, "unit": result.unit},
    ),
    "check": Case(
        hhv_trainer.check,
        {"model": "biomass", "data": NEW, "report": "check.html", "max_rmse": 5.0},
        lambda result: result.as_dict(),
    ),
    "study": Case(
        run_study,
        {"name": "biomass", "data": NEW, "inputs": ["C", "H"], "save": "models", "seed": 2, "jobs": 1},
        lambda result: result.as_dict(),
    ),
    "info": Case(hhv_trainer.info, {"model": "coal"}, lambda card: card.as_dict()),
    "export": Case(
        hhv_host.export,
        {"model": "coal", "output": "lib", "library": True, "board": "uno", "tolerance": 0.01},
        lambda result: {"files": result.files, "max_error": result.compiled.max_error},
    ),
    "build": Case(
        hhv_host.build_image,
        {"models": ["coal", "biomass"], "board": "native", "optimize": "size", "output": "image.elf"},
        lambda firmware: firmware.summary(),
        ("cc",),
    ),
    "flash": Case(
        hhv_host.flash,
        {"models": ["biomass"], "board": "native", "port": "sim", "tolerance": 0.01},
        keys("passed", "image", "models"),
        ("cc",),
    ),
    "verify": Case(
        hhv_host.verify,
        {"model": "biomass", "port": "sim", "board": "native", "data": NEW, "vectors": 9, "max_rmse": 3},
        keys("passed", "rows", "program_id", "max_error", "lab", "remarks"),
        ("cc",),
    ),
    "sim": Case(hhv_host.sim, {"models": ["biomass"], "board": "native", "tolerance": 0.01}, None, ("cc",)),
    "log": Case(hhv_host.log, {"port": "sim", "output": "log.csv"}, asdict, AVR_TOOLS),
    "offset": Case(
        hhv_host.offset,
        {"model": "coal", "set": 0.25, "port": "sim"},
        lambda offsets: {"offsets": offsets},
        AVR_TOOLS,
    ),
    "doctor": Case(
        hhv_host.doctor,
        {},
        lambda found: found.summary(),
        shortcuts={
            "hhv_host.api.doctor.SUPPORT": {"native": SUPPORT["native"]},
            "hhv_host.api.doctor.VIRTUAL_BOARDS": ["native"],
        },
    ),
    "demo": Case(
        hhv_host.demo,
        {"output": "kept"},
        keys("passed", "board", "flash_bytes"),
        ("cc",),
        {
            "hhv_host.api.demo.BOARDS": ["native"],
            "hhv_trainer.train": lambda *given, **keywords: SimpleNamespace(
                model=hhv_trainer.load("biomass")
            ),
        },
    ),
}


def parameters_of(command):
    return {item.name: item for item in main.get_command(None, command).params if item.name != "as_json"}


def keywords_of(call):
    """Each keyword's default."""
    defaults = {}
    for name, parameter in inspect.signature(call).parameters.items():
        if "ExportKeywords" in str(parameter.annotation):
            defaults |= {key: getattr(ExportSettings, key) for key in ExportKeywords.__annotations__}
        elif parameter.kind is parameter.VAR_KEYWORD:
            assert "TableKeywords" in str(parameter.annotation)
            defaults |= {key: getattr(hhv_trainer.TableOptions, key) for key in TableKeywords.__annotations__}
        elif name not in ONLY_IN_PYTHON:
            defaults[name] = parameter.default
    return defaults


def command_line(command, given):
    words = [command]
    for name, parameter in parameters_of(command).items():
        if name not in given:
            continue
        value, flag = given[name], parameter.opts[-1]
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        if isinstance(parameter, click.Argument):
            words += value if isinstance(value, list) else [value]
        elif parameter.is_flag:
            words.append(flag)
        elif parameter.multiple:
            words += [f"{flag}={item}" for item in value]
        else:
            words += [flag, ",".join(value) if isinstance(value, list) else value]
    return words


def as_json(value):
    encoded = msgspec.json.encode(value, enc_hook=lambda item: getattr(item, "tolist", item.__str__)())
    return msgspec.json.decode(encoded)


def files_in(folder):
    """Without the minute at which a report was written."""
    return {
        path.relative_to(folder): re.sub(rb"\d{4}-\d\d-\d\d \d\d:\d\d UTC", b"", path.read_bytes())
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_options_are_its_calls_keywords(command):
    parameters, keywords = parameters_of(command), keywords_of(CASES[command].call)
    assert parameters.keys() == keywords.keys()
    defaults = main.get_command(None, command).make_context(command, [], resilient_parsing=True).params
    for name, parameter in parameters.items():
        if isinstance(parameter, click.Option):
            flag = parameter.opts[-1]
            assert name in (flag.removeprefix("--").replace("-", "_"), RENAMED.get(flag))
        if not parameter.required:
            # None, False and an empty list all mean "not given".
            assert (defaults[name] or None) == (keywords[name] or None), name


@pytest.mark.parametrize("command", [name for name in CASES if name != "sim"])
def test_a_command_and_its_call_give_the_same(command, tmp_path, monkeypatch):
    case = CASES[command]
    require(*case.tools)
    for name, value in case.shortcuts.items():
        monkeypatch.setattr(name, value)
    monkeypatch.setattr(biomass, "_HIDDEN", range(2, 4))
    by_command, by_call = Path(tmp_path, "command"), Path(tmp_path, "call")
    by_command.mkdir()
    by_call.mkdir()
    with chdir(by_command):
        printed = hhv_json(*command_line(command, case.given))
    with chdir(by_call):
        facts = as_json(case.facts(case.call(**case.given)))
    assert facts and facts == {key: printed[key] for key in facts}
    assert files_in(by_command) == files_in(by_call)


def test_sim_and_its_call_run_the_same_board():
    """It runs until it is stopped, so the two are compared through their ports."""
    case = CASES["sim"]
    require(*case.tools)
    with case.call(**case.given) as board, hhv_host.Device(board.port) as device:
        by_call = device.description
    command = [sys.executable, "-m", "hhv_host", *map(str, command_line("sim", case.given))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with hhv_host.Device(process.stdout.readline().strip()) as device:
                assert device.description == by_call
        finally:
            process.terminate()


def test_predicting_on_a_device_is_one_call_too():
    require(*AVR_TOOLS)
    on_device = hhv_host.predict("biomass", NEW, port="sim")
    printed = hhv_json("predict", "biomass", NEW, "--port", "sim")["predictions"]
    assert [row["hhv_pred"] for row in printed] == on_device.results()["hhv_pred"].tolist()
    difference = abs(on_device.value - hhv_host.predict("biomass", NEW).value).max()
    assert 0 < difference <= on_device.model.tolerance


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hhv_trainer.train("lab.csv", output="lab.csv"), "is an input"),
        (lambda: hhv_trainer.train("lab.csv", output="."), "is a folder"),
        (lambda: hhv_trainer.train("lab.csv", output="a.html", report="a.html"), "cannot both be"),
        (lambda: hhv_trainer.train("lab.csv", report="report.pdf"), "is HTML"),
        (lambda: run_study("biomass", "lab.csv", report="lab.csv"), "is HTML"),
        (lambda: run_study("biomass", "lab.csv", save="lab.csv"), "not a folder"),
        (lambda: hhv_host.predict("biomass", "lab.csv", output="lab.csv", port="sim"), "is an input"),
    ],
)
def test_a_call_checks_its_output_paths_before_it_reads_anything(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab.csv").write_text("not a table")
    with pytest.raises(InputError, match=message):
        call()
    assert files_in(tmp_path) == {Path("lab.csv"): b"not a table"}
