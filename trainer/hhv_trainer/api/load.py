"""Opening a model, however it is named. What only some kinds of model need is imported when they do."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_trainer.built_in import BUILT_INS, is_built_in, load_built_in
from hhv_trainer.chemistry.correlations import CORRELATIONS

if TYPE_CHECKING:
    from hhv_codegen.importers.imported_terms import ImportedTerms
    from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions

ModelArgument = Model | str | Path


def load(
    model: ModelArgument,
    *,
    data: TableData | None = None,
    inputs: Sequence[str] = (),
    options: TableOptions | None = None,
    **table: Unpack[TableKeywords],
) -> Model:
    """Open a model file, a model saved by XGBoost, or a built-in model. A `Model` is returned as it is.

    The built-ins include the published correlations by name, and those of earlier releases by id.
    A built-in name always means the built-in: `./coal`, or a `Path`, is a file called coal.

    The keywords supply what an XGBoost file lacks. `inputs` names its inputs, in order. `data` is the table
    of its training rows, which gives their ranges, and `options` or its fields say how to read that table.
    """
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(
            f"A model is a Model, a path or a built-in name, not a {type(model).__name__}. What `train` returns "
            "has its model in `.model`, and `hhv_codegen.export` takes a fitted estimator."
        )
    if is_built_in(model):
        return load_built_in(str(model))
    if not Path(model).exists():
        raise InputError(
            f"There is no file {model}. The built-in models are {', '.join(BUILT_INS)}, "
            f"and the correlations {', '.join(CORRELATIONS)}."
        )

    from hhv_codegen.importers.saved_files import read_saved
    from hhv_codegen.importers.to_model import model_of
    from hhv_trainer.tables.options import TableOptions

    options = TableOptions.of(options, **table)
    found = read_saved(model)
    if isinstance(found, Model):
        return found
    if inputs:
        found = found.named(inputs)
    return model_of(found, None if data is None else _training_columns(found, data, options))


def _training_columns(imported: ImportedTerms, data: TableData, options: TableOptions) -> dict[str, Floats]:
    from hhv_trainer.tables.read_numbers import read_numbers

    columns = read_numbers(data, options, names=imported.input_names)
    if len(columns) == imported.input_count:
        return columns
    # A training table usually holds the target too. The thresholds, which lie among the values of their
    # input, tell which column that is.
    choices = [[name for name in columns if name != target] for target in columns]
    fitting = [
        names
        for names in choices
        if len(names) == imported.input_count
        and all(imported.splits_within(j, columns[name]) for j, name in enumerate(names))
    ]
    if len(fitting) != 1:
        table = data if isinstance(data, str | Path) else "the table"
        raise InputError(
            f"The model was saved without names for its {imported.input_count} inputs, and {table} has "
            f"{len(columns)} columns of numbers ({', '.join(columns)}). "
            "Name the inputs in order: --inputs A,B,..."
        )
    return {name: columns[name] for name in fitting[0]}
