"""Figures in the unit of the user's own table."""

from dataclasses import dataclass

from hhv_codegen.model.model import Target
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.units import ENERGY_UNITS


@dataclass(frozen=True)
class ShownUnit:
    name: str
    # How many of this unit make one of the model's.
    per_model_unit: float = 1.0

    @staticmethod
    def of(model_unit: str, table_unit: str | None = None) -> "ShownUnit":
        if table_unit in ENERGY_UNITS and model_unit in ENERGY_UNITS:
            return ShownUnit(table_unit, ENERGY_UNITS[model_unit] / ENERGY_UNITS[table_unit])
        return ShownUnit(model_unit)

    def fixed(self, value: float, sign: str = "") -> str:
        """To about a thousandth of the model's unit."""
        decimals = 3 if self.per_model_unit < 10 else 1 if self.per_model_unit < 500 else 0
        return f"{value * self.per_model_unit:{sign}.{decimals}f}"

    def rounded(self, value: float) -> str:
        """To three figures, with no exponent for thousands."""
        return f"{float(f'{value * self.per_model_unit:.3g}'):g}"

    def on(self, basis: str) -> str:
        """Such as " kcal/kg as received", to follow a figure."""
        return "".join(f" {word}" for word in (self.name, BASES.get(basis, basis)) if word)

    def target(self, target: Target) -> Target:
        return Target(name=target.name, unit=self.name, basis=target.basis)
