"""A table's columns as plain numbers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.status import Status
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.variables import Selection, plain_variable
from hhv_trainer.tables.cells.parse_numbers import numeric_columns
from hhv_trainer.tables.checks.summary_rows import non_samples
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableOptions
from hhv_trainer.tables.stages import read_table


def read_numbers(
    data: TableData, options: TableOptions = NO_OPTIONS, names: Sequence[str] | None = None
) -> dict[str, Floats]:
    """The named columns, or else every column of numbers, with no conversion."""
    rows = read_table(data, options, partial(_select, names=names), wanted=names or ())
    sheet = rows.analyses.sheet
    # A row of totals would widen every range.
    is_sample = ~np.any([fault.rows for fault in non_samples(sheet, (), is_fuel=False)], axis=0)
    for fault in rows.faults:
        # Passing over such cells, as over -3 written (3), would narrow a range without a word.
        if fault.status == Status.MISSING_INPUT and fault.rows.any():
            row = int(fault.rows.argmax())
            raise InputError(
                f"{sheet.source}, row {sheet.row_numbers[row]}: {fault.reason(row)}. "
                "Write it as a plain number, or leave it empty."
            )
    return {item.name: item.values[is_sample] for item in rows.selection.inputs}


def _select(analyses: Analyses, names: Sequence[str] | None) -> Selection:
    sheet = analyses.sheet
    if names is None:
        columns = [plain_variable(analyses, sheet.headers[index], index) for index in numeric_columns(sheet)]
    else:
        columns = [plain_variable(analyses, name) for name in names]
    return Selection(inputs=tuple(columns), blanks_allowed=True)
