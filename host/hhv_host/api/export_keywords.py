"""The keywords that `build_image`, `flash` and `sim` share with `export`, and the models that they apply to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

from hhv_codegen.compiler.choose_layout import Options
from hhv_codegen.fixed_point.input_types import InputTypeName
from hhv_codegen.model.model import Model
from hhv_host.model_argument import by_name
from hhv_trainer.api.load import ModelArgument, Trees, load
from hhv_trainer.tables.options import TableOptions

# One model, several, or several under the names that the device is to show.
Models = ModelArgument | Sequence[ModelArgument] | Mapping[str, ModelArgument]


class ExportKeywords(TypedDict, total=False):
    optimize: Literal["speed", "size"] | None
    tolerance: float | None
    backend: Literal["integer", "m2cgen"]
    data: Any
    inputs: Sequence[str]
    missing: float | None
    trees: Trees | None
    output_unit: str | None
    sheet: str | None
    decimal: str | None
    encoding: str | None
    profile: str | Path | None
    save_profile: str | Path | None


@dataclass(frozen=True)
class ExportSettings:
    optimize: Literal["speed", "size"] | None = None
    tolerance: float | None = None
    backend: Literal["integer", "m2cgen"] = "integer"
    data: Any = None
    inputs: Sequence[str] = ()
    missing: float | None = None
    trees: Trees | None = None
    output_unit: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    profile: str | Path | None = None
    save_profile: str | Path | None = None

    def options(self) -> Options:
        return Options(optimize=self.optimize, tolerance=self.tolerance, backend=self.backend)

    def load(self, model: ModelArgument, input_type: InputTypeName = "float") -> Model:
        table = TableOptions(
            sheet=self.sheet,
            decimal=self.decimal,
            encoding=self.encoding,
            profile=self.profile,
            save_profile=self.save_profile,
        )
        return load(
            model,
            data=self.data,
            inputs=self.inputs,
            missing=self.missing,
            trees=self.trees,
            output_unit=self.output_unit,
            input_type=input_type,
            options=table,
        )

    def open(self, models: Models) -> dict[str, Model]:
        named = models if isinstance(models, Mapping) else by_name(listed(models))
        return {name: self.load(model) for name, model in named.items()}


def listed(models: Models) -> list[ModelArgument]:
    if isinstance(models, Model | str | Path):
        return [models]
    return list(models.values() if isinstance(models, Mapping) else models)
