"""Telling the kinds of saved model apart by their content."""

import json
import re
from pathlib import Path

from hhv_codegen.errors import InputError, UnsupportedModelError
from hhv_codegen.importers import lightgbm_models
from hhv_codegen.importers.catboost import documents as catboost_documents
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.onnx import graph
from hhv_codegen.importers.xgboost import documents as xgboost_documents
from hhv_codegen.importers.xgboost import ubjson
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import model_from_document, read_model_bytes

_THROUGH_ONNX = "Export the model to ONNX, and give that file"
# By a pattern for a file's first bytes: what it is, and what to do.
_REFUSED = {
    rb"\x80": (
        "a pickle, which could run any code, so it is not opened. In Python, load it and call "
        "hhv_codegen.export on it, or save the model in its library's own format"
    ),
    rb"binf|[^{]{4}.{130,200}\x00{7}(gbtree|gblinear|dart)": (
        "in XGBoost's old binary format, which is not supported. Load it with an XGBoost before 3.1, and "
        "call save_model('model.json')"
    ),
    rb"\x89HDF": f"an HDF5 file, as Keras saves, which is not supported. {_THROUGH_ONNX}",
    rb"PK\x03\x04": f"a zip archive, as Keras, PyTorch and Excel save, and no model that hhvkit reads. {_THROUGH_ONNX}",
    rb".{4}TFL3": f"a TensorFlow Lite model, which is not supported. {_THROUGH_ONNX}",
}


def read_saved(path: str | Path, trees: xgboost_documents.Trees | None = None) -> Model | ImportedTerms:
    """An hhvkit model file, an ONNX file, or a model that XGBoost, LightGBM or CatBoost saved."""
    content, origin = read_model_bytes(path).removeprefix(b"\xef\xbb\xbf"), str(path)
    if lightgbm_models.is_lightgbm(content):
        return lightgbm_models.read_text(content.decode(errors="replace"), origin)
    if content.startswith(b"CBM1"):
        return catboost_documents.read_binary(content, origin)
    if graph.is_onnx(content):
        return graph.read_bytes(content, origin)
    for pattern, advice in _REFUSED.items():
        if re.match(pattern, content, re.DOTALL):
            raise UnsupportedModelError(f"{path} is {advice}.")
    try:
        document = ubjson.loads(content) if ubjson.is_ubjson(content) else json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a model saved by hhvkit, XGBoost, LightGBM or CatBoost, or as ONNX "
            f"({error})."
        ) from error
    if isinstance(document, list) and document and "nodeid" in str(document[0])[:100]:
        raise InputError(f"{path} is an XGBoost dump, which lacks the intercept. Write it with save_model.")
    keys = document.keys() if isinstance(document, dict) else ()
    if "tree_info" in keys:
        raise InputError(f"{path} is a LightGBM dump, which is for reading. Write it with save_model.")
    if "learner" in keys:
        return xgboost_documents.read_document(document, origin, trees)
    if "features_info" in keys:
        return catboost_documents.read_document(document, origin)
    return model_from_document(document, origin)
