"""A limit on the RMSE, as `check` and `verify` take it."""

import math
import re
from dataclasses import dataclass

from hhv_codegen.errors import InputError
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.cells.header_words import unit_named
from hhv_trainer.text.shown_unit import ShownUnit


def split_limit(limit: float | str) -> tuple[float, str]:
    """The number, and the unit that follows it, if any."""
    parts = re.fullmatch(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d,.].*)?", str(limit))
    if not parts or not 0 <= float(parts[1]) < math.inf:
        raise InputError(f"--max-rmse is a number from 0 up, such as 0.25 or 60kcal/kg, not {limit}.")
    return float(parts[1]), (parts[2] or "").strip()


@dataclass(frozen=True)
class RmseLimit:
    # In the model's unit.
    value: float
    # The one that it was given in.
    unit: ShownUnit

    @staticmethod
    def of(limit: float | str, model_unit: str) -> "RmseLimit":
        """A number in the model's unit, or one with its own, such as "60kcal/kg"."""
        number, written = split_limit(limit)
        written = written or model_unit
        named = model_unit if written == model_unit else unit_named(written)
        unit = ShownUnit.of(model_unit, named)
        if unit.name != named:
            units = ", ".join(ENERGY_UNITS) if model_unit in ENERGY_UNITS else model_unit or "no unit"
            raise InputError(f"--max-rmse cannot be in {written}. For this model it takes {units}.")
        return RmseLimit(number / unit.per_model_unit, unit)

    def text(self, basis: str) -> str:
        return f"{self.value * self.unit.per_model_unit:g}{self.unit.on(basis)}"
