"""The three papers' procedures, run on a table."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from hhv_codegen.errors import InputError
from hhv_codegen.output_paths import require_folder
from hhv_trainer.report import require_report_path
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableKeywords, TableOptions
from hhv_trainer.tuning.folds import require_seed

if TYPE_CHECKING:
    from hhv_trainer.studies.study import Study

# Each is a module of this package with a `read` and a `run`.
STUDIES = ("coal", "biomass", "methane")


def run_study(
    name: str,
    data: TableData | None = None,
    *,
    report: str | Path | None = None,
    save: str | Path | None = None,
    force: bool = False,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    group: str | None = None,
    seed: int = 0,
    full: bool = False,
    jobs: int | None = None,
    options: TableOptions | None = None,
    **table: Unpack[TableKeywords],
) -> Study:
    """Run one paper's procedure on `data`, a file or a data frame. `full` spends its whole search.

    With no data, the biomass study uses the embedded fuels and the methane study synthetic isotherms.
    `options`, or its fields as keywords, describe the table. `save` is a folder for every model, and `report`
    an HTML file.
    """
    from hhv_trainer.evaluation.held_out import require_enough
    from hhv_trainer.report.page import write_report
    from hhv_trainer.studies.report import study_report
    from hhv_trainer.studies.study import StudyPlan
    from hhv_trainer.tuning.workers import workers

    # Whatever can be refused is refused before the minutes of fitting.
    if name not in STUDIES:
        raise InputError(f"There is no study {name!r}. The studies are {', '.join(STUDIES)}.")
    require_seed(seed)
    options = TableOptions.of(options, **table)
    if data is None and (target or group or options != NO_OPTIONS):
        raise InputError("The options that describe a table need one: name its file after the study.")
    if report:
        require_report_path(report, data, force=force)
    if save:
        require_folder(save)

    procedure = importlib.import_module(f"{__name__}.{name}")
    plan = StudyPlan(data, options, inputs, target, group, seed, full)
    dataset = procedure.read(plan)
    require_enough(dataset)
    with workers(jobs):
        study: Study = procedure.run(dataset, plan)
    if save:
        study.save(save, force=force)
    if report:
        write_report(study_report(study), report)
    return study
