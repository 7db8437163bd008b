"""The three papers' procedures, run on a table."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hhv_codegen.errors import InputError
from hhv_trainer.tables.options import TableData, TableOptions
from hhv_trainer.tuning.folds import require_seed

if TYPE_CHECKING:
    from hhv_trainer.studies.study import Study

# Each is a module of this package with a `read` and a `run`.
STUDIES = ("coal", "biomass", "methane")


def run_study(
    name: str,
    data: TableData | None = None,
    *,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    group: str | None = None,
    seed: int = 0,
    full: bool = False,
    jobs: int | None = None,
    **table_options: Any,
) -> Study:
    """Run one paper's procedure on `data`, a file or a data frame. `full` spends its whole search.

    With no data, the biomass study uses the embedded fuels and the methane study synthetic isotherms.
    `table_options` are the fields of `TableOptions`, such as `basis`.
    """
    from hhv_trainer.api.train import require_enough
    from hhv_trainer.studies.study import Request
    from hhv_trainer.tuning.workers import workers

    if name not in STUDIES:
        raise InputError(f"There is no study {name!r}. The studies are {', '.join(STUDIES)}.")
    require_seed(seed)
    if data is None and (target or group or TableOptions(**table_options) != TableOptions()):
        raise InputError("The options that describe a table need one: name its file after the study.")
    procedure = importlib.import_module(f"{__name__}.{name}")
    request = Request(data, TableOptions(**table_options), inputs, target, group, seed, full)
    dataset = procedure.read(request)
    require_enough(dataset)
    with workers(jobs):
        study: Study = procedure.run(dataset, request)
    return study
