"""Reading and writing the model file: one JSON document that carries its own hash."""

import json
import re
from pathlib import Path
from typing import Any

import msgspec

from hhv_codegen.atomic_write import write_text
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_codegen.model.shapes import first_fault
from hhv_codegen.output_paths import require_output

FORMAT = 2
MAX_FILE_BYTES = 256 << 20
_OPENING = re.compile(rb'\{\s*"format": ?\d+,\s*"id": ?"[0-9a-f]{16}"')


def save_model(model: Model, path: str | Path, *, force: bool = False) -> None:
    require_output(path, not_a_model_file, force=force)
    document = {"format": FORMAT, "id": model.id, **model.to_builtins()}
    # One line for each top-level key keeps the file readable without a line for every number.
    lines = (f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in document.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def not_a_model_file(path: Path) -> str | None:
    with path.open("rb") as file:
        if _OPENING.match(file.read(100)):
            return None
    try:
        load_model(path)  # another program may have put the keys in its own order
    except InputError:
        return "is not an hhvkit model file"
    return None


def read_model_bytes(path: str | Path) -> bytes:
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, the limit for a model file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def load_model(path: str | Path) -> Model:
    try:
        document = json.loads(read_model_bytes(path))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a model file: it is not valid JSON ({error})."
        ) from error
    return model_from_document(document, str(path))


def model_from_document(document: Any, source: str) -> Model:
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise InputError(f"{source} is not an hhvkit model file: it has no format number.")
    content = dict(document)
    version, stated_id = content.pop("format"), content.pop("id", None)
    if version > FORMAT:
        raise InputError(
            f"{source} has format {version}, and this hhvkit reads up to {FORMAT}. Upgrade hhvkit."
        )
    try:
        model = Model.from_builtins(content)
    except (msgspec.ValidationError, OverflowError) as error:
        raise InputError(f"{source} is damaged: {error}.") from error
    if fault := first_fault(model):
        raise InputError(f"{source} is damaged or was edited: {fault}.")
    if model.id != stated_id:
        raise InputError(f"{source} is damaged or was edited: its content does not match its id {stated_id}.")
    return model
