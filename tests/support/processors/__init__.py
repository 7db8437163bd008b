"""Build a C prediction function for each processor, run it on rows of inputs, and measure the call."""

from tests.support.processors.runner import Function, Run, compile_only, run
from tests.support.processors.table import RUNNABLE, TARGETS

__all__ = ["RUNNABLE", "TARGETS", "Function", "Run", "compile_only", "run"]
