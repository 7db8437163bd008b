"""`predict`: the trainer's call, with a device to do the arithmetic if one is named."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import hhv_trainer
from hhv_codegen.errors import DeviceError, InputError
from hhv_trainer.api.load import ModelArgument, Trees
from hhv_trainer.api.predict import Predictions
from hhv_trainer.tables.one_sample import Sample
from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions


def predict(
    model: ModelArgument,
    data: TableData | None = None,
    options: TableOptions | None = None,
    *,
    sample: Sample | None = None,
    fuel: str | None = None,
    port: str | None = None,
    baud: int | None = None,
    ranges: TableData | None = None,
    inputs: Sequence[str] = (),
    missing: float | None = None,
    trees: Trees | None = None,
    output: str | Path | None = None,
    force: bool = False,
    output_basis: str | None = None,
    output_unit: str | None = None,
    net: bool = False,
    rank: bool = False,
    explain: bool = False,
    **table: Unpack[TableKeywords],
) -> Predictions:
    """As `hhv_trainer.predict`, with the answers of the device on `port`. The port "sim" is a virtual one.

    `baud` and `ranges` are as in `verify`.
    """
    # The model goes on as it was named, so that `output` is refused if it is the model's file.
    run = partial(
        hhv_trainer.predict,
        data=data,
        options=options,
        sample=sample,
        fuel=fuel,
        inputs=inputs,
        missing=missing,
        trees=trees,
        output=output,
        force=force,
        output_basis=output_basis,
        output_unit=output_unit,
        net=net,
        rank=rank,
        explain=explain,
        **table,
    )
    if not port:
        if ranges is not None or baud is not None:
            raise InputError("--ranges and --baud are for a device, so they go with --port.")
        return run(model)

    from hhv_host.client import LineSettings
    from hhv_host.connect import ModelNotHeldError, predict_on_device
    from hhv_host.model_argument import IMPORTED_ID_ADVICE, is_foreign_file, meant_by

    opener = partial(hhv_trainer.load, data=ranges, inputs=inputs, missing=missing, trees=trees)
    line = LineSettings(baud)

    def on_device(named: ModelArgument, unit: str | None = None) -> Predictions:
        return run(named, device=partial(predict_on_device, opener(named, output_unit=unit), port, line))

    try:
        return on_device(model)
    except ModelNotHeldError as error:
        if (older := meant_by(model, {held.id for held in error.held})) is not model:
            return on_device(older)
        if not is_foreign_file(model):
            raise
        # Its id includes the unit that it was exported with, which the device names.
        for held in error.held:
            if held.unit and opener(model, output_unit=held.unit).id == held.id:
                return on_device(model, held.unit)
        raise DeviceError(f"{error} {IMPORTED_ID_ADVICE}") from error
