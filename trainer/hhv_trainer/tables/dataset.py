"""A table reduced to what fitting needs: complete rows, on one basis, in the quantities' own units."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from hhv_codegen.arrays import Bools, Floats, Ints
from hhv_codegen.model.model import Constraint, Range, Target
from hhv_trainer.chemistry.closure import closure_constraints
from hhv_trainer.chemistry.quantities import QUANTITIES, is_heating_value, possible_range
from hhv_trainer.tables.checks.findings import Finding, summarise
from hhv_trainer.tables.start import Start
from hhv_trainer.text.shown_unit import ShownUnit


@dataclass(frozen=True, eq=False)
class Dataset:
    source: str
    target: Target
    y: Floats
    # Every quantity that could be read or derived, by name, with NaN where a row lacks it.
    columns: dict[str, Floats]
    # The columns chosen as inputs; none of them has a NaN.
    inputs: tuple[str, ...]
    x: Floats
    # Rows that share a number stay on one side of every split.
    groups: Ints
    row_numbers: Ints
    # What was read, in sentences for the user: columns, units, basis.
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    # The columns that are none of the known quantities, with the units that their headers state.
    other_units: dict[str, str] = field(default_factory=dict)
    grouped_by: str | None = None
    # What the table calls each group, by its number; empty where it names none.
    group_names: tuple[str, ...] = ()
    # For each row: how a message names it, and the fuel's moisture, where the table gives that.
    labels: NDArray[np.object_] | None = None
    moisture: Floats | None = None
    # Of the heating values, as the table has them.
    table_unit: str | None = None
    # The model to correct, which is on this basis and takes none but these inputs.
    start: Start | None = None

    def _is_quantity(self, name: str) -> bool:
        return name in QUANTITIES and name not in self.other_units

    @property
    def units(self) -> tuple[str, ...]:
        return tuple(
            QUANTITIES[name].unit if self._is_quantity(name) else self.other_units.get(name, "")
            for name in self.inputs
        )

    @property
    def possible(self) -> tuple[Range, ...]:
        return tuple(possible_range(name if self._is_quantity(name) else "") for name in self.inputs)

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return closure_constraints(self.inputs, self.target.basis) if is_heating_value(self.target) else ()

    @property
    def digest(self) -> str:
        """The SHA-256 of the numbers used, which does not depend on how their file was saved."""
        numbers = np.column_stack([self.x, self.y, self.groups]).astype("<f4")
        return hashlib.sha256(",".join(self.inputs).encode() + numbers.tobytes()).hexdigest()

    @property
    def shown_unit(self) -> ShownUnit:
        return ShownUnit.of(self.target.unit, self.table_unit)

    @property
    def row_labels(self) -> list[str]:
        return list(map(str, self.row_numbers if self.labels is None else self.labels))

    def label(self, name: str) -> str:
        """An input with its unit, for an axis."""
        unit = self.units[self.inputs.index(name)]
        return f"{name} ({unit})" if unit else name

    @property
    def grouping(self) -> str:
        """A clause for the sentence that says how the rows were split."""
        return f", keeping rows with the same {self.grouped_by!r} together" if self.grouped_by else ""

    def describe(self) -> list[str]:
        return [*self.notes, *summarise(self.findings)]

    def take(self, rows: Ints | Bools) -> "Dataset":
        return replace(
            self,
            y=self.y[rows],
            columns={name: values[rows] for name, values in self.columns.items()},
            x=self.x[rows],
            groups=self.groups[rows],
            row_numbers=self.row_numbers[rows],
            labels=None if self.labels is None else self.labels[rows],
            moisture=None if self.moisture is None else self.moisture[rows],
        )

    def with_inputs(self, names: Sequence[str]) -> "Dataset":
        """The same rows, with only these of the inputs."""
        return replace(self, inputs=tuple(names), x=self.x[:, [self.inputs.index(name) for name in names]])
