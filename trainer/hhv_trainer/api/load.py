"""Opening a model, however it is named. What only some kinds of model need is imported when they do."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_trainer.built_in import BUILT_INS, is_built_in, load_built_in
from hhv_trainer.chemistry.correlations import CORRELATIONS

if TYPE_CHECKING:
    from hhv_codegen.fixed_point.input_types import InputTypeName
    from hhv_codegen.importers.imported_terms import ImportedTerms
    from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions

ModelArgument = Model | str | Path
Trees = Literal["best", "all"]
# Stands for the built-in that suits a table best.
AUTO = "auto"


def load(
    model: ModelArgument,
    *,
    data: TableData | None = None,
    inputs: Sequence[str] = (),
    missing: float | None = None,
    trees: Trees | None = None,
    output_unit: str | None = None,
    input_type: InputTypeName = "float",
    options: TableOptions | None = None,
    **table: Unpack[TableKeywords],
) -> Model:
    """Open a model file, another library's saved model, or a built-in model. A `Model` is returned as it is.

    The built-ins include the published correlations by name, and those of earlier releases by id.
    A built-in name always means the built-in: `./coal`, or a `Path`, is a file called coal.

    The keywords supply what another library's file lacks. `inputs` names its inputs, in order. `data` is the
    table of its training rows, which gives their ranges, and `options` or its fields say how to read that
    table. `missing`, `trees` and `output_unit` are as in `hhv_codegen.export`, and `data` is held to
    `input_type`.
    """
    found = _read(model, inputs, trees)
    if isinstance(found, Model):
        return found

    from hhv_codegen.importers.to_model import model_of_file
    from hhv_trainer.tables.options import TableOptions

    columns = None if data is None else _input_columns(found, data, TableOptions.of(options, **table))
    return model_of_file(found, columns, missing=missing, output_unit=output_unit, input_type=input_type)


def load_to_predict(
    model: ModelArgument,
    data: TableData | None = None,
    options: TableOptions | None = None,
    *,
    inputs: Sequence[str] = (),
    missing: float | None = None,
    trees: Trees | None = None,
) -> Model:
    """As `load`, for Python's own arithmetic, which needs no ranges. `data` holds the rows to be predicted."""
    found = _read(model, inputs, trees)
    if isinstance(found, Model):
        return found

    from hhv_codegen.importers.to_model import model_without_ranges
    from hhv_trainer.tables.options import NO_OPTIONS

    columns = None
    # What is wrong with the table is for its reader to say.
    with contextlib.suppress(InputError):
        columns = None if data is None else _input_columns(found, data, options or NO_OPTIONS)
    return model_without_ranges(found, columns, missing)


def _read(model: ModelArgument, inputs: Sequence[str], trees: Trees | None) -> Model | ImportedTerms:
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(
            f"A model is a Model, a path or a built-in name, not a {type(model).__name__}. What `train` returns "
            "has its model in `.model`, and `hhv_codegen.export` takes a fitted estimator."
        )
    if is_built_in(model):
        return load_built_in(str(model))
    if model == AUTO:
        raise InputError(
            f"Only `hhv predict` without --port takes {AUTO}. It names the model that it chose: use that."
        )
    if not Path(model).exists():
        raise InputError(
            f"There is no file {model}. The built-in models are {', '.join(BUILT_INS)}, "
            f"and the correlations {', '.join(CORRELATIONS)}."
        )

    from hhv_codegen.importers.saved_files import read_saved

    found = read_saved(model, trees)
    return found.named(inputs) if inputs and not isinstance(found, Model) else found


def _input_columns(imported: ImportedTerms, data: TableData, options: TableOptions) -> dict[str, Floats]:
    from hhv_codegen.importers.data_evidence import without_target
    from hhv_trainer.tables.read_numbers import read_numbers

    columns = read_numbers(data, options, names=imported.input_names)
    if len(columns) == imported.input_count:
        return columns
    # A training table usually holds the target too.
    names = without_target(imported, columns)
    if names is None:
        table = data if isinstance(data, str | Path) else "the table"
        raise InputError(
            f"The model was saved without names for its {imported.input_count} inputs, and {table} has "
            f"{len(columns)} columns of numbers ({', '.join(columns)}). "
            "Name the inputs in order: --inputs A,B,..."
        )
    return {name: columns[name] for name in names}
