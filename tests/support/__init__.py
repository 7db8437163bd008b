"""Helpers shared by all tests."""

import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from hhv_host.cli import main

ROOT = Path(__file__).resolve().parents[2]
MEASURED_DATA = Path(os.environ.get("HHV_DATA", ROOT.parent / "shared" / "data"))


def _absent(reason):
    """Skip, except in CI, where nothing may be missing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def measured(name):
    """A file of measured data, which is not part of the repository."""
    path = MEASURED_DATA / name
    if not path.exists():
        _absent(f"{name} is not in the folder of measured data (set HHV_DATA)")
    return path


def require(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        _absent(f"not installed: {', '.join(missing)}")


def hhv(*arguments, status=0):
    """Run the command line in this process and check its exit status."""
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def hhv_json(*arguments, status=0):
    return json.loads(hhv(*arguments, "--json", status=status).stdout)
