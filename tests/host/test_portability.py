"""Nothing but the virtual boards may assume Linux."""

import ast
import os
import subprocess
import sys

from hhv_host.cli import COMMANDS
from tests.support import ROOT
from tests.support.devices import linear_model

POSIX_ONLY = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
IMPORT_EVERY_COMMAND = f"""
import importlib, sys
for name in {list(COMMANDS)}:
    importlib.import_module("hhv_host.cli." + name)
import hhv_host
for name in hhv_host.__all__:
    getattr(hhv_host, name)
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("hhv_")), sep="\\n")
"""


def unconditional_imports(path):
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_no_command_starts_by_importing_what_windows_lacks():
    files = subprocess.check_output([sys.executable, "-c", IMPORT_EVERY_COMMAND], text=True).splitlines()
    assert len(files) > len(COMMANDS)
    assert [file for file in files if POSIX_ONLY & set(unconditional_imports(ROOT / file))] == []


def test_redirected_output_is_utf_8_whatever_the_code_page(model_file):
    command = [sys.executable, "-m", "hhv_host", "info", model_file(linear_model(names=["SO₃", "é", "灰分"]))]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert all(name in output.decode() for name in ("SO₃", "灰分"))
