"""The MODEL argument: a model file, a model saved by XGBoost, or the name of a built-in model."""

from collections.abc import Sequence
from pathlib import Path

from hhv_codegen.arrays import Floats
from hhv_codegen.errors import InputError
from hhv_codegen.importers.imported_terms import Source
from hhv_codegen.importers.saved_files import read_saved
from hhv_codegen.importers.to_model import model_of
from hhv_codegen.model.model import Model
from hhv_trainer.load_model import BUILT_INS, load


def open_model(argument: str | Path, data: str | Path | None = None, inputs: Sequence[str] = ()) -> Model:
    """`data` (a table of training rows) and `inputs` (its columns) apply to an XGBoost model only."""
    if not _names_a_file(argument):
        return load(str(argument))
    found = read_saved(argument)
    if isinstance(found, Model):
        return found
    if inputs:
        found = found.named(inputs)
    return model_of(found, None if data is None else _training_columns(found, data))


def _training_columns(source: Source, path: str | Path) -> dict[str, Floats]:
    from hhv_trainer.tables.read_samples import read_numbers

    columns = read_numbers(path, names=source.input_names)
    if len(columns) == source.input_count:
        return columns
    # A training table usually holds the target too. The thresholds, which lie among the values of their
    # input, tell which column that is.
    choices = [[name for name in columns if name != target] for target in columns]
    fitting = [
        names
        for names in choices
        if len(names) == source.input_count
        and all(source.splits_within(j, columns[name]) for j, name in enumerate(names))
    ]
    if len(fitting) != 1:
        raise InputError(
            f"The model was saved without names for its {source.input_count} inputs, and {path} has "
            f"{len(columns)} columns of numbers ({', '.join(columns)}). "
            "Name the inputs in order: --inputs A,B,..."
        )
    return {name: columns[name] for name in fitting[0]}


def can_open(argument: str) -> bool:
    """Whether the argument is a path or a built-in name, and not some other name."""
    return _names_a_file(argument) or argument in BUILT_INS


def is_xgboost_file(argument: str | Path) -> bool:
    return _names_a_file(argument) and not isinstance(read_saved(argument), Model)


def model_name(argument: str | Path) -> str:
    """What a model is called in C and on a device unless the user says otherwise."""
    return Path(argument).stem


def open_models(
    arguments: Sequence[str], data: str | Path | None = None, inputs: Sequence[str] = ()
) -> dict[str, Model]:
    """Several models by name, in the order given."""
    names = [model_name(argument) for argument in arguments]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two of the models are called {repeated[0]!r}. Rename one of the files.")
    return {name: open_model(argument, data, inputs) for name, argument in zip(names, arguments, strict=True)}


def _names_a_file(argument: str | Path) -> bool:
    """A folder does not hide a built-in model: `hhv export coal -o coal` must work twice."""
    path = Path(argument)
    return path.is_file() or bool(path.suffix) or path.name != str(argument)
