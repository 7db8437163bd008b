"""Loading XGBoost, whose native library does not load on every computer. Only boosted trees need it."""

import functools
import importlib
import re
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from hhv_codegen.errors import ToolError

_PACKAGES = ("xgboost-cpu", "xgboost")


def load_xgboost() -> Any:
    if problem := xgboost_problem():
        raise ToolError(problem)
    return importlib.import_module("xgboost")


@functools.cache
def xgboost_problem() -> str | None:
    """One line with the cure, or None if it loads."""
    try:
        importlib.import_module("xgboost")
    except Exception as error:  # its own error is a ValueError, and a broken install may raise anything
        first_line = str(error).strip().partition("\n")[0].rstrip(".: ") or type(error).__name__
        return f"XGBoost, which boosted trees need, does not load ({first_line}). {_cure(str(error))}"
    return None


def _cure(message: str) -> str:
    """XGBoost's own message lists every system's cure, so the system decides."""
    if not re.search(r"libg?omp|vcomp|OpenMP", message):
        package = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
        return f"Run `pip install --force-reinstall --no-deps {package}`."
    cures = {
        "darwin": "Run `brew install libomp`.",
        "win32": "Install Microsoft's Visual C++ Redistributable.",
    }
    return cures.get(
        sys.platform, "Install OpenMP: `apt-get install libgomp1`, or on macOS `brew install libomp`."
    )


def xgboost_version() -> str:
    """Without loading it."""
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            return version(package)
    return "not installed"
