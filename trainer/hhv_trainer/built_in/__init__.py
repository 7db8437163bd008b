"""The models that ship with the package."""

from pathlib import Path

from hhv_codegen.model.model import Model
from hhv_codegen.model_file import load_model

BUILT_INS = ("coal", "coal-daf", "coal-proximate", "biomass")


def built_in_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


def load_built_in(name: str) -> Model:
    return load_model(built_in_path(name))
