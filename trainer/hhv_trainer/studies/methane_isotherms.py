"""A methane table seen as isotherms: runs of rows that differ in pressure alone."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats, Ints
from hhv_codegen.errors import InputError
from hhv_trainer.report.blocks import Cell, Section, Table
from hhv_trainer.studies.dependence import spread_of
from hhv_trainer.studies.langmuir import Langmuir, fit_langmuir
from hhv_trainer.studies.study import Entry
from hhv_trainer.tables.dataset import Dataset

_PRESSURE_STEPS = 60
_SAME_BATH_DEGREES = 1.0


@dataclass(frozen=True, eq=False)
class Isotherm:
    data: Dataset
    # In order of pressure.
    rows: Ints

    @property
    def pressures(self) -> Floats:
        return self.data.columns["pressure"][self.rows]

    @property
    def group(self) -> int:
        return int(self.data.groups[self.rows[0]])

    @property
    def sample(self) -> str:
        return self.data.group_names[self.group] if self.data.group_names else ""

    @property
    def place(self) -> str:
        numbers = self.data.row_numbers[self.rows]
        return f"rows {numbers.min()} to {numbers.max()}"

    def value(self, name: str) -> float:
        return float(self.data.columns[name][self.rows].mean())

    def langmuir(self, amounts: Floats) -> Langmuir | None:
        """`amounts` has a value for each row of the table. None where the curve has no such fit."""
        try:
            return fit_langmuir(self.pressures, amounts[self.rows])
        except InputError:
            return None


def isotherms_of(data: Dataset) -> list[Isotherm]:
    others = [
        _baths(data) if name == "temperature" else data.columns[name]
        for name in data.inputs
        if name != "pressure"
    ]
    conditions = np.column_stack([data.groups, *others])
    labels = np.unique(conditions, axis=0, return_inverse=True)[1].ravel()
    order = np.lexsort([data.columns["pressure"], labels])
    runs = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return [Isotherm(data, rows) for rows in sorted(runs, key=min)]


def _baths(data: Dataset) -> Ints:
    """A number for each of a sample's temperatures, since a bath's reading wanders from point to point."""
    order = np.lexsort([data.columns["temperature"], data.groups])
    baths = np.empty(len(order), np.int64)
    baths[order] = np.cumsum(
        np.abs(np.diff(data.columns["temperature"][order], prepend=0)) >= _SAME_BATH_DEGREES
    )
    return baths


def count_falling(entry: Entry, isotherms: list[Isotherm]) -> int:
    """For how many of the isotherms the model's answer falls somewhere as the pressure rises."""
    x = np.repeat([isotherm.data.x[isotherm.rows[0]] for isotherm in isotherms], _PRESSURE_STEPS, axis=0)
    pressures = spread_of(entry, "pressure", _PRESSURE_STEPS)
    x[:, entry.fitted.inputs.index("pressure")] = np.tile(pressures, len(isotherms))
    steps = np.diff(entry.estimator.predict(x).reshape(-1, _PRESSURE_STEPS))
    return int((steps < -1e-9).any(axis=1).sum())


def describe_langmuir(name: str, entry: Entry) -> tuple[list[dict[str, Any]], Section]:
    """The constants of each held-out isotherm, as measured and as predicted."""
    results, rows = [], []
    for isotherm in isotherms_of(entry.tested):
        measured, predicted = isotherm.langmuir(entry.tested.y), isotherm.langmuir(entry.predicted)
        results.append(
            {
                "sample": isotherm.sample,
                "rows": isotherm.data.row_numbers[isotherm.rows].tolist(),
                "measured": measured and asdict(measured),
                "predicted": predicted and asdict(predicted),
            }
        )
        row: list[Cell] = [", ".join(filter(None, [isotherm.sample, isotherm.place]))]
        row += [
            getattr(fit, field, None) for field in ("volume", "pressure") for fit in (measured, predicted)
        ]
        rows.append(row)
    unit = entry.tested.target.unit
    headers = ["Isotherm", f"Volume ({unit})", "Predicted volume", "Pressure (MPa)", "Predicted pressure"]
    caption = (
        f"Fitted to each isotherm of the table, and to what {name} predicted without having seen it. "
        "A dash marks one that has under three pressures, or does not rise and level off."
    )
    return results, Section("Langmuir volume and pressure", [Table(headers, rows, caption)])
