"""Telling the kinds of saved model apart by their content."""

import json
from pathlib import Path

from hhv_codegen.errors import InputError
from hhv_codegen.importers import ubjson, xgboost_models
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import model_from_document, read_model_bytes

_PICKLE_START = b"\x80"


def read_saved(path: str | Path) -> Model | ImportedTerms:
    """An hhvkit model file, or a model that XGBoost saved as JSON or UBJSON."""
    content = read_model_bytes(path)
    if content.startswith(_PICKLE_START):
        raise InputError(
            f"{path} is a pickle, which could run any code, so it is not opened. In Python, load it and "
            "call hhv_codegen.export on it, or save an XGBoost model with save_model('model.json')."
        )
    try:
        document = ubjson.loads(content) if ubjson.is_ubjson(content) else json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is neither an hhvkit model file nor a model saved by XGBoost ({error})."
        ) from error
    if isinstance(document, list) and document and "nodeid" in str(document[0])[:100]:
        raise InputError(f"{path} is an XGBoost dump, which lacks the intercept. Write it with save_model.")
    if isinstance(document, dict) and "learner" in document:
        return xgboost_models.read_document(document, str(path))
    return model_from_document(document, str(path))
