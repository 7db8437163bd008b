"""Build a C prediction function for each processor, run it on rows of inputs, and measure the call."""

from tests.support.processors.processors import PROCESSORS, RUNNABLE
from tests.support.processors.runner import Function, Run, compile_only, run

__all__ = ["PROCESSORS", "RUNNABLE", "Function", "Run", "compile_only", "run"]
