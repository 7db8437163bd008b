"""`predict`: the trainer's call, with a device to do the arithmetic if one is named."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import hhv_trainer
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
    """As `hhv_trainer.predict`, with the answers of the device on `port`. The port "sim" is a virtual one."""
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
        return run(model)

    from hhv_host.connect import ModelNotHeldError, predict_on_device
    from hhv_host.model_argument import meant_by

    def on_device(named: ModelArgument) -> Predictions:
        return run(
            named,
            device=partial(
                predict_on_device,
                hhv_trainer.load(named, inputs=inputs, missing=missing, trees=trees),
                port=port,
            ),
        )

    try:
        return on_device(model)
    except ModelNotHeldError as error:
        if (older := meant_by(model, error.held_ids)) is model:
            raise
    return on_device(older)
