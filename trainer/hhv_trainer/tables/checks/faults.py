"""The outcome of a check of rows, as statuses for a table and as findings for a person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hhv_codegen.arrays import Bools, Ints
from hhv_codegen.model.status import Status
from hhv_trainer.tables.analysis.trace import NO_TRACE, Trace
from hhv_trainer.tables.checks.findings import Finding


@dataclass(frozen=True, eq=False)
class Fault:
    """The rows that fail one check. Reasons are made on demand, because a table may have a million rows."""

    rows: Bools
    reason: Callable[[int], str]
    # OK for a row that is only surprising.
    status: Status = Status.OK
    # What the check drew on beyond the variables.
    trace: Trace = NO_TRACE


def statuses(faults: Sequence[Fault], count: int) -> Ints:
    """Each row's first fault."""
    status = np.zeros(count, np.int64)
    for fault in reversed(faults):
        if fault.status != Status.OK:
            status[fault.rows] = fault.status
    return status


def findings_of(faults: Sequence[Fault], row_numbers: Ints, names: pl.Series | None) -> list[Finding]:
    """One finding for each row that is left out, and one for each surprise in a row that stays."""
    found: list[Finding] = []
    gone = np.zeros(len(row_numbers), bool)
    for fault in sorted(faults, key=lambda fault: fault.status == Status.OK):
        left_out = fault.status != Status.OK
        rows = np.flatnonzero(fault.rows & ~gone).tolist()
        found += [
            Finding(int(row_numbers[row]), fault.reason(row), left_out, "" if names is None else names[row])
            for row in rows
        ]
        if left_out:
            gone |= fault.rows
    return sorted(found, key=lambda item: item.row or 0)
