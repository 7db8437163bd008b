"""What the host needs to know of a MODEL argument, beyond the model that `hhv_trainer.load` makes of it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hhv_codegen.errors import InputError
from hhv_codegen.importers.saved_files import read_saved
from hhv_codegen.model.model import Model
from hhv_trainer.api.load import ModelArgument, load
from hhv_trainer.built_in import built_in_name, former_ids, is_built_in

IMPORTED_ID_ADVICE = (
    "An imported model's id includes its inputs' ranges and names. If it was flashed or exported with --data, "
    "give that table as --ranges, and repeat its other options."
)


def can_open(argument: ModelArgument) -> bool:
    """Whether the argument is a model, a path or a built-in name, and not some other name."""
    if not isinstance(argument, str) or is_built_in(argument):
        return True
    path = Path(argument)
    return path.is_file() or bool(path.suffix) or path.name != argument


def is_foreign_file(argument: ModelArgument) -> bool:
    if isinstance(argument, Model) or is_built_in(argument):
        return False
    return Path(argument).is_file() and not isinstance(read_saved(argument, "all"), Model)


def model_name(argument: ModelArgument) -> str:
    """What a model is called in C and on a device unless the user says otherwise."""
    if isinstance(argument, str) and (name := built_in_name(argument)):
        return name
    return "model" if isinstance(argument, Model) else Path(argument).stem


def meant_by(argument: ModelArgument, held_ids: Collection[str]) -> ModelArgument:
    """On a device that holds a built-in of an earlier release, its name means that one."""
    older = [model_id for model_id in former_ids(str(argument)) if model_id in held_ids]
    return older[0] if older and is_built_in(argument) else argument


def by_name(arguments: Sequence[ModelArgument]) -> dict[str, ModelArgument]:
    names = [model_name(argument) for argument in arguments]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two of the models are called {repeated[0]!r}. Rename one of the files.")
    return dict(zip(names, arguments, strict=True))


def open_models(arguments: Sequence[ModelArgument]) -> dict[str, Model]:
    """Several models by name, in the order given."""
    return {name: load(argument) for name, argument in by_name(arguments).items()}
