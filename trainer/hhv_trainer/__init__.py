"""Heating-value models from a lab's table: `train` fits one, and `load` opens a saved or built-in one."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hhv_trainer.api.check import check
    from hhv_trainer.api.predict import predict
    from hhv_trainer.api.train import train
    from hhv_trainer.load_model import load
    from hhv_trainer.tables.options import TableOptions
    from hhv_trainer.tables.read_dataset import read_dataset

__all__ = ["TableOptions", "check", "load", "predict", "read_dataset", "train"]

# Training imports scikit-learn, which takes a second that `load` and `predict` must not pay.
_MODULES = {
    "TableOptions": "tables.options",
    "check": "api.check",
    "load": "load_model",
    "predict": "api.predict",
    "read_dataset": "tables.read_dataset",
    "train": "api.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
