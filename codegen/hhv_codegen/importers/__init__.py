"""Turning other libraries' fitted models into terms and models. Nothing here knows of C."""

from hhv_codegen.importers.choose_reader import terms_of
from hhv_codegen.importers.to_model import import_model

__all__ = ["import_model", "terms_of"]
