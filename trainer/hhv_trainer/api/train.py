"""`train`: from a lab's table to a tested model, its file and its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from hhv_codegen.boards import find_board
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import not_a_model_file
from hhv_codegen.output_paths import require_output
from hhv_trainer.api.load import ModelArgument, load
from hhv_trainer.chemistry.quantities import is_heating_value
from hhv_trainer.families import Family, find_family
from hhv_trainer.report import require_report_path, write_training_report
from hhv_trainer.tables.dataset import Dataset
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableKeywords, TableOptions
from hhv_trainer.tables.read_dataset import each_table, read_dataset
from hhv_trainer.tables.start import Start, on_columns, starts_for
from hhv_trainer.text import progress
from hhv_trainer.text.phrases import target_label
from hhv_trainer.tuning.folds import require_seed

if TYPE_CHECKING:
    from hhv_trainer.evaluation.training import Training

NO_START = "none"
_CORRECTING = ("auto", "site")


def train(
    data: TableData | Sequence[TableData] | Dataset,
    model: str | Family = "auto",
    *,
    output: str | Path | None = None,
    report: str | Path | None = None,
    force: bool = False,
    start: ModelArgument | None = None,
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

    `data` is a file, a data frame, a list of them or a `Dataset`. `options`, or its fields as keywords, describe
    each table. `start` is the model to correct: by default the best built-in for the table, and "none" for none.
    The result fits `board` beside any firmware application, and takes at most `max_flash` bytes.
    `settings` are parameters of the family's estimator. The same data, options and seed give the same model.
    """
    # Whatever can be refused is refused before the minutes of fitting.
    family = find_family(model) if isinstance(model, str) else model
    if board:
        find_board(board)
    require_seed(seed)
    _require_outputs(output, report, [] if isinstance(data, Dataset) else each_table(data), force)

    options = TableOptions.of(options, **table)
    named = _named_start(start, family)
    keeps_inputs = bool(inputs) or isinstance(data, Dataset)
    if not isinstance(data, Dataset):
        data = read_dataset(
            data, options, inputs=inputs, target=target, group=group, model_basis=model_basis, start=named
        )
    elif options != NO_OPTIONS or any([inputs, target, group, model_basis]):
        raise InputError("A Dataset has been read already, so options for reading a table do not apply.")
    if named:
        _require_feeds(data, named)
    corrects = start is None and family.name in _CORRECTING
    chosen = named or ((data.start or _best_start(data)) if corrects else None)
    data = replace(data, start=chosen and replace(chosen, keeps_inputs=keeps_inputs))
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


def _named_start(start: ModelArgument | None, family: Family) -> Start | None:
    if start is None or start == NO_START:
        return None
    if family.name not in _CORRECTING:
        raise InputError(
            f"--from goes with --model auto or site. The family {family.name} starts from nothing."
        )
    model = load(start)
    name = model.id if isinstance(start, Model) else Path(start).name
    if not model.is_plain or any(item.fill is not None or item.missing for item in model.inputs):
        raise InputError(
            f"{name} cannot be corrected: that takes a model of one number, with no link or imputer."
        )
    return Start(name, model, is_named=True)


def _best_start(data: Dataset) -> Start | None:
    """The model stays on the table's basis, and asks for no input that the table lacks."""
    if not is_heating_value(data.target):
        return None
    basis, columns = data.target.basis, dict(zip(data.inputs, data.x.T, strict=True))
    starts = starts_for(columns, basis, data.y, data.columns)
    return on_columns(starts[0], columns, basis) if starts else None


def _require_feeds(data: Dataset, start: Start) -> None:
    model = start.model
    if lacking := [name for name in model.input_names if name not in data.inputs]:
        raise InputError(
            f"{start.name} takes {', '.join(lacking)}, so the inputs of a model that starts from it must too."
        )
    if model.target.unit and data.target != model.target:
        raise InputError(
            f"{start.name} predicts {target_label(model.target)}, not {target_label(data.target)}."
        )


def _require_outputs(
    output: str | Path | None, report: str | Path | None, tables: list[TableData], force: bool
) -> None:
    if output:
        require_output(output, not_a_model_file, *tables, force=force)
    if report:
        require_report_path(report, *tables, output, force=force)
    if output and report and Path(output).resolve() == Path(report).resolve():
        raise InputError(f"The model and the report cannot both be {output}.")
