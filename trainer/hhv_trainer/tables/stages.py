"""The stages that every table passes through. Each returns a value, and none changes an earlier one."""

from collections.abc import Callable, Collection

from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.cells.sheet import Sheet, read_sheet
from hhv_trainer.tables.checks.check_rows import CheckedRows, Selected, check_rows
from hhv_trainer.tables.evidence.choose_reading import choose_reading
from hhv_trainer.tables.labels import label_columns
from hhv_trainer.tables.options import TableData, TableOptions
from hhv_trainer.tables.settling.profile import require_profile_path, save_profile, with_profile
from hhv_trainer.tables.settling.settle import settle


def read_table(
    data: TableData,
    options: TableOptions,
    select: Callable[[Analyses], Selected],
    wanted: Collection[str] = (),
    target: str | None = None,
) -> CheckedRows[Selected]:
    """`select` takes the variables for the job in hand. `wanted` and `target` name columns that it needs."""
    require_profile_path(options.save_profile, data)
    sheets: dict[tuple[str | None, ...], Sheet] = {}

    def attempt(options: TableOptions) -> CheckedRows[Selected]:
        how = (options.sheet, options.decimal, options.encoding)
        if how not in sheets:
            sheets[how] = read_sheet(data, options, wanted)  # what the file holds
        columns = label_columns(sheets[how], options, target)  # what the headers and the user say of it
        reading = choose_reading(columns)  # the units, bases and water that the evidence allows
        analyses = Analyses(reading)  # each quantity on any basis
        return check_rows(analyses, select(analyses))  # which rows count

    checked, answers = settle(attempt, with_profile(options))
    if options.save_profile:
        save_profile(options.save_profile, answers)
    return checked
