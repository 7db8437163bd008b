"""What serves only a model that gives one number for each row."""

from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model


def gives_one_number(model: Model) -> bool:
    return not (model.outputs or model.classes)


def require_one_number(model: Model, purpose: str) -> None:
    if not gives_one_number(model):
        kind = "is a classifier" if model.classes else f"has {model.output_count} outputs"
        raise InputError(
            f"{purpose} needs a model that gives one number, and this one {kind}. "
            "`hhv predict` gives its answers."
        )
