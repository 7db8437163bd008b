"""`train`: from a lab's table to a tested model, its file and its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from hhv_codegen.boards import find_board
from hhv_codegen.errors import InputError
from hhv_codegen.model_file import not_a_model_file
from hhv_codegen.output_paths import require_output
from hhv_trainer.families import Family, find_family
from hhv_trainer.report import require_report_path, write_training_report
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableKeywords, TableOptions
from hhv_trainer.tables.read_dataset import read_dataset
from hhv_trainer.text import progress
from hhv_trainer.tuning.folds import require_seed

if TYPE_CHECKING:
    from hhv_trainer.evaluation.training import Training


def train(
    data: TableData | Dataset,
    model: str | Family = "auto",
    *,
    output: str | Path | None = None,
    report: str | Path | None = None,
    force: bool = False,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    group: str | None = None,
    model_basis: str | None = None,
    board: str | None = None,
    max_flash: int | None = None,
    seed: int = 0,
    full: bool = False,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    options: TableOptions | None = None,
    **table: Unpack[TableKeywords],
) -> Training:
    """Fit, tune and test a model of the family `model`. Write it to `output`, and an HTML `report`.

    `data` is a file, a data frame or a `Dataset`. `options`, or its fields as keywords, describe the table.
    The result fits `board` beside any firmware application, and takes at most `max_flash` bytes.
    `settings` are parameters of the family's estimator. The same data, options and seed give the same model.
    """
    # Whatever can be refused is refused before the minutes of fitting.
    family = find_family(model) if isinstance(model, str) else model
    if board:
        find_board(board)
    require_seed(seed)
    _require_outputs(output, report, data, force)

    options = TableOptions.of(options, **table)
    if not isinstance(data, Dataset):
        data = read_dataset(data, options, inputs=inputs, target=target, group=group, model_basis=model_basis)
    elif options != NO_OPTIONS or any([inputs, target, group, model_basis]):
        raise InputError("A Dataset has been read already, so options for reading a table do not apply.")
    progress.tell("\n".join(data.describe()))

    # scikit-learn takes a second to load, which a mistake in the table should not have to wait for.
    from hhv_trainer.evaluation.training import TrainingPlan, run_training

    plan = TrainingPlan(family, settings or {}, board, max_flash, seed, full)
    training = run_training(data, plan, jobs, dask)
    if output:
        training.save(output, force=force)
    if report:
        write_training_report(training, report)
    return training


def _require_outputs(output: str | Path | None, report: str | Path | None, data: object, force: bool) -> None:
    if output:
        require_output(output, not_a_model_file, data, force=force)
    if report:
        require_report_path(report, data, output, force=force)
    if output and report and Path(output).resolve() == Path(report).resolve():
        raise InputError(f"The model and the report cannot both be {output}.")
