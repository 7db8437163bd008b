"""Opening a model by its file or its built-in name."""

from pathlib import Path

from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import load_model

BUILT_INS = ("coal", "coal-daf", "coal-proximate", "biomass")


def built_in_path(name: str) -> Path:
    return Path(__file__).with_name("built_in") / f"{name}.json"


def load(model: str | Path) -> Model:
    """A built-in name always means the built-in: `./coal`, or a `Path`, is a file called coal."""
    if isinstance(model, str) and model in BUILT_INS:
        return load_model(built_in_path(model))
    if not Path(model).exists():
        raise InputError(f"There is no file {model}. The built-in models are {', '.join(BUILT_INS)}.")
    return load_model(model)
