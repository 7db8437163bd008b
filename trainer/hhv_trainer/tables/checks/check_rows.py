"""Which rows count. Training, predicting, checking and verifying all ask here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from hhv_codegen.arrays import Bools, Ints
from hhv_codegen.model.status import Status
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.trace import Trace, joined, noted
from hhv_trainer.tables.analysis.variables import Selection
from hhv_trainer.tables.checks.faults import Fault, findings_of, statuses
from hhv_trainer.tables.checks.findings import Finding, row_ranges
from hhv_trainer.tables.checks.other_fuels import of_another_kind
from hhv_trainer.tables.checks.row_faults import (
    closure_faults,
    heat_faults,
    refusals,
    unconverted_results,
    value_faults,
)
from hhv_trainer.tables.checks.summary_rows import non_samples
from hhv_trainer.tables.rows.descriptions import sample_names

Selected = TypeVar("Selected", bound=Selection)


@dataclass(frozen=True, eq=False)
class CheckedRows(Generic[Selected]):
    analyses: Analyses
    selection: Selected
    faults: tuple[Fault, ...]
    # Each row's first fault, or else what the model says of it.
    status: Ints
    # Of the variables and the checks together.
    trace: Trace

    @property
    def usable(self) -> Bools:
        """The rows that get an answer or, where they have measured values, count in a fit or a statistic."""
        return self.status >= Status.OK

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        sheet = self.analyses.sheet
        return tuple(findings_of(self.faults, sheet.row_numbers, sample_names(sheet)))


def check_rows(analyses: Analyses, selection: Selected) -> CheckedRows[Selected]:
    """A row with a measured value is held to more, since one wrong value spoils a whole statistic."""
    count, measured, basis = len(analyses.sheet), selection.measured, selection.basis
    columns = sorted({index for item in selection.variables for index in item.columns})
    faults = list(non_samples(analyses.sheet, columns, is_fuel=bool(basis))) if measured else []
    faults += value_faults(analyses, selection)
    if basis:
        inputs = [item.name for item in selection.inputs if item.is_quantity]
        faults += closure_faults(analyses, inputs, basis, list_unused=bool(measured))
    if basis and measured:
        faults += heat_faults(analyses, measured.values, basis, statuses(faults, count) == Status.OK)
    by_model = np.zeros(count, np.int64)
    if selection.model:
        by_model = selection.model.status(selection.x)
        faults += refusals(selection.model, selection.x, by_model)
    if selection.result_factor:
        faults.append(unconverted_results(selection.result_factor.value))

    refused = statuses(faults, count)
    status = np.where(refused < Status.OK, refused, by_model)
    trace = selection.trace | joined(fault.trace.as_evidence() for fault in faults)
    if selection.model and selection.model.fuel:
        others = of_another_kind(analyses, selection.model.fuel, status >= Status.OK)
        status[others.value] = Status.OUTSIDE_TRAINING
        trace |= others.trace
    status.setflags(write=False)
    if measured and (
        hidden := analyses.sheet.row_numbers[analyses.sheet.hidden & (status >= Status.OK)].tolist()
    ):
        trace |= noted(
            f"Hidden rows are counted with the rest: {row_ranges(hidden, 6)}. Delete them to leave them out."
        )
    return CheckedRows(analyses, selection, tuple(faults), status, trace)
